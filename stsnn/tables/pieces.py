"""Character n-grams, from which an unknown word's vector is composed."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.text import ragged
from stsnn.text.hashing import position_keys, scramble


def piece_buckets(
    characters: Tensor, starts: Tensor, lengths: Tensor, buckets: int
) -> tuple[Tensor, Tensor]:
    """The bucket of each 3-, 4- and 5-gram of each word, with a space added at both ends.

    Returns the buckets end to end, and offsets: (words + 1,). Saved tables depend on this
    assignment, so it must never change.
    """
    offsets = ragged.offsets_of(lengths)
    word = torch.repeat_interleave(lengths)  # (n-gram starts,): a word has one per character
    position = torch.arange(word.size(0), device=word.device) - offsets[word]
    length = lengths[word].unsqueeze(1)

    # (n-gram starts, 5): positions in the word, where -1 and `length` are the added spaces
    window = position.unsqueeze(1) + torch.arange(-1, 4, device=word.device)
    outside = (window < 0) | (window >= length)
    places = (starts[word].unsqueeze(1) + window).masked_fill(outside, 0)
    code_points = characters[places].masked_fill(outside, ord(" "))
    hashes = (code_points * position_keys(5, word.device)).cumsum(1)[:, 2:]
    fits = window[:, 2:] <= length
    return scramble(hashes[fits]) % buckets, ragged.offsets_of(fits.sum(1))[offsets]


def compose(
    characters: Tensor, starts: Tensor, lengths: Tensor, vectors: Tensor, weights: Tensor
) -> Tensor:
    """The weighted sum of each word's piece vectors: (words, dimensions)."""
    buckets, offsets = piece_buckets(characters, starts, lengths, vectors.size(0))
    scales = weights[buckets]
    if not vectors.is_floating_point():  # see `WordVectors.compact`; the scale does not count
        used, buckets = torch.unique(buckets, return_inverse=True)
        vectors = vectors.index_select(0, used).float()
    return functional.embedding_bag(
        buckets, vectors, offsets[:-1], mode="sum", per_sample_weights=scales
    )

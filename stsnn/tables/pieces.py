"""Character n-grams, from which an unknown word's vector is composed."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.text import ragged, selection
from stsnn.text.hashing import position_keys, scramble
from stsnn.text.lexicon import Lexicon


def piece_buckets(
    characters: Tensor,
    starts: Tensor,
    lengths: Tensor,
    buckets: int,
    sizes: list[int] | None = None,
) -> tuple[Tensor, Tensor]:
    """The bucket of each 3-, 4- and 5-gram of each word, with a space added at both ends.

    Returns the buckets end to end, and offsets: (words + 1,). Saved tables depend on this
    assignment, so it must never change. `sizes` are the words' `_totals`, if they are known.
    """
    sizes = selection.read(_totals(lengths)) if sizes is None else sizes
    offsets = ragged.offsets_of(lengths)
    # (n-gram starts,): a word has one per character
    word = torch.repeat_interleave(lengths, output_size=sizes[0])
    position = torch.arange(word.size(0), device=word.device) - offsets[word]
    length = lengths[word].unsqueeze(1)

    # (n-gram starts, 5): positions in the word, where -1 and `length` are the added spaces
    window = position.unsqueeze(1) + torch.arange(-1, 4, device=word.device)
    outside = (window < 0) | (window >= length)
    places = (starts[word].unsqueeze(1) + window).masked_fill(outside, 0)
    code_points = characters[places].masked_fill(outside, ord(" "))
    hashes = (code_points * position_keys(5, word.device)).cumsum(1)[:, 2:]
    fits = window[:, 2:] <= length
    kept = ragged.take(hashes, selection.find(fits.flatten(), sizes[1]).squeeze(1))
    return scramble(kept) % buckets, ragged.offsets_of(fits.sum(1))[offsets]


def _totals(lengths: Tensor) -> list[Tensor]:
    """The number of characters, and of n-grams."""
    return [lengths.sum(), (3 * lengths - 3).maximum(lengths).sum()]


def compose(
    lexicon: Lexicon, is_unknown: Tensor, vectors: Tensor, weights: Tensor
) -> tuple[Tensor, Tensor]:
    """The unknown words' ids, and each one's weighted sum of piece vectors: (words, dimensions)."""
    sizes = selection.read([is_unknown.sum()] + _totals(lexicon.lengths * is_unknown))  # noqa: RUF005
    ids = selection.find(is_unknown, sizes[0]).squeeze(1)
    buckets, offsets = piece_buckets(
        lexicon.characters, lexicon.starts[ids], lexicon.lengths[ids], vectors.size(0), sizes[1:]
    )
    scales = weights[buckets]
    if not vectors.is_floating_point():  # see `WordVectors.compact`; the scale does not count
        if not vectors.is_cuda:  # only the rows in use, which a GPU would have to wait for
            used, buckets = torch.unique(buckets, return_inverse=True)
            vectors = vectors.index_select(0, used)
        vectors = vectors.float()
    return ids, functional.embedding_bag(
        buckets, vectors, offsets[:-1], mode="sum", per_sample_weights=scales
    )

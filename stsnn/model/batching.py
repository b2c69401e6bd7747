"""Grouping pairs of like size, and laying a group out for the features."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.features.base import Side
from stsnn.text import ragged
from stsnn.text.words import Words


class Extents(NamedTuple):
    """Where each text lies among all words and characters: (texts,) int32 each."""

    word_starts: Tensor
    word_lengths: Tensor
    character_starts: Tensor
    character_lengths: Tensor


def extents_of(words: Words) -> Extents:
    word_offsets = words.word_offsets.int()
    character_offsets = words.character_offsets[words.word_offsets].int()
    return Extents(
        word_offsets[:-1], word_offsets.diff(), character_offsets[:-1], character_offsets.diff()
    )


def plan_batches(extents: Extents, max_pairs: int) -> list[Tensor]:
    """The pairs of each batch, where pair i is texts i and i + pairs. `max_pairs` 0 is no limit.

    A batch is sized by the cells of its matrices, so a long pair never pads many short ones.
    """
    words = extents.word_lengths.view(2, -1).amax(0).long()
    characters = extents.character_lengths.view(2, -1).amax(0).long()
    # The LCS keeps an int64 for each character and limb. The constant stands for per-pair vectors.
    cells, order = (words * words + characters * characters // 31 + 200).sort(stable=True)
    budget = 1 << 26 if cells.is_cuda else 1 << 20

    # (pairs,): the most pairs in a batch that ends here
    fitting = (torch.full_like(cells, budget) // cells).clamp(min=1)
    if max_pairs > 0:
        fitting = fitting.clamp(max=max_pairs)
    fitting = fitting.cpu()
    batches: list[Tensor] = []
    end = order.size(0)
    while end > 0:
        start = max(0, end - int(fitting[end - 1]))
        batches.append(order[start:end])
        end = start
    return batches


def lay_out(ids: Tensor, extents: Extents, texts: Tensor) -> Side:
    """One side of a batch, from every word's id and the chosen texts: (pairs,)."""
    lengths = extents.word_lengths[texts]
    padded = ragged.pad(ids, extents.word_starts[texts], lengths)
    return Side(
        ids=padded,
        mask=padded > 0,
        lengths=lengths,
        repeats=same_words(padded, padded),
        character_starts=extents.character_starts[texts],
        character_lengths=extents.character_lengths[texts],
    )


def same_words(left_ids: Tensor, right_ids: Tensor) -> Tensor:
    """(left words, right words, pairs): the two words are the same. Padding equals nothing."""
    return left_ids.unsqueeze(1) == right_ids.masked_fill(right_ids == 0, -1)


def same_texts(left: Side, right: Side) -> Tensor:
    """(pairs,): the two texts have the same words in the same order."""
    width = min(left.ids.size(0), right.ids.size(0))
    return (left.lengths == right.lengths) & (left.ids[:width] == right.ids[:width]).all(0)

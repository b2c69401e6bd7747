"""Grouping pairs of like size, and laying a group out for the features."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.features.base import PairBatch, Side
from stsnn.tables.base import Entries
from stsnn.text import ragged
from stsnn.text.words import Words


class Extents(NamedTuple):
    """Where each text lies among all words and characters: (texts,) int32 each."""

    word_starts: Tensor
    word_lengths: Tensor
    character_starts: Tensor
    character_lengths: Tensor


def extents_of(words: Words, with_characters: bool) -> Extents:
    """Characters are located only on request, and only words that lie end to end can be."""
    offsets = words.word_offsets.int()
    character_offsets = torch.zeros_like(offsets)
    if with_characters:
        character_offsets = ragged.offsets_of(words.lengths)[offsets].int()
    return Extents(offsets[:-1], offsets.diff(), character_offsets[:-1], character_offsets.diff())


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


def make_batch(
    words: Words,
    ids: Tensor,
    extents: Extents,
    entries: dict[str, Entries],
    rows: Tensor,
    temperature: float,
) -> PairBatch:
    """The pairs at `rows`, as yet without similarities."""
    left = _lay_out(ids, extents, rows)
    right = _lay_out(ids, extents, rows + extents.word_starts.size(0) // 2)
    similarities: dict[str, Tensor] = {}
    same = _same_words(left.ids, right.ids)
    return PairBatch(left, right, words.characters, same, entries, similarities, temperature)


def _lay_out(ids: Tensor, extents: Extents, texts: Tensor) -> Side:
    """One side of a batch, from every word's id and the chosen texts: (pairs,)."""
    lengths = extents.word_lengths[texts]
    padded = ragged.pad(ids, extents.word_starts[texts], lengths)
    return Side(
        ids=padded,
        mask=padded > 0,
        lengths=lengths,
        repeats=_same_words(padded, padded),
        character_starts=extents.character_starts[texts],
        character_lengths=extents.character_lengths[texts],
    )


def _same_words(left_ids: Tensor, right_ids: Tensor) -> Tensor:
    """(left words, right words, pairs): the two words are the same. Padding equals nothing."""
    return left_ids.unsqueeze(1) == right_ids.masked_fill(right_ids == 0, -1)

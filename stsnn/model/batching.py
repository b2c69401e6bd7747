"""Grouping pairs of like size, and laying a group out for the features."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.features import ngrams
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


class Prepared(NamedTuple):
    """What all batches of one view draw on."""

    characters: Tensor
    ids: Tensor  # (words,): each word's lexicon id
    extents: Extents
    entries: dict[str, Entries]  # by table


def chunk_bounds(byte_offsets: Tensor, max_bytes: int, workers: int) -> list[int]:
    """The rows at which to cut, first and last included, given both sides' summed offsets."""
    # Each row costs a little beyond its text, which bounds a chunk of empty texts too.
    rows = torch.arange(byte_offsets.size(0), device=byte_offsets.device)
    ends = byte_offsets - byte_offsets[0] + 16 * rows
    chunks = (int(ends[-1]) + max_bytes - 1) // max_bytes
    if int(ends[-1]) >= workers << 17:  # enough to outweigh a chunk's fixed cost
        chunks = (chunks + workers - 1) // workers * workers
    targets = torch.arange(chunks + 1, device=ends.device) * ends[-1] // max(chunks, 1)
    bounds: list[int] = torch.unique(torch.searchsorted(ends, targets)).tolist()
    return bounds


def extents_of(words: Words, texts: Tensor, with_characters: bool) -> Extents:
    """Characters are located only on request, and only words that lie end to end can be."""
    starts, ends = words.word_offsets[texts].int(), words.word_offsets[texts + 1].int()
    first = last = torch.zeros_like(starts)
    if with_characters:
        offsets = ragged.offsets_of(words.lengths)
        first, last = offsets[starts].int(), offsets[ends].int()
    return Extents(starts, ends - starts, first, last - first)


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


def make_batch(prepared: Prepared, rows: Tensor, temperature: float) -> PairBatch:
    """The pairs at `rows`, as yet without similarities."""
    characters, ids, extents, entries = prepared
    texts = [rows, rows + extents.word_starts.size(0) // 2]
    padded = [ragged.pad(ids, extents.word_starts[at], extents.word_lengths[at]) for at in texts]
    same = ngrams.same_words(padded[0], padded[1])
    left = _side(padded[0], ngrams.any_of(same, 1), extents, texts[0])
    right = _side(padded[1], ngrams.any_of(same, 0), extents, texts[1])
    similarities: dict[str, Tensor] = {}
    best: dict[str, tuple[Tensor, Tensor]] = {}
    return PairBatch(left, right, characters, same, entries, similarities, best, temperature)


def _side(padded: Tensor, is_shared: Tensor, extents: Extents, texts: Tensor) -> Side:
    mask = padded > 0
    return Side(
        ids=padded,
        mask=mask,
        lengths=extents.word_lengths[texts],
        is_own=mask & ~is_shared,
        character_starts=extents.character_starts[texts],
        character_lengths=extents.character_lengths[texts],
    )

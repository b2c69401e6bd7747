"""Laying a batch of pairs out for the features."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.features import ngrams
from stsnn.features.base import PairBatch, Side
from stsnn.model.analysis import ViewAnalysis
from stsnn.spelling.tokens import Tokens
from stsnn.tables.pooling import sentence_vectors
from stsnn.text import ragged


class Padded(NamedTuple):
    """The left or the right texts of a batch."""

    texts: Tensor  # (pairs,): their positions in the analysis
    starts: Tensor  # (pairs,): where each starts among all words
    lengths: Tensor  # (pairs,)
    ids: Tensor  # (words, pairs)
    tokens: list[Tokens]  # one, for a model that sees through spelling


class Layout(NamedTuple):
    """A batch's words, and which are the same. The last two are as in `PairBatch`."""

    left: Padded
    right: Padded
    same: Tensor
    in_reach: Tensor | None


def pad_texts(view: ViewAnalysis, texts: Tensor, width: int) -> Padded:
    """No text has more words than `width`, unless that is -1."""
    starts, lengths = view.extents.word_starts[texts], view.extents.word_lengths[texts]
    every = view.tokens
    if every is None:
        tokens: list[Tokens] = []
        return Padded(texts, starts, lengths, ragged.pad(view.ids, starts, lengths, width), tokens)
    ids, keys, flags = ragged.pad_each([view.ids, every.keys, every.flags], starts, lengths, width)
    return Padded(texts, starts, lengths, ids, [Tokens(keys, flags)])


def make_batch(view: ViewAnalysis, layout: Layout, temperature: float) -> PairBatch:
    """A batch whose word similarities are not yet computed."""
    similarities: dict[str, Tensor] = {}
    best: dict[str, tuple[Tensor, Tensor]] = {}
    return PairBatch(
        _side(view, layout.left, ngrams.any_of(layout.same, 1)),
        _side(view, layout.right, ngrams.any_of(layout.same, 0)),
        view.words.characters,
        layout.same,
        layout.in_reach,
        view.entries,
        view.quantities,
        similarities,
        best,
        temperature,
    )


def _side(view: ViewAnalysis, padded: Padded, is_shared: Tensor) -> Side:
    texts, ids = padded.texts, padded.ids
    mask = ids > 0
    vectors = {name: summed.index_select(0, texts) for name, summed in view.vectors.items()}
    for name, entries in view.unsummed.items():
        if len(entries.window) > 0 and not ids.is_cuda:  # padding costs as much as a word
            words = ids.t().masked_select(mask.t())
            offsets = ragged.offsets_of(padded.lengths)
        else:
            words = ids.t().flatten()
            offsets = torch.arange(texts.size(0) + 1, device=texts.device) * ids.size(0)
        vectors[name] = sentence_vectors(entries, words, offsets)
    return Side(
        texts=texts,
        ids=ids,
        mask=mask,
        word_starts=padded.starts,
        lengths=padded.lengths,
        is_own=mask & ~is_shared,
        character_starts=view.extents.character_starts[texts],
        character_lengths=view.extents.character_lengths[texts],
        tokens=padded.tokens[0] if len(padded.tokens) > 0 else None,
        vectors=vectors,
    )

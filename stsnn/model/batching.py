"""Grouping pairs of like size, and laying a group out for the features."""

import torch
from torch import Tensor

from stsnn.features import ngrams
from stsnn.features.base import PairBatch, Side
from stsnn.model.analysis import Extents, ViewAnalysis
from stsnn.spelling.tokens import Tokens
from stsnn.tables.base import sentence_vectors
from stsnn.text import ragged


def plan_batches(extents: Extents, left: Tensor, right: Tensor, max_pairs: int) -> list[Tensor]:
    """The pairs of each batch, given their texts. `max_pairs` 0 is no limit.

    A batch is sized by the cells of its matrices, so a long pair never pads many short ones.
    """
    words = torch.maximum(extents.word_lengths[left], extents.word_lengths[right]).long()
    sizes = extents.character_lengths
    characters = torch.maximum(sizes[left], sizes[right]).long()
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


def pad_ids(view: ViewAnalysis, texts: list[Tensor]) -> list[Tensor]:
    """For the left and the right texts, (words, pairs)."""
    starts, lengths = view.extents.word_starts, view.extents.word_lengths
    return [ragged.pad(view.ids, starts[side], lengths[side]) for side in texts]


def make_batch(
    view: ViewAnalysis,
    texts: list[Tensor],
    ids: list[Tensor],
    tokens: list[Tokens],
    same: Tensor,
    in_reach: Tensor | None,
    temperature: float,
) -> PairBatch:
    """As yet without similarities. Each list has the left and the right side, or no tokens."""
    left, right = [
        _side(
            view,
            texts[side],
            ids[side],
            ngrams.any_of(same, 1 - side),
            tokens[side] if len(tokens) > 0 else None,
        )
        for side in range(2)
    ]
    similarities: dict[str, Tensor] = {}
    best: dict[str, tuple[Tensor, Tensor]] = {}
    return PairBatch(
        left,
        right,
        view.words.characters,
        same,
        in_reach,
        view.entries,
        similarities,
        best,
        temperature,
    )


def _side(
    view: ViewAnalysis, texts: Tensor, padded: Tensor, is_shared: Tensor, tokens: Tokens | None
) -> Side:
    mask = padded > 0
    vectors = {name: summed.index_select(0, texts) for name, summed in view.vectors.items()}
    for name, entries in view.unsummed.items():
        offsets = torch.arange(texts.size(0) + 1, device=texts.device) * padded.size(0)
        vectors[name] = sentence_vectors(entries, padded.t().flatten(), offsets)
    return Side(
        ids=padded,
        mask=mask,
        lengths=view.extents.word_lengths[texts],
        is_own=mask & ~is_shared,
        character_starts=view.extents.character_starts[texts],
        character_lengths=view.extents.character_lengths[texts],
        tokens=tokens,
        vectors=vectors,
    )

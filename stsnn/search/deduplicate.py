"""Keeping the first of each group of texts that mean the same. See docs/search.md."""

import dataclasses
import numbers
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm

from stsnn.errors import InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.collection import Collection, Sketches
from stsnn.runtime.domains import domain_position
from stsnn.runtime.pairs import as_texts
from stsnn.runtime.workers import scoring_mode

EXHAUSTIVE_TEXTS = 300  # up to so many, every pair is scored
_BLOCK = 512  # texts decided at once
_TILE = 8192  # kept texts that a block meets at once
_CANDIDATES = 16  # at most, among the kept texts; a block's own pairs are not limited
_SURE_CANDIDATES = 2  # these are scored whatever their cosine
_COSINE_MARGIN = 0.2  # below threshold / 5, beyond which no other candidate is


@dataclasses.dataclass(frozen=True)
class Deduplication:
    """All are positions in the input, in ascending order."""

    kept: list[int]
    removed: dict[int, int]  # each removed text, and the earlier, kept text that it repeats
    scores: dict[int, float]  # each removed text, and its score against that one


def deduplicate(
    model: SimilarityModel,
    texts: Any,
    threshold: float,
    merge_contrasts: bool,
    domain: str | None,
    progress: bool = False,
) -> Deduplication:
    if not isinstance(threshold, numbers.Real) or not 0 < threshold <= 5:
        raise InputError(f"the threshold is a score above 0 and up to 5, not {threshold!r}")
    column = as_texts(texts, "text")
    position = domain_position(model.domains, domain)
    if len(column) == 0:
        return Deduplication([], {}, {})
    with scoring_mode(model.device()):
        collection = Collection(model, column, position)
        firsts = _first_copies(collection)
        distinct = (firsts == torch.arange(len(firsts), device=firsts.device)).nonzero()[:, 0]
        causes = _Search(collection, threshold, merge_contrasts).run(distinct, progress)
    for text, first in enumerate(firsts.tolist()):
        if first != text:
            causes[text] = causes.get(first, (first, 5.0))
    removed = sorted(causes)
    return Deduplication(
        kept=[text for text in range(len(column)) if text not in causes],
        removed={text: causes[text][0] for text in removed},
        scores={text: causes[text][1] for text in removed},
    )


def _first_copies(collection: Collection) -> Tensor:
    """(texts,): the first text with the same words. An empty text is like no other."""
    _, groups = collection.analysis.hashes.unique(return_inverse=True)
    own, is_blank = torch.arange(len(groups), device=groups.device), collection.analysis.is_blank
    firsts = torch.full_like(own, len(own)).scatter_reduce_(
        0, groups[~is_blank], own[~is_blank], "amin"
    )
    return torch.where(is_blank, own, firsts[groups])


class _Search:
    def __init__(self, collection: Collection, threshold: float, merge_contrasts: bool) -> None:
        sketches = Sketches(collection)
        self.collection, self.threshold = collection, threshold
        self.centroids = torch.cat(list(sketches.centroids()))
        self.facts = torch.zeros_like(collection.sizes) if merge_contrasts else sketches.facts()
        is_small = len(self.facts) <= EXHAUSTIVE_TEXTS
        self.least_cosine = -1.5 if is_small else threshold / 5 - _COSINE_MARGIN

    def run(self, texts: Tensor, progress: bool) -> dict[int, tuple[int, float]]:
        """Each removed text's cause and score."""
        # Only texts with the same facts can merge. Sorted by them, each group is one run.
        texts = texts[self.facts[texts].argsort(stable=True)]
        kept = texts[:0]
        causes: dict[int, tuple[int, float]] = {}
        blocks = texts.split(_BLOCK)
        for block in tqdm(blocks, unit=" blocks", disable=None if progress else True, leave=False):
            kept = kept[self.facts[kept] == self.facts[block[0]]]
            matches = self._matches(*self._among_kept(block, kept))
            # Most repeats end here, which leaves few of the block's own pairs to score.
            rest = block[~torch.isin(block, block.new_tensor([match[0] for match in matches]))]
            matches += self._matches(*self._among_themselves(rest))
            for text, earlier, score in sorted(matches, key=lambda m: (m[0], -m[2], m[1])):
                if earlier not in causes:
                    causes.setdefault(text, (earlier, score))
            kept = torch.cat(
                [kept, block.new_tensor([t for t in rest.tolist() if t not in causes])]
            )
        return causes

    def _among_kept(self, block: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
        if len(kept) == 0:
            return kept, kept
        block = block[self.facts[block] == self.facts[kept[0]]]
        queries, found = self.centroids[block], []
        for tile in kept.split(_TILE):
            cosines, places = (queries @ self.centroids[tile].T).topk(min(_CANDIDATES, len(tile)))
            found.append((cosines, tile[places]))
        cosines, others = (torch.cat(column, 1) for column in zip(*found, strict=True))
        cosines, places = cosines.topk(min(_CANDIDATES, len(kept)))
        is_worthwhile = cosines >= self.least_cosine
        is_worthwhile[:, :_SURE_CANDIDATES] = True
        rows, ranks = is_worthwhile.nonzero().unbind(1)
        return block[rows], others[rows, places[rows, ranks]]

    def _among_themselves(self, block: Tensor) -> tuple[Tensor, Tensor]:
        facts = self.facts[block]
        is_open = (facts.unsqueeze(1) == facts).tril(-1)
        cosines = (self.centroids[block] @ self.centroids[block].T).masked_fill(~is_open, -2)
        best = cosines.topk(min(_SURE_CANDIDATES, len(block))).indices
        is_worthwhile = (cosines >= self.least_cosine).scatter_(1, best, True) & is_open
        later, earlier = is_worthwhile.nonzero().unbind(1)
        return block[later], block[earlier]

    def _matches(self, later: Tensor, earlier: Tensor) -> list[tuple[int, int, float]]:
        scores = self.collection.scores(later, earlier)
        columns = (column[scores >= self.threshold].tolist() for column in (later, earlier, scores))
        return list(zip(*columns, strict=True))

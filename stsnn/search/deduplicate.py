"""Keeping the first of each group of texts that mean the same. See docs/search.md."""

import dataclasses
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.runtime.domains import domain_position
from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.pairs import as_texts
from stsnn.runtime.runner import Collection, Runner, equivalence_by_rule
from stsnn.search.candidates import Neighbours

MIN_EQUIVALENCE = 0.5
EXHAUSTIVE_TEXTS = 300  # up to so many, every pair is scored
_NUMBERS_STAY_APART = 0.02  # no pair with different numbers is this equivalent
_BLOCK = 512  # texts decided at once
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
    runner: Runner,
    texts: Any,
    threshold: float,
    merge_contrasts: bool,
    domain: str | None,
    progress: bool = False,
    min_equivalence: float | None = None,
) -> Deduplication:
    if not isinstance(threshold, numbers.Real) or not 0 < threshold <= 5:
        raise InputError(f"the threshold is a score above 0 and up to 5, not {threshold!r}")
    if min_equivalence is None:
        min_equivalence = MIN_EQUIVALENCE * runner.engine.has_equivalence
    elif not isinstance(min_equivalence, numbers.Real) or not 0 <= min_equivalence <= 1:
        raise InputError(f"min_equivalence is from 0 to 1, not {min_equivalence!r}")
    column = as_texts(texts, "text")
    position = domain_position(runner.engine.domains, domain)
    if len(column) == 0:
        return Deduplication([], {}, {})
    collection = runner.analyse(column)
    firsts = _first_copies(runner.engine.identities(collection.analysis))
    search = _Search(
        runner, collection, position, threshold, None if merge_contrasts else min_equivalence
    )
    causes = search.run(np.flatnonzero(firsts == np.arange(len(firsts))), progress)
    for text, first in enumerate(firsts.tolist()):
        if first != text:
            causes[text] = causes.get(first, (first, 5.0))
    removed = sorted(causes)
    return Deduplication(
        kept=[text for text in range(len(column)) if text not in causes],
        removed={text: causes[text][0] for text in removed},
        scores={text: causes[text][1] for text in removed},
    )


def _first_copies(identities: NDArray[np.int64]) -> Rows:
    """(texts,): the first text with the same words. An empty text is like no other."""
    _, firsts, groups = np.unique(identities, return_index=True, return_inverse=True)
    return np.where(identities == 0, np.arange(len(groups)), firsts[groups])


class _Search:
    def __init__(
        self,
        runner: Runner,
        collection: Collection,
        domain: int,
        threshold: float,
        min_equivalence: float | None,
    ) -> None:
        """Without `min_equivalence`, the score alone decides."""
        self.runner, self.collection, self.domain = runner, collection, domain
        self.threshold, self.least_cosine = threshold, threshold / 5 - _COSINE_MARGIN
        self.min_equivalence = min_equivalence
        is_large = len(collection.texts) > EXHAUSTIVE_TEXTS
        self.neighbours = Neighbours(runner, collection) if is_large else None
        self.keys = np.zeros(len(collection.texts), np.int64)
        self.check, self.checked = runner, collection
        if min_equivalence is None:
            return
        if not runner.engine.has_equivalence:
            self.check = runner.contrast_check
            self.checked = self.check.analyse(collection.texts)
        if is_large and (self.check is not runner or min_equivalence >= _NUMBERS_STAY_APART):
            with self.check.engine.running():
                self.keys = self.check.engine.search_keys(self.checked.analysis)

    def run(self, texts: Rows, progress: bool) -> dict[int, tuple[int, float]]:
        """Each removed text's cause and score."""
        from tqdm import tqdm  # slow to import

        # Only texts with the same key can merge. Sorted by it, each group is one run.
        texts = texts[self.keys[texts].argsort(kind="stable")]
        kept = texts[:0]
        causes: dict[int, tuple[int, float]] = {}
        blocks = np.split(texts, range(_BLOCK, len(texts), _BLOCK))
        for block in tqdm(blocks, unit=" blocks", disable=None if progress else True, leave=False):
            kept = kept[self.keys[kept] == self.keys[block[0]]]
            matches = self._matches(*self._among_kept(block, kept))
            # Most repeats end here, which leaves few of the block's own pairs to score.
            rest = block[~np.isin(block, [match[0] for match in matches])]
            matches += self._matches(*self._among_themselves(rest))
            for text, earlier, score in sorted(matches, key=lambda m: (m[0], -m[2], m[1])):
                if earlier not in causes:
                    causes.setdefault(text, (earlier, score))
            kept = np.append(kept, rest[~np.isin(rest, [t for t in rest.tolist() if t in causes])])
        return causes

    def _among_kept(self, block: Rows, kept: Rows) -> tuple[Rows, Rows]:
        if self.neighbours is None or len(kept) == 0:  # without neighbours there is one block
            return kept, kept
        block = block[self.keys[block] == self.keys[kept[0]]]
        cosines, others = self.neighbours.nearest(block, kept, _CANDIDATES)
        is_worthwhile = cosines >= self.least_cosine
        is_worthwhile[:, :_SURE_CANDIDATES] = True
        return block[is_worthwhile.nonzero()[0]], others[is_worthwhile]

    def _among_themselves(self, block: Rows) -> tuple[Rows, Rows]:
        if self.neighbours is None or len(block) == 0:
            later, earlier = np.tril_indices(len(block), -1)
            return block[later], block[earlier]
        cosines, others = self.neighbours.nearest(block, block, len(block))
        is_open = (others < block[:, None]) & (self.keys[others] == self.keys[block, None])
        is_sure = is_open.cumsum(axis=1) <= _SURE_CANDIDATES
        is_worthwhile = is_open & (is_sure | (cosines >= self.least_cosine))
        return block[is_worthwhile.nonzero()[0]], others[is_worthwhile]

    def _matches(self, later: Rows, earlier: Rows) -> list[tuple[int, int, float]]:
        scores = self.runner.compare(self.collection, later, earlier, self.domain)
        rows = np.flatnonzero(scores >= self.threshold)
        if self.min_equivalence is not None:
            rows = rows[
                self._are_equivalent(later[rows], earlier[rows], scores[rows], self.min_equivalence)
            ]
        return list(zip(*(part[rows].tolist() for part in (later, earlier, scores)), strict=True))

    def _are_equivalent(
        self, later: Rows, earlier: Rows, scores: Floats, least: float
    ) -> NDArray[np.bool_]:
        if self.check is self.runner:
            return (
                self.check.compare(self.checked, later, earlier, self.domain, "equivalence")[:, 1]
                >= least
            )
        contrasts = self.check.compare(self.checked, later, earlier, output="head_inputs")[
            :, :-2
        ].any(axis=1)
        return np.asarray(~contrasts & (equivalence_by_rule(scores, contrasts) >= least))

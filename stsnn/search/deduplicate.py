"""Keeping the first of each group of rows that mean the same. See docs/deduplication.md."""

import dataclasses
import hashlib
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.runtime.domains import domain_position
from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import as_texts, unusable_texts
from stsnn.runtime.runner import Runner
from stsnn.search.agreement import Agreement, usual_min_equivalence
from stsnn.search.candidates import CandidatePairs, Roles, RowPairs
from stsnn.search.short_forms import ShortForms

EXHAUSTIVE_PAIRS = 300 * 299 // 2  # up to so many, every pair is scored
_EXHAUSTIVE_BYTES = 256  # of a typical text in that many pairs; longer texts allow fewer pairs


@dataclasses.dataclass(frozen=True)
class Deduplication:
    """`kept` lists positions in the input, in ascending order.

    `removed` maps each other position to that of the text it repeats, in `against` if given.
    """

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
    against: Any = None,
    skip_errors: bool = False,
) -> Deduplication:
    columns = [as_texts(texts, "text", skip_errors)]
    others = None if against is None else [as_texts(against, "text of `against`", skip_errors)]
    return deduplicate_rows(
        runner,
        columns,
        threshold,
        merge_contrasts,
        domain,
        progress,
        min_equivalence,
        others,
        skip_errors,
    )


def deduplicate_rows(
    runner: Runner,
    columns: Sequence[pa.LargeStringArray],
    threshold: float,
    merge_contrasts: bool,
    domain: str | None,
    progress: bool = False,
    min_equivalence: float | None = None,
    against: Sequence[pa.LargeStringArray] | None = None,
    skip_errors: bool = False,
) -> Deduplication:
    """Each column must agree, and the lowest score counts.

    Only with `skip_errors` may a text be missing or over-long. A row with a missing text is then
    kept, and one with an over-long text repeats only an exact copy.
    """
    if not isinstance(threshold, numbers.Real) or not 0 < threshold <= 5:
        raise InputError(f"the threshold is a score above 0 and up to 5, not {threshold!r}")
    if min_equivalence is None:
        min_equivalence = usual_min_equivalence(runner)
    elif not isinstance(min_equivalence, numbers.Real) or not 0 <= min_equivalence <= 1:
        raise InputError(f"min_equivalence is from 0 to 1, not {min_equivalence!r}")
    if against is not None and len(against) != len(columns):
        raise InputError(f"`against` needs {len(columns)} columns, not {len(against)}")
    position = domain_position(runner.engine.domains, domain)
    references = None if against is None else len(against[0])
    if against is not None:
        columns = [pa.concat_arrays(both) for both in zip(against, columns, strict=True)]
    count = len(columns[0])
    duplicate_of, scores, is_skipped = (
        np.full(count, -1),
        np.full(count, 5, np.float32),
        np.zeros(count, bool),
    )
    if skip_errors:
        is_skipped = np.any([unusable_texts(column) for column in columns], axis=0)
    if len(skipped := np.flatnonzero(is_skipped)):
        firsts = _first_exact_copies(columns, skipped)
        duplicate_of[skipped] = np.where(Roles(references).may_repeat(skipped, firsts), firsts, -1)
        columns = [column.filter(~is_skipped) for column in columns]

    rows = np.flatnonzero(~is_skipped)
    sources = None if references is None else int(rows.searchsorted(references))
    if _sum_over_pairs(np.ones(len(rows)), sources):
        least = None if merge_contrasts else min_equivalence
        search = _Search(Agreement(runner, columns, position, threshold, least), Roles(sources))
        search.run(not merge_contrasts, progress)
        duplicate_of[rows] = np.where(search.duplicate_of < 0, -1, rows[search.duplicate_of])
        scores[rows] = search.scores
    duplicate_of, scores = duplicate_of[references:], scores[references:]
    removed = np.flatnonzero(duplicate_of >= 0).tolist()
    return Deduplication(
        kept=np.flatnonzero(duplicate_of < 0).tolist(),
        removed=dict(zip(removed, duplicate_of[removed].tolist(), strict=True)),
        scores=dict(zip(removed, scores[removed].tolist(), strict=True)),
    )


class _Search:
    def __init__(self, agreement: Agreement, roles: Roles) -> None:
        self._agreement, self._roles = agreement, roles
        self.duplicate_of = np.full(len(agreement.identities), -1)  # -1 for a kept row
        self.scores = np.zeros(len(self.duplicate_of), np.float32)
        self._short_forms: ShortForms | None = None

    def run(self, checks_short_forms: bool, progress: bool) -> None:
        rows, firsts = np.arange(len(self.duplicate_of)), _first_copies(self._agreement.identities)
        distinct = rows[(firsts == rows) & (self._agreement.identities != 0)]
        if checks_short_forms:
            self._short_forms = ShortForms(self._agreement, distinct, self._are_few(distinct, None))
        if self._are_few(rows, self._roles.references):
            self._decide(distinct, [self._roles.all_pairs(distinct)])
        else:
            self._decide_blocks(distinct, progress)
        # A copy goes the way of its original, or else repeats it.
        self.duplicate_of, self.scores = self.duplicate_of[firsts], self.scores[firsts]
        repeats = (self.duplicate_of < 0) & self._roles.may_repeat(rows, firsts)
        self.duplicate_of[repeats], self.scores[repeats] = firsts[repeats], 5

    def _are_few(self, rows: Rows, sources: int | None) -> bool:
        """Whether to score every pair. A pair's cost grows with the product of its two lengths."""
        sizes = (column.sizes[rows] / _EXHAUSTIVE_BYTES for column in self._agreement.columns)
        cost = sum(_sum_over_pairs(own, sources) for own in sizes)
        return max(cost, _sum_over_pairs(np.ones(len(rows)), sources)) <= EXHAUSTIVE_PAIRS

    def _decide_blocks(self, rows: Rows, progress: bool) -> None:
        from tqdm import tqdm  # slow to import

        candidates = CandidatePairs(self._agreement, rows, self._roles, self.duplicate_of)
        hidden = None if progress else True
        with tqdm(total=len(candidates.rows), unit=" rows", disable=hidden, leave=False) as bar:
            for block, rounds in candidates.blocks():
                self._decide(block, rounds)
                bar.update(len(block))

    def _decide(self, block: Rows, rounds: Iterable[RowPairs]) -> None:
        """A row repeats its best match among the kept rows, which a later round may change."""
        matches: list[tuple[int, float, int]] = []
        checked = np.full(len(block), -1)  # the match that is known to be no ambiguous short form
        for later, earlier in rounds:
            scores = self._agreement.scores(later, earlier)
            found = (part[scores > 0].tolist() for part in (later, -scores, earlier))
            matches += zip(*found, strict=True)
            matches.sort()
            self._choose(block, matches)
            while refused := self._ambiguous(block, checked):
                matches = [match for match in matches if match[::2] not in refused]
                self._choose(block, matches)

    def _choose(self, block: Rows, matches: list[tuple[int, float, int]]) -> None:
        self.duplicate_of[block] = -1
        for row, negated_score, other in matches:
            if self.duplicate_of[row] < 0 and self.duplicate_of[other] < 0:
                self.duplicate_of[row], self.scores[row] = other, -negated_score

    def _ambiguous(self, block: Rows, checked: Rows) -> set[tuple[int, int]]:
        """The (row, match) pairs that rest on an ambiguous short form. Updates `checked`."""
        duplicate_of = self.duplicate_of[block]
        is_new = (duplicate_of >= 0) & (duplicate_of != checked)
        if self._short_forms is None or not is_new.any():
            return set()
        rows, checked[is_new] = block[is_new], duplicate_of[is_new]
        rows = rows[self._short_forms.are_ambiguous(rows, duplicate_of[is_new])]
        return set(zip(rows.tolist(), self.duplicate_of[rows].tolist(), strict=True))


def _sum_over_pairs(values: NDArray[np.float64], sources: int | None) -> float:
    """Of the two values' products: for all pairs, or for the first `sources` against the rest."""
    if sources is None:
        return float(values.sum() ** 2 - np.square(values).sum()) / 2
    return float(values[:sources].sum() * values[sources:].sum())


def _first_copies(identities: NDArray[np.int64]) -> Rows:
    """(rows,): the first row with the same words. An empty row is like no other."""
    _, firsts, groups = np.unique(identities, return_index=True, return_inverse=True)
    return np.where(identities == 0, np.arange(len(groups)), firsts[groups])


def _first_exact_copies(columns: Sequence[pa.LargeStringArray], rows: Rows) -> Rows:
    """For each of `rows`, the first with the same bytes. A missing text is like no other."""
    seen: dict[tuple[bytes, ...], int] = {}
    firsts = rows.copy()
    for at, row in enumerate(rows.tolist()):
        cells = [column[row] for column in columns]
        if all(cell.is_valid for cell in cells):
            digests = tuple(hashlib.sha256(cell.as_buffer()).digest() for cell in cells)
            firsts[at] = seen.setdefault(digests, row)
    return firsts

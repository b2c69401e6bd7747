"""Each left row's candidates among the right rows, by all their columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stsnn.records.context import Pairs, chosen, join_context
from stsnn.records.evidence import CONFLICT, IS_FILLED, MEAN_RARITY, RARITY, SIMILARITY, Comparer
from stsnn.records.matcher import Matcher
from stsnn.records.progress import Advance, Progress, unreported
from stsnn.records.rows import Copies, Records, repeated
from stsnn.records.rule import RecordRule
from stsnn.records.values import Column
from stsnn.runtime.engine import Floats, Rows
from stsnn.search.network import sigmoid

CANDIDATES = 6  # distinct right rows for each left one, unless more hits are wanted

_LEAST_SHARE = 0.02  # of a row's probability, from which a rival is asked whether it is the same
_EQUAL_ROWS = 2.5  # logits for rows that are equal in every column, to outweigh near misses
_CONFLICTS = 0.4, 0.7  # two right rows may be one thing despite a typo, but not another value


class Candidates(NamedTuple):
    """Pairs of a left row and a distinct right row. Each is (pairs,), or (pairs, something)."""

    left: Rows  # in rising order
    right: Rows  # which of the right table's `Copies`
    relevance: Floats
    probability: Floats
    agreement: Floats  # (pairs, measures): from -1 to 1, for reviewed answers to weigh anew

    def take(self, pairs: Rows) -> "Candidates":
        return Candidates._make(part[pairs] for part in self)


class Sides:
    """The distinct rows of two tables. Pairs hold their places in `rows`, left ones first."""

    def __init__(
        self, matcher: Matcher, columns: Sequence[Column], blocks: Rows, left: Copies, right: Copies
    ) -> None:
        """`columns` and `blocks` have the left table's rows, and then the right one's."""
        self.left, self.rows = left, np.append(left.firsts, right.firsts + len(left.of_row))
        records = Records(columns, self.rows, blocks[self.rows], len(left.firsts))
        self.comparer = Comparer(records, matcher.scores)

    def pairs(self, width: int = CANDIDATES, advance: Advance = unreported) -> Pairs:
        found = self.comparer.candidates(width, advance)
        return Pairs((found >= 0).nonzero()[0], found[found >= 0])

    def candidates(self, rule: RecordRule, width: int, progress: Progress) -> Candidates:
        """Each left row's candidates, the best first."""
        pairs = self.pairs(width, progress.stage(0.45))
        found = self.comparer.evidence(*pairs, progress.stage(0.5))
        logits = join_context(pairs, found, rule.pair(found)).logits(rule.join, found)
        is_equal = found.of_cells[..., SIMILARITY] == 1
        # A term-frequency adjustment. The networks learn little of it, as few rows turn on it.
        rarer = found.of_cells[..., RARITY] - found.of_cells[..., MEAN_RARITY]
        logits += _EQUAL_ROWS * is_equal.all(axis=1) + (is_equal * rarer).sum(axis=1)
        agreement = 2 * found.of_cells[..., SIMILARITY] - found.of_cells[..., IS_FILLED]
        probability = self._with_variants(rule, pairs, chosen(pairs.left, logits))
        right = pairs.right - len(self.left.firsts)
        distinct = Candidates(pairs.left, right, sigmoid(logits / 2), probability, agreement)
        distinct = distinct.take(np.lexsort((-logits, pairs.left)))

        counts = np.bincount(pairs.left, minlength=len(self.left.firsts) + 1)  # the last is for -1
        rows, turns = repeated(counts[self.left.of_row])
        firsts = (counts.cumsum() - counts)[self.left.of_row]
        return distinct.take(firsts[rows] + turns)._replace(left=rows)

    def _with_variants(self, rule: RecordRule, pairs: Pairs, shares: Floats) -> Floats:
        """Add to a right row's probability that of the rivals which are variants of it."""
        likely = np.flatnonzero(shares >= _LEAST_SHARE)
        starts, stops = (pairs.left.searchsorted(pairs.left[likely], s) for s in ("left", "right"))
        which, turns = repeated(stops - starts)
        rival, own = likely[which], starts[which] + turns
        rival, own = rival[rival != own], own[rival != own]
        is_asked = shares[own] >= _LEAST_SHARE
        rival, own = rival[is_asked], own[is_asked]
        found = self.comparer.evidence(pairs.right[own], pairs.right[rival])
        agree = np.interp(found.of_cells[..., CONFLICT].max(axis=1), _CONFLICTS, (1, 0))
        more = np.bincount(own, sigmoid(rule.pair(found)) * agree * shares[rival], len(shares))
        return np.asarray(np.minimum(shares + more, 1), np.float32)

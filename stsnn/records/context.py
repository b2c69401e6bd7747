"""Features of a pair that depend on the whole job, after a first guess at which pairs match."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from stsnn.records.evidence import COSINE, IS_FILLED, SIMILARITY, Evidence
from stsnn.records.rows import repeated, runs
from stsnn.runtime.engine import Floats, Rows
from stsnn.search.hits import best_other
from stsnn.search.network import choices, sigmoid, stacked

_LEVELS = [0.1, 0.3, 0.55, 0.75, 0.9, 0.999]  # of two cells' similarity
_HALF_TRUSTED = 20  # likely matches, at which a job's own statistics count half
_LOGITS = 8.0  # logits are cut to about so much either way, and divided by it
_PAIRS_AT_ONCE = 1 << 15


class Pairs(NamedTuple):
    """Each is (pairs,), in the order of `left`."""

    left: Rows
    right: Rows


class Clusters(NamedTuple):
    """What is known of the clusters that a round of grouping compares."""

    rows: Rows  # (clusters,)
    variants: Rows  # (clusters,): distinct rows
    met: Rows  # (pairs,): the pairs of their rows that the first round compared
    linked: Floats  # (pairs,): the sum of those pairs' probabilities

    @classmethod
    def of(cls, labels: Rows, copies: Rows, pairs: Pairs, met: Pairs, links: Floats) -> "Clusters":
        """`labels` and `copies` are of distinct rows, which `met` holds. `pairs` are sorted."""
        sides = labels[met.left], labels[met.right]
        earlier, codes = (
            np.minimum(*sides) << 32 | np.maximum(*sides),
            pairs.left << 32 | pairs.right,
        )
        is_asked = np.isin(earlier, codes)
        places = codes.searchsorted(earlier[is_asked])
        return cls(
            np.bincount(labels, copies).astype(np.intp),
            np.bincount(labels),
            np.bincount(places, None, len(codes)),
            np.bincount(places, links[is_asked], len(codes)).astype(np.float32),
        )


class Context(NamedTuple):
    """More features for a job's pairs."""

    levels: NDArray[np.uint8]  # (pairs, columns): of agreement, and the last for a blank
    of_levels: Floats  # (columns, levels, features)
    of_rows: Floats  # (pairs, features)

    def added_to(self, found: Evidence, pairs: slice = slice(None)) -> Evidence:
        cells, rows = found.take(pairs)
        more = self.of_levels[np.arange(cells.shape[1]), self.levels[pairs]]
        return Evidence(np.concatenate([cells, more], 2), np.hstack([rows, self.of_rows[pairs]]))

    def logits(self, network: Callable[[Evidence], Floats], found: Evidence) -> Floats:
        parts = [network(self.added_to(found, r)) for r in runs(len(self.levels), _PAIRS_AT_ONCE)]
        return np.concatenate([np.empty(0, np.float32), *parts])


def chosen(left: Rows, logits: Floats) -> Floats:
    """(pairs,): a softmax over each left row's pairs and "no match"."""
    cells = repeated(np.unique(left, return_counts=True)[1])
    grid = np.full([part.max(initial=0) + 1 for part in cells], -np.inf, np.float32)
    grid[cells] = logits
    return np.asarray(choices(grid)[cells])


def trust_in(matches: float) -> float:
    return matches / (matches + _HALF_TRUSTED)


def join_context(pairs: Pairs, found: Evidence, logits: Floats) -> Context:
    """Features of competition: other right rows for the left row, and left rows for the right."""
    likely, fits = chosen(pairs.left, logits), _squeezed(logits)
    cosines, matches = found.of_rows[:, COSINE], float(likely.sum())
    trust, claims = trust_in(matches), np.bincount(pairs.right, likely)
    mean_fit = np.bincount(pairs.left, fits)[pairs.left] / np.bincount(pairs.left)[pairs.left]
    rival = best_other(pairs.left, cosines, 0)
    is_first = cosines >= rival
    seen = trust_in(is_first.sum()) / max(1, is_first.sum())
    return _context(
        found,
        fits,
        likely,
        best_other(pairs.left, fits, -1),
        2 * (cosines - rival),
        seen * cosines[is_first].sum(),
        2 * seen * (cosines - rival)[is_first].sum(),
        mean_fit,
        trust * (best_other(pairs.right, fits, -1) - fits).clip(min=-0.5),
        trust * (best_other(pairs.right, cosines, 0) - cosines).clip(min=-0.3),
        trust * matches / max(1, len(np.unique(pairs.left))),
        trust * (claims - 1).clip(min=0).sum() / (matches + 1),  # many left rows to one right
    )


def group_context(pairs: Pairs, found: Evidence, logits: Floats, clusters: Clusters) -> Context:
    """The same for grouping, from the graph of likely links. No pair may be listed twice."""
    likely, fits, count = sigmoid(logits), _squeezed(logits), len(clusters.rows)
    ends = np.concatenate(pairs)
    graph = sparse.csr_array((np.tile(likely, 2), (ends, np.roll(ends, len(likely)))), (count,) * 2)
    graph.data[graph.data < 0.1] = 0
    graph.eliminate_zeros()
    degrees = graph.sum(axis=1)
    common = [
        (graph[pairs.left[run]] * graph[pairs.right[run]]).sum(axis=1)
        for run in runs(len(likely), _PAIRS_AT_ONCE)
    ]
    sides = (
        best_other(ends, np.tile(fits, 2), -1),
        np.log1p(degrees[ends]) / 2,
        np.log(clusters.rows[ends]).clip(max=4) / 2,
        np.log(clusters.variants[ends]).clip(max=3) / 2,
    )
    trust = trust_in(count)
    return _context(
        found,
        fits,
        likely,
        *(extreme(side.reshape(2, -1), axis=0) for side in sides for extreme in (np.min, np.max)),
        np.log1p(np.concatenate([np.empty(0), *common])),
        trust * np.log1p(degrees.mean()),
        trust * (1 - count / clusters.rows.sum()),
        trust * (1 - count / clusters.variants.sum()),
        clusters.variants.max() > 1,
        np.log1p(clusters.met).clip(max=3) / 2,
        (clusters.linked - clusters.met / 2) / (clusters.met + 0.5) * 2,
    )


def _context(found: Evidence, fits: Floats, likely: Floats, *more: Any) -> Context:
    """How often each level of agreement occurs in matches and in other pairs (Fellegi-Sunter).

    If the year nearly always agrees in matches, a different year is evidence against a pair. A
    difference in a column that the two tables word differently is not.
    """
    cells, count = found.of_cells, len(_LEVELS) + 1
    levels = np.digitize(cells[..., SIMILARITY], _LEVELS).astype(np.uint8)
    levels[cells[..., IS_FILLED] == 0] = count
    of_levels, weights = np.zeros((cells.shape[1], count + 1, 4), np.float32), np.zeros(len(fits))
    for column, own in enumerate(levels.T):
        matched, others = (np.bincount(own, w, count + 1)[:count] for w in (likely, 1 - likely))
        trust = trust_in(matched.sum())
        m, u = ((part + 0.5) / (part + 0.5).sum() for part in (matched, others))
        usual = m @ np.linspace(0, 1, count)
        features = stacked(np.log(m / u) / 4, np.log(m.cumsum()) / 4, usual, 1)
        of_levels[column, :count] = trust * features
        weights += of_levels[column, own, 0]
    matches, cosines = float(likely.sum()), found.of_rows[:, COSINE]
    trust = trust_in(matches)
    unusual = (trust * (x - (likely * x).sum() / (matches + 1e-6)) for x in (fits, cosines))
    return Context(levels, of_levels, stacked(fits, weights / 2, trust, *unusual, *more))


def _squeezed(logits: Floats) -> Floats:
    return np.asarray(np.tanh(logits / _LOGITS))

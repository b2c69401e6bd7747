"""The heaviest set of edges of a bipartite graph that uses no row or column twice."""

import numpy as np
from numpy.typing import NDArray

from stsnn.runtime.engine import Rows


def heaviest_matching(rows: Rows, columns: Rows, weights: NDArray[np.int64]) -> Rows:
    """The chosen edges' positions. Edges are distinct, and weights are positive.

    Weights are whole numbers, as SciPy's solver can loop for ever on rounded floats.
    """
    if len(rows) == 0:
        return rows
    is_sure = are_sure(rows, columns, weights)  # the solver is quadratic, so it gets only the rest
    rest = np.flatnonzero(~(np.isin(rows, rows[is_sure]) | np.isin(columns, columns[is_sure])))
    solved = rest[_solve(rows[rest], columns[rest], weights[rest])] if len(rest) else rest
    return np.concatenate([np.flatnonzero(is_sure), solved])


def are_sure(rows: Rows, columns: Rows, weights: NDArray[np.int64]) -> NDArray[np.bool_]:
    """An edge that outweighs its two best rivals together is in every best matching."""
    return weights > _best_rival(rows, weights) + _best_rival(columns, weights)


def _best_rival(nodes: Rows, weights: NDArray[np.int64]) -> NDArray[np.int64]:
    """(edges,): the heaviest other edge at the same node, or 0."""
    best, second = np.zeros((2, nodes.max(initial=0) + 1), np.int64)
    np.maximum.at(best, nodes, weights)
    is_best = weights == best[nodes]
    np.maximum.at(second, nodes[~is_best], weights[~is_best])
    is_alone = np.bincount(nodes[is_best], minlength=len(best)) == 1
    return np.asarray(np.where(is_best & is_alone[nodes], second[nodes], best[nodes]))


def _solve(rows: Rows, columns: Rows, weights: NDArray[np.int64]) -> Rows:
    from scipy import sparse  # slow to import
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(x, return_inverse=True)[1] for x in (rows, columns))
    if rows.max() > columns.max():  # the time grows with the rows
        rows, columns = columns, rows
    # Every row must be matched, so each has a spare column, which leaves it unmatched.
    edges = sparse.csr_matrix((weights + 1.0, (rows, columns)))
    graph = sparse.hstack([edges, sparse.identity(edges.shape[0])], format="csr")
    _, partners = min_weight_full_bipartite_matching(graph, maximize=True)
    return np.flatnonzero(partners[rows] == columns)

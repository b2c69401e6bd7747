"""Average-linkage clustering on a sparse graph of probabilities."""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from stsnn.records.context import Pairs
from stsnn.runtime.engine import Floats, Rows

_LARGEST = 2000  # nodes that are clustered at once, which takes their square in memory


def average_linkage(pairs: Pairs, links: Floats, count: int, least: float) -> Rows:
    """(count,): labels from 0. Two clusters join if the mean of all their links reaches `least`.

    A pair without a link counts as 0, so one link never joins two large clusters.
    """
    graph = sparse.csr_array((links, pairs), (count, count))
    graph, parts = graph + graph.T, _parts(pairs, links, count, least)
    labels, order = parts << 32, parts.argsort(kind="stable")
    graph, sizes = graph[order][:, order], np.bincount(parts)
    for stop, size in zip(sizes.cumsum()[sizes > 2], sizes[sizes > 2], strict=True):
        run = slice(stop - size, stop)
        distances = squareform(1 - graph[run, run].toarray(), checks=False)
        tree = hierarchy.linkage(distances, "average")
        labels[order[run]] += hierarchy.fcluster(tree, 1 - least, "distance")
    return np.unique(labels, return_inverse=True)[1]


def _parts(pairs: Pairs, links: Floats, count: int, least: float) -> Rows:
    """Connected components. Those that are too large lose their weakest links until they fit."""
    is_kept = links >= least
    while True:
        kept = pairs.left[is_kept], pairs.right[is_kept]
        parts = connected_components(sparse.csr_array((links[is_kept] + 1, kept), (count, count)))[
            1
        ]
        crowded = np.flatnonzero(is_kept & (np.bincount(parts)[parts[pairs.left]] > _LARGEST))
        if len(crowded) == 0:
            return np.asarray(parts, np.intp)
        is_kept[crowded[links[crowded].argsort(kind="stable")[: 1 + len(crowded) // 10]]] = False

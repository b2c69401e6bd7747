"""Holding out pairs so that no text is on both sides."""

import math

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import Pairs

CERTAINTY = 2.0  # standard errors by which a fit must beat chance on the held-out rows

_LEAST_USE = 0.2  # of the rows that each side should get


def text_numbers(pairs: Pairs) -> tuple[pa.LargeStringArray, NDArray[np.intp]]:
    """The distinct texts, and each pair's places among them: (2, pairs)."""
    encoded = pa.concat_arrays([pairs.left, pairs.right]).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.intp).reshape(2, -1)


def split_by_text(pairs: Pairs, share: float, seed: int) -> tuple[Rows, Rows]:
    """The rows to train on, and about `share` to hold out. Rows that link them are in neither.

    Where no such split exists, as when all pairs have one query, the commonest texts may be shared.
    """
    generator, (texts, sides) = np.random.default_rng(seed), text_numbers(pairs)
    counts = np.bincount(sides.ravel())[sides]
    rarer = np.where(counts[0] <= counts[1], *sides)
    for nodes in (sides, np.stack([rarer, rarer])):
        orders = _by_component(nodes, len(texts), generator), generator.permutation(len(texts))
        train, held_out = max((_cut(order[nodes], share) for order in orders), key=_rows_in)
        if min(len(train) / (1 - share), len(held_out) / share) >= _LEAST_USE * len(pairs):
            return train, held_out
    return _cut(generator.permutation(len(pairs))[None], share)


def _rows_in(split: tuple[Rows, Rows]) -> int:
    return math.prod(map(len, split))


def _by_component(nodes: NDArray[np.intp], count: int, generator: np.random.Generator) -> Rows:
    """(texts,): places in a breadth-first order, from a random text of each component.

    SciPy's Cuthill-McKee order will not do: its start follows the processor, and not the seed.
    """
    from scipy import sparse  # slow to import

    def graph(links: NDArray[np.intp]) -> sparse.csr_matrix:  # with one more node, for a root
        return sparse.csr_matrix((np.ones(links.shape[1], bool), tuple(links)), (count + 1,) * 2)

    components = sparse.csgraph.connected_components(graph(nodes), directed=False)[1][:count]
    shuffled = generator.permutation(count)
    starts = shuffled[np.unique(components[shuffled], return_index=True)[1]]
    rooted = graph(np.hstack([nodes, [np.full_like(starts, count), starts]]))
    within = sparse.csgraph.breadth_first_order(rooted, count, directed=False)[0][1:].argsort()
    return np.lexsort((within, generator.permutation(count)[components])).argsort()


def _cut(places: Rows, share: float) -> tuple[Rows, Rows]:
    """At the place that leaves both sides nearest their share. `places` is (sides, pairs)."""
    first, last, cuts = places.min(axis=0), places.max(axis=0), np.arange(places.max() + 1)
    after, before = len(first) - np.sort(first).searchsorted(cuts), np.sort(last).searchsorted(cuts)
    cut = np.minimum(after / (1 - share), before / share).argmax()
    return np.flatnonzero(first >= cut), np.flatnonzero(last < cut)

"""Holding out rows. Each way puts them in an order, which `_cut` then divides."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import Pairs

Split = tuple[Rows, Rows]  # to train on, and held out

_LEAST_USE = 0.2  # of the rows that each side should get


def text_numbers(pairs: Pairs) -> tuple[pa.LargeStringArray, NDArray[np.intp]]:
    """The distinct texts, and each pair's places among them: (2, pairs)."""
    encoded = pa.concat_arrays([pairs.left, pairs.right]).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.intp).reshape(2, -1)


def split_rows(is_free: NDArray[np.bool_], count: int, generator: np.random.Generator) -> Split:
    """Holds out `count` of the free rows at random, or all of them if they are fewer."""
    order = np.append(generator.permutation(np.flatnonzero(is_free)), np.flatnonzero(~is_free))
    return _cut(order.argsort()[None], min(count, is_free.sum()) / len(order))


def split_by_text(pairs: Pairs, share: float, fold: int) -> Split:
    """Holds out about `share`, with no text on both sides. Rows that link them are in neither.

    Folds hold out different rows, as far as the links allow. Where no such split exists, as when
    all pairs have one query, the commonest texts may be shared.
    """
    texts, sides = text_numbers(pairs)
    counts = np.bincount(sides.ravel())[sides]
    rarer = np.where(counts[0] <= counts[1], *sides)
    for nodes in (sides, np.stack([rarer, rarer])):
        orders = _by_component(nodes, len(texts), share, fold), _places(len(texts), share * fold)
        splits = (_cut(order[nodes], share) for order in orders)
        train, held_out = max(splits, key=lambda split: len(split[0]) * len(split[1]))
        if min(len(train) / (1 - share), len(held_out) / share) >= _LEAST_USE * len(pairs):
            return train, held_out
    return _cut(_places(len(pairs), share * fold)[None], share)


def _places(count: int, start: float) -> Rows:
    """(count,): places in one fixed random order, which begins `start` of the way round."""
    return (np.random.default_rng(0).permutation(count) - round(start * count)) % count


def _by_component(nodes: NDArray[np.intp], count: int, share: float, fold: int) -> Rows:
    """(texts,): places in a breadth-first order, from a random text of each component.

    SciPy's Cuthill-McKee order will not do: its start follows the processor, and not the seed.
    """
    from scipy import sparse  # slow to import

    def graph(links: NDArray[np.intp]) -> sparse.csr_matrix:  # with one more node, for a root
        return sparse.csr_matrix((np.ones(links.shape[1], bool), tuple(links)), (count + 1,) * 2)

    components = sparse.csgraph.connected_components(graph(nodes), directed=False)[1][:count]
    shuffled = np.random.default_rng(fold).permutation(count)
    starts = shuffled[np.unique(components[shuffled], return_index=True)[1]]
    rooted = graph(np.hstack([nodes, [np.full_like(starts, count), starts]]))
    within = sparse.csgraph.breadth_first_order(rooted, count, directed=False)[0][1:].argsort()
    return np.lexsort((within, _places(len(starts), share * fold)[components])).argsort()


def _cut(places: Rows, share: float) -> Split:
    """At the place that leaves both sides nearest their share. `places` is (sides, pairs)."""
    first, last, cuts = places.min(axis=0), places.max(axis=0), np.arange(places.max() + 1)
    after, before = len(first) - np.sort(first).searchsorted(cuts), np.sort(last).searchsorted(cuts)
    cut = np.minimum(after * share, before * (1 - share)).argmax()
    return np.flatnonzero(first >= cut), np.flatnonzero(last < cut)

"""The pairs of rows that deduplication scores, a block of rows at a time."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.extension import extension
from stsnn.search.agreement import Agreement
from stsnn.search.inverted_file import InvertedFile
from stsnn.search.lookalikes import grouped, lookalikes, respelled_rows
from stsnn.search.neighbours import ApproximateNeighbours, ExactNeighbours, cosines_with_earlier
from stsnn.search.vectors import SentenceVectors

RowPairs = tuple[Rows, Rows]  # later rows, and earlier ones

_BLOCK = 1024  # rows decided at once
_BLOCKS_AT_ONCE = 16  # whose vectors are computed together, which is enough to share among threads
_EXACT_ROWS = 8192  # up to so many with one key, neighbours are exact
_SCANNED = 2048  # about how many vectors a row meets in a full inverted file
_MOST_SCANNED = 8192  # equal vectors all fall in one list
_LEAST_PROBES = 4
_CANDIDATES = 16  # at most, by their vectors
_SURE_CANDIDATES = 2  # these are scored whatever their cosine
_COSINE_MARGIN = 0.2  # below threshold / 5, beyond which no other candidate is
# Among so many rows, too many pass that cut by chance, and the margin is halved.
_CROWDED_ROWS = 50_000


@dataclasses.dataclass(frozen=True)
class Roles:
    """Which rows may be removed, and which may be repeated."""

    references: int | None  # rows of `against`, which come first

    def is_asked(self, rows: Rows) -> NDArray[np.bool_]:
        return rows >= (self.references or 0)

    def is_source(self, rows: Rows) -> NDArray[np.bool_]:
        return rows < (math.inf if self.references is None else self.references)

    def may_repeat(self, later: Rows, earlier: Rows) -> NDArray[np.bool_]:
        return (earlier < later) & self.is_asked(later) & self.is_source(earlier)

    def all_pairs(self, rows: Rows) -> RowPairs:
        asked, sources = rows[self.is_asked(rows)], rows[self.is_source(rows)]
        later, earlier = np.nonzero(sources < asked[:, None])
        return asked[later], sources[earlier]


class CandidatePairs:
    """Generates candidate pairs.

    `duplicate_of` has, for each row, the row that it repeats, or -1 if it is kept. The caller
    updates it after each round of pairs.
    """

    def __init__(self, agreement: Agreement, rows: Rows, roles: Roles, duplicate_of: Rows) -> None:
        self._roles, self._duplicate_of = roles, duplicate_of
        self._threads = agreement.runner.engine.threads()
        margin = _COSINE_MARGIN / 2 if len(rows) > _CROWDED_ROWS else _COSINE_MARGIN
        self._least_cosine = agreement.threshold / 5 - margin
        respelled = respelled_rows(agreement.fingerprints, rows, roles.may_repeat)
        self._keys = _joined_keys(agreement, respelled)
        self.rows = grouped(rows, self._keys)  # only rows with the same key can merge
        texts = [column.texts for column in agreement.columns]
        alike = lookalikes(texts, self.rows, self._keys, roles.may_repeat)
        self._lookalikes = np.hstack([alike, respelled])
        self._vectors = SentenceVectors(agreement.runner, agreement.columns)

    def blocks(self) -> Iterator[tuple[Rows, Iterator[RowPairs]]]:
        """Each block's rows, and its rounds of pairs."""
        sorted_keys = self._keys[self.rows]
        key, kept = None, None  # of the group that the last block ended in
        for block, vectors in self._with_vectors():
            keys = self._keys[block]
            cosines = np.full((len(block), _CANDIDATES), -1, np.float32)
            others = np.full(cosines.shape, -1)
            if kept is not None and kept.count:  # `against` may have no row with this key
                asked = (keys == key) & self._roles.is_asked(block)
                cosines[asked], others[asked] = kept.nearest(vectors[asked])
            yield block, self._rounds(block, vectors, cosines, others)

            if kept is None or keys[-1] != key:
                key = keys[-1]
                group = self.rows[
                    sorted_keys.searchsorted(key) : sorted_keys.searchsorted(key, "right")
                ]
                sources = group[self._roles.is_source(group)]
                kept = _KeptRows(self._vectors, sources, self._threads, self._least_cosine)
            is_added = (
                (keys == key) & (self._duplicate_of[block] < 0) & self._roles.is_source(block)
            )
            kept.add(vectors, block, is_added)

    def _with_vectors(self) -> Iterator[tuple[Rows, Floats]]:
        for start in range(0, len(self.rows), _BLOCK * _BLOCKS_AT_ONCE):
            run = self.rows[start : start + _BLOCK * _BLOCKS_AT_ONCE]
            cuts = range(_BLOCK, len(run), _BLOCK)
            yield from zip(np.split(run, cuts), np.split(self._vectors.of(run), cuts), strict=True)

    def _rounds(
        self, block: Rows, vectors: Floats, cosines: Floats, others: Rows
    ) -> Iterator[RowPairs]:
        """`others` are each row's nearest kept rows in earlier blocks. No pair comes twice."""
        seen = self._codes(block, self._worthwhile(cosines, others))
        yield np.divmod(seen, len(self._duplicate_of))

        # Most repeats have ended there. The others meet the block's own rows, and again whenever
        # one of those goes: it may have stood in the way of a kept one.
        is_open = self._duplicate_of[block] < 0
        block, cosines = block[is_open], cosines[is_open]
        own = cosines_with_earlier(vectors[is_open], self._threads)
        # What it takes to be among a row's candidates, beside those from earlier blocks
        floors = np.clip(self._least_cosine, cosines[:, -1], cosines[:, _SURE_CANDIDATES - 1])
        is_close = (own >= floors[:, None]) & (self._keys[block] == self._keys[block, None])
        is_close &= self._roles.is_asked(block[:, None]) & self._roles.is_source(block)
        while True:
            is_kept = self._duplicate_of[block] < 0
            is_usable = is_close & is_kept
            places = np.flatnonzero(is_kept & is_usable.any(axis=1))
            found, order = _highest(np.where(is_usable[places], own[places], -np.inf))
            nearest = self._worthwhile(found, np.where(found > -np.inf, block[order], -1))
            alike = self._lookalikes[block[is_kept]]
            alike = np.where(
                (alike >= 0) & (self._duplicate_of[alike] >= 0), self._duplicate_of[alike], alike
            )
            codes = [self._codes(block[places], nearest), self._codes(block[is_kept], alike)]
            if len(new := np.setdiff1d(np.concatenate(codes), seen)) == 0:
                return
            seen = np.append(seen, new)
            yield np.divmod(new, len(self._duplicate_of))

    def _worthwhile(self, cosines: Floats, others: Rows) -> Rows:
        is_worthwhile = cosines >= self._least_cosine
        is_worthwhile[:, :_SURE_CANDIDATES] = True
        return np.where(is_worthwhile, others, -1)

    def _codes(self, rows: Rows, others: NDArray[np.signedinteger]) -> Rows:
        """A number for each pair of a row and one of its `others`, which are padded with -1."""
        return (rows[:, None] * len(self._duplicate_of) + others)[others >= 0]


class _KeptRows:
    """The kept rows so far of a `group` with one key."""

    def __init__(self, vectors: SentenceVectors, group: Rows, threads: int, least: float) -> None:
        """Neighbours under the `least` cosine may be left out, except for the sure ones."""
        self._index: ExactNeighbours | ApproximateNeighbours | InvertedFile
        self._index = ExactNeighbours(threads)
        self.count = 0
        self._homes = np.empty(0, np.intp)  # the lists of the vectors that were last asked about
        if len(group) > _EXACT_ROWS:
            count = ApproximateNeighbours.sample_size(len(group))
            sample = vectors.of(group[np.arange(count) * len(group) // count])
            if extension():
                self._index = InvertedFile(sample, len(group), threads, _SURE_CANDIDATES, least)
            else:
                self._index = ApproximateNeighbours.trained(sample, len(group), threads)
            self._probes = max(_LEAST_PROBES, _SCANNED * self._index.lists // len(group))

    def nearest(self, vectors: Floats) -> tuple[Floats, Rows]:
        if isinstance(self._index, ExactNeighbours):
            return self._index.nearest(vectors, _CANDIDATES)
        cosines, rows, self._homes = self._index.search(
            vectors, _CANDIDATES, self._probes, _MOST_SCANNED
        )
        return cosines, rows

    def add(self, vectors: Floats, rows: Rows, is_added: NDArray[np.bool_]) -> None:
        """Of a block. `nearest` has just had all of its vectors, some of them or none."""
        self.count += int(is_added.sum())
        if isinstance(self._index, ExactNeighbours):
            self._index.add(vectors[is_added], rows[is_added])
        else:
            homes = self._homes[is_added] if len(self._homes) == len(rows) else None
            self._index.add(vectors[is_added], rows[is_added], homes)


def _joined_keys(agreement: Agreement, respelled: NDArray[np.int32]) -> NDArray[np.int64]:
    """Each row's key, with two keys made one where their rows agree, as threefold and three-fold.

    `respelled` loses the rows that have another key and do not agree.
    """
    keys = agreement.keys()
    rows, slots = (respelled >= 0).nonzero()
    crosses = keys[rows] != keys[respelled[rows, slots]]
    rows, slots = rows[crosses], slots[crosses]
    others = respelled[rows, slots].astype(np.intp)
    agrees = agreement.scores(rows, others) > 0
    respelled[rows[~agrees], slots[~agrees]] = -1
    if not agrees.any():
        return keys
    from scipy.sparse import coo_array, csgraph  # slow to import

    distinct, sets = np.unique(keys, return_inverse=True)
    links = sets[rows[agrees]], sets[others[agrees]]
    graph = coo_array((np.ones(len(links[0])), links), shape=(len(distinct), len(distinct)))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1][sets], np.int64)


def _highest(cosines: Floats) -> tuple[Floats, Rows]:
    """Each row's `_CANDIDATES` highest, in falling order, and their columns."""
    columns = np.argsort(-cosines)[:, :_CANDIDATES]
    return np.take_along_axis(cosines, columns, 1), columns

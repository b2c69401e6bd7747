"""The native engine's inverted file, in which deduplication seeks a row's neighbours.

It scans integer codes, several times as quickly as `ApproximateNeighbours` does. It can be neither
saved nor made smaller, so an index does not use it.
"""

import numpy as np

from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.extension import extension
from stsnn.search.neighbours import centroids_of, in_batches

_LEAST_BATCH = 128


class InvertedFile:
    """Its methods work as those of `ApproximateNeighbours` do, but for the cut that it makes.

    Beyond a query's `sure` nearest vectors, it gives only those with over the `least` cosine.
    """

    def __init__(self, sample: Floats, size: int, threads: int, sure: int, least: float) -> None:
        centroids = centroids_of(sample, size)
        self._file, self._cut = extension().InvertedFile(centroids), (sure, least)
        self.lists, self._threads = len(centroids), threads

    def add(self, vectors: Floats, rows: Rows, homes: Rows | None = None) -> None:
        self._file.add(vectors, rows, self.search(vectors, 1, 1, 0)[2] if homes is None else homes)

    def search(
        self, queries: Floats, count: int, probes: int, most_scanned: int
    ) -> tuple[Floats, Rows, Rows]:
        cosines = np.empty((len(queries), count), np.float32)
        rows = np.empty(cosines.shape, np.int64)
        lists = np.empty((len(queries), min(probes, self.lists)), np.int64)

        def fill(batch: slice) -> None:
            results = cosines[batch], rows[batch], lists[batch]
            self._file.search(queries[batch], most_scanned, *self._cut, *results)

        # The queries of one batch share each list's trip from memory.
        batch_size = max(_LEAST_BATCH, -(-len(queries) // self._threads))
        in_batches(fill, len(queries), self._threads, batch_size)
        return cosines, rows, lists[:, 0].copy()

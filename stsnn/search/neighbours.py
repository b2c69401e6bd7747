"""Nearest neighbours among unit vectors: exact, or in a FAISS inverted file of 8-bit codes."""

import io
import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.extension import extension
from stsnn.search.faiss_library import single_threaded_faiss
from stsnn.search.growing import Growing
from stsnn.search.lock import NO_FORK

_SAMPLE_PER_LIST = 24
_ITERATIONS = 6  # of k-means
_HEADROOM = 0.25  # codes reach past each end of the sample's range by this share of it
_BATCH = 128  # vectors in one call. BLAS rounds by shape, so this must not follow the threads.
_FAR = 4.0  # each coordinate of the last list's centroid. That list holds the zero vectors.
_MOST_GAPS = 64  # removed vectors that an exact search steps over, before the rest are copied
_CODE_BLOCK = 64  # the native scan reads whole blocks of so many dimensions


class ApproximateNeighbours:
    """Any number of threads may call `nearest` at once, while none adds or removes.

    Lists and codes fit the sample, so train anew for vectors that are unlike it, or far more.
    Distances are Euclidean, from each list's centroid: unlike dot products of codes, they tell
    apart vectors that are nearly equal. A zero vector neither has neighbours nor is one.
    """

    def __init__(self, index: Any, threads: int, viewed: NDArray[np.uint8] | None = None) -> None:
        """`viewed` is the memory that the index reads in place, where it has none of its own."""
        self._index, self._viewed, self.threads = index, viewed, threads
        self.lists: int = index.nlist - 1

    @staticmethod
    def sample_size(size: int) -> int:
        return min(size, _SAMPLE_PER_LIST * _list_count(size))

    @classmethod
    def trained(cls, sample: Floats, size: int, threads: int) -> "ApproximateNeighbours":
        """Empty, and ready for about `size` vectors like those of `sample`."""
        means = centroids_of(sample, size)
        (lists, width), sample = means.shape, _distinct(sample)
        with single_threaded_faiss() as faiss:
            centroids = faiss.IndexFlatL2(width)
            centroids.add(np.vstack([means, np.full(width, _FAR, np.float32)]))
            index = faiss.IndexIVFScalarQuantizer(
                centroids, width, lists + 1, faiss.ScalarQuantizer.QT_8bit_uniform
            )
            index.sq.rangestat_arg = _HEADROOM
            index.train(sample)
        return cls(index, threads)

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], threads: int
    ) -> "ApproximateNeighbours":
        """Searches the arrays in place, and copies them at the first change."""
        viewed = np.ascontiguousarray(arrays["faiss"])
        with single_threaded_faiss() as faiss:
            reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(viewed), len(viewed))
            return cls(faiss.read_index(reader), threads, viewed)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """In FAISS's own format, the only one whose lists it can read without a copy."""
        if self._viewed is not None:
            return {"faiss": self._viewed}
        written = io.BytesIO()
        with single_threaded_faiss() as faiss:
            faiss.write_index(self._index, faiss.PyCallbackIOWriter(written.write))
        return {"faiss": np.frombuffer(written.getbuffer(), np.uint8)}

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def add(self, vectors: Floats, rows: Rows, homes: Rows | None = None) -> None:
        """`homes` saves finding each vector's list, where `search` has given them."""
        vectors, ids = np.ascontiguousarray(vectors, np.float32), np.array(rows, np.int64)
        closest = np.empty(len(vectors), np.int64)

        def assign(_: Any, batch: slice) -> None:
            closest[batch] = self._index.quantizer.search(vectors[batch], 1)[1][:, 0]

        if homes is None:
            _each_batch(assign, len(vectors), self.threads)
        else:
            closest[:] = homes
        closest[~vectors.any(axis=1)] = self.lists
        index = self._owned()
        with single_threaded_faiss() as faiss, NO_FORK:
            index.add_core(len(vectors), *map(faiss.swig_ptr, (vectors, ids, closest)))

    def keep(self, is_kept: NDArray[np.bool_]) -> None:
        """Removes all other rows, including those past the end of `is_kept`."""
        index = self._owned()
        with single_threaded_faiss() as faiss, NO_FORK:
            index.remove_ids(faiss.IDSelectorNot(_selector(faiss, is_kept)))

    def nearest(
        self, queries: Floats, count: int, probes: int, among: NDArray[np.bool_] | None = None
    ) -> tuple[Floats, Rows]:
        """(queries, count) each: cosines, highest first, and rows. Both are padded with -1.

        Each query searches the `probes` closest of the `lists`, as if after `keep(among)`.
        """
        return self.search(queries, count, probes, among=among)[:2]

    def search(
        self,
        queries: Floats,
        count: int,
        probes: int,
        most_scanned: int = 0,
        among: NDArray[np.bool_] | None = None,
    ) -> tuple[Floats, Rows, Rows]:
        """As `nearest`, and each query's closest list. `most_scanned` vectors of 0 is no limit."""
        queries, probes = np.ascontiguousarray(queries, np.float32), min(probes, self.lists)
        distances = np.empty((len(queries), count), np.float32)
        rows, homes = np.empty(distances.shape, np.int64), np.empty(len(queries), np.intp)

        def fill(faiss: Any, batch: slice) -> None:
            reaches, lists = self._index.quantizer.search(queries[batch], probes)
            homes[batch] = lists[:, 0]
            arrays = queries[batch], lists, reaches, distances[batch], rows[batch]
            asked, *others = map(faiss.swig_ptr, arrays)
            selector = None if among is None else _selector(faiss, among)
            settings = faiss.SearchParametersIVF(
                nprobe=probes, max_codes=most_scanned, sel=selector
            )
            # The Python wrapper of this call takes no settings.
            self._index.search_preassigned_c(len(lists), asked, count, *others, False, settings)

        _each_batch(fill, len(queries), self.threads)
        rows[~queries.any(axis=1)] = -1
        return np.where(rows < 0, -1, 1 - distances / 2), rows, homes

    def _owned(self) -> Any:
        if self._viewed is not None:  # FAISS aborts the process at a change to a view
            with single_threaded_faiss() as faiss:
                self._index, self._viewed = faiss.deserialize_index(self._viewed), None
        return self._index


class ExactNeighbours:
    """For up to some tens of thousands of vectors. Changing a shallow copy leaves the original."""

    def __init__(self, threads: int) -> None:
        self._vectors = Growing(np.empty((0, 0), np.float32))
        self._rows, self.threads = Growing(np.empty(0, np.int64)), threads
        self._gaps = 0  # removed vectors that are still held, with a row of -1
        self._codes: tuple[Growing, Growing] | None = None  # and their scales, once they are needed

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], threads: int) -> "ExactNeighbours":
        made = cls(threads)
        made._vectors, made._rows = Growing(arrays["vectors"]), Growing(arrays["vector_rows"])
        return made

    def arrays(self) -> dict[str, NDArray[Any]]:
        kept = self._rows.values >= 0 if self._gaps else slice(None)
        return {"vectors": self._vectors.values[kept], "vector_rows": self._rows.values[kept]}

    def add(self, vectors: Floats, rows: Rows) -> None:
        self._vectors, self._rows = self._vectors.appended(vectors), self._rows.appended(rows)
        if self._codes is not None and len(vectors):
            codes, scales = _as_codes(vectors)
            self._codes = self._codes[0].appended(codes), self._codes[1].appended(scales)

    def remove(self, rows: Rows) -> None:
        self._rows = self._rows.with_value(np.isin(self._rows.values, rows), -1)
        self._gaps = int((self._rows.values < 0).sum())
        if self._gaps > _MOST_GAPS:
            if self._codes is not None:
                codes, scales = (own.values[self._rows.values >= 0] for own in self._codes)
                self._codes = Growing(codes), Growing(scales)
            self._vectors, self._rows = map(Growing, self.arrays().values())
            self._gaps = 0

    def coded(self) -> tuple[Floats, Rows, NDArray[np.uint8], Floats, float]:
        """The native engine's `CodedVectors`."""
        if self._codes is None:
            codes, scales = _as_codes(self._vectors.values)
            self._codes = Growing(codes), Growing(scales)
        codes, scales = (own.values for own in self._codes)
        return self._vectors.values, self._rows.values, codes, scales, float(scales.max(initial=0))

    def nearest(self, queries: Floats, count: int) -> tuple[Floats, Rows]:
        """(queries, count) each: cosines, highest first, and rows. Both are padded with -1."""
        if not extension():
            return self._nearest_by_faiss(queries, count)
        coded, cosines = self.coded(), np.empty((len(queries), count), np.float32)
        rows = np.empty(cosines.shape, np.intp)

        def search(batch: slice) -> None:
            extension().nearest(coded, queries[batch], cosines[batch], rows[batch], None)

        in_batches(search, len(queries), self.threads)
        return cosines, rows

    def _nearest_by_faiss(self, queries: Floats, count: int) -> tuple[Floats, Rows]:
        wanted = count + self._gaps
        cosines = np.empty((len(queries), wanted), np.float32)
        places = np.empty((len(queries), wanted), np.intp)

        def search(faiss: Any, batch: slice) -> None:
            held = self._vectors.values
            found = faiss.knn(queries[batch], held, wanted, faiss.METRIC_INNER_PRODUCT)
            cosines[batch], places[batch] = found

        _each_batch(search, len(queries), self.threads)
        is_found, rows = places >= 0, np.full(places.shape, -1)
        rows[is_found] = self._rows.values[places[is_found]]
        if self._gaps:
            first = (rows < 0).argsort(axis=1, kind="stable")[:, :count]
            cosines = np.take_along_axis(cosines, first, 1)
            rows = np.take_along_axis(rows, first, 1)
        return np.where(rows < 0, -1, cosines), rows


def cosines_with_earlier(vectors: Floats, threads: int) -> Floats:
    """(vectors, vectors): each unit vector's cosine with those before it; the rest is -inf."""
    cosines = np.full((len(vectors), len(vectors)), -np.inf, np.float32)

    def fill(faiss: Any, batch: slice) -> None:
        # Dot products are the one measure for which `pairwise_distances` does not use BLAS.
        found = 1 - faiss.pairwise_distances(vectors[batch], vectors[: batch.stop]) / 2
        is_earlier = np.tri(len(found), found.shape[1], batch.start - 1, bool)
        np.copyto(cosines[batch, : batch.stop], found, where=is_earlier)

    _each_batch(fill, len(vectors), threads)
    return cosines


def centroids_of(sample: Floats, size: int) -> Floats:
    """(lists, dimensions), by k-means, for about `size` vectors like those of `sample`."""
    sample = _distinct(sample)
    lists = min(_list_count(size), (len(sample) + 1) // 2)
    with single_threaded_faiss() as faiss:
        means = faiss.Kmeans(sample.shape[1], lists, niter=_ITERATIONS, min_points_per_centroid=1)
        means.train(sample)
    return np.asarray(means.centroids)


def _distinct(sample: Floats) -> Floats:
    """Copies would give many equal centroids, of which a query might probe only empty ones."""
    places = {hash(vector.tobytes()): at for at, vector in enumerate(sample) if vector.any()}
    return sample[list(places.values())] if places else np.eye(sample.shape[1], dtype=np.float32)


def _as_codes(vectors: Floats) -> tuple[NDArray[np.uint8], Floats]:
    width = -(-vectors.shape[1] // _CODE_BLOCK) * _CODE_BLOCK
    codes, scales = np.empty((len(vectors), width), np.uint8), np.empty(len(vectors), np.float32)
    extension().code_vectors(vectors, codes, scales)
    return codes, scales


def _each_batch(work: Callable[[Any, slice], None], total: int, threads: int) -> None:
    """`work` gets the FAISS module too."""

    def run(batch: slice) -> None:
        with single_threaded_faiss() as faiss:
            work(faiss, batch)

    in_batches(run, total, threads)


def in_batches(work: Callable[[slice], None], total: int, threads: int, size: int = _BATCH) -> None:
    batches = [slice(start, start + size) for start in range(0, total, size)]
    if min(threads, len(batches)) <= 1:
        list(map(work, batches))
    else:
        with ThreadPoolExecutor(threads, "stsnn") as pool:
            list(pool.map(work, batches))


def _selector(faiss: Any, is_chosen: NDArray[np.bool_]) -> Any:
    return faiss.IDSelectorBitmap(np.packbits(is_chosen, bitorder="little"))


def _list_count(size: int) -> int:
    return max(1, 2 * math.isqrt(size))

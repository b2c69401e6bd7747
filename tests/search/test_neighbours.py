import os
import sys
import types

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stsnn.runtime.extension import extension
from stsnn.search import faiss_library
from stsnn.search.inverted_file import InvertedFile
from stsnn.search.neighbours import ApproximateNeighbours, ExactNeighbours
from tests.engines import require


def unit_vectors(count, spread=100.0):
    vectors = 1 + spread * np.random.default_rng(0).standard_normal((count, 32), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def filled(vectors, threads=1):
    sample = vectors[: ApproximateNeighbours.sample_size(len(vectors))]
    neighbours = ApproximateNeighbours.trained(sample, len(vectors), threads)
    neighbours.add(vectors, np.arange(len(vectors)))
    return neighbours


@pytest.mark.parametrize("spread", [100.0, 0.005])
def test_each_vector_finds_itself_even_among_nearly_equal_ones(spread):
    vectors = unit_vectors(3000, spread)
    cosines, rows = filled(vectors).nearest(vectors, 3, probes=4)
    assert_array_equal(rows[:, 0], np.arange(3000))
    assert cosines.dtype == np.float32
    assert_allclose(cosines, np.einsum("qd,qkd->qk", vectors, vectors[rows]), atol=0.02)


def test_threads_change_no_result_and_the_callers_limit_stays():
    faiss = faiss_library.import_faiss()
    vectors, limit = unit_vectors(2000), faiss.omp_get_max_threads()
    one, three = (filled(vectors, threads).nearest(vectors, 5, 3) for threads in (1, 3))
    assert_array_equal(one, three)
    assert faiss.omp_get_max_threads() == limit


@pytest.mark.parametrize("others", [0, 1, 50])
def test_a_zero_vector_neither_has_neighbours_nor_is_one(others):
    vectors = np.vstack([unit_vectors(1).repeat(others, 0), np.zeros((3, 32), np.float32)])
    neighbours = filled(vectors)
    cosines, rows = neighbours.nearest(np.vstack([unit_vectors(1), vectors[-1]]), 60, probes=999)
    assert len(neighbours) == others + 3
    assert sorted(rows[0]) == [-1] * (60 - others) + list(range(others))
    assert_allclose(cosines[0], np.where(rows[0] < 0, -1, 1), atol=1e-3)
    assert (rows[1] == -1).all()


def test_mapped_arrays_are_searched_and_never_changed(tmp_path):
    vectors = unit_vectors(500)
    first = filled(vectors)
    np.save(tmp_path / "faiss.npy", first.arrays()["faiss"])
    mapped = {"faiss": np.load(tmp_path / "faiss.npy", mmap_mode="r")}
    second = ApproximateNeighbours.from_arrays(mapped, 1)
    assert_array_equal(second.nearest(vectors, 2, 2), first.nearest(vectors, 2, 2))
    second.keep(np.arange(500) >= 10)
    second.add(vectors[:1], np.array([700]))
    assert len(second) == 491
    assert second.nearest(vectors[:1], 1, 1)[1] == 700
    assert len(ApproximateNeighbours.from_arrays(mapped, 1)) == 500


def test_rows_that_are_stepped_over_are_as_good_as_removed():
    vectors, is_kept = unit_vectors(500), np.arange(403) % 3 > 0
    neighbours = filled(vectors)
    stepping = neighbours.nearest(vectors, 5, 3, among=is_kept)
    neighbours.keep(is_kept)
    assert len(neighbours) == is_kept.sum()
    assert_array_equal(stepping, neighbours.nearest(vectors, 5, 3))


@pytest.mark.parametrize("gone", [3, 100, 198])
def test_exact_neighbours_forget_removed_rows(gone):
    vectors, changed, fresh = unit_vectors(200), ExactNeighbours(1), ExactNeighbours(1)
    changed.add(vectors, np.arange(200))
    changed.nearest(vectors, 1)  # so that it has codes to keep in step
    changed.remove(np.arange(gone))
    fresh.add(vectors[gone:], np.arange(gone, 200))
    assert_allclose(changed.nearest(vectors, 5), fresh.nearest(vectors, 5), atol=1e-5)
    assert_array_equal(changed.arrays()["vectors"], vectors[gone:])


@pytest.mark.parametrize("kernels", ["portable", "avx2", "avx512"])
@pytest.mark.parametrize(("dimensions", "spread"), [(5, 100), (70, 0.01), (256, 1), (256, 100)])
def test_a_scan_of_codes_finds_the_exact_neighbours(kernels, dimensions, spread):
    require("native")
    if not extension().has_kernels(kernels):
        pytest.skip("this processor lacks them")
    drawn = 1 + spread * np.random.default_rng(0).standard_normal((1050, dimensions), np.float32)
    drawn /= np.linalg.norm(drawn, axis=1, keepdims=True)
    queries, vectors, held = 0.4 * drawn[:45], drawn[45:], ExactNeighbours(1)
    held.add(vectors[:500], np.arange(500))
    held.coded()
    held.add(vectors[500:], np.arange(500, len(vectors)))
    products, rows = np.empty((45, 20), np.float32), np.empty((45, 20), np.int64)
    extension().nearest(held.coded(), queries, products, rows, kernels)
    exact = queries @ vectors.T
    assert_allclose(products, -np.sort(-exact)[:, :20], atol=1e-6)
    assert_allclose(products, np.take_along_axis(exact, rows, 1), atol=1e-6)
    assert_allclose(products, held._nearest_by_faiss(queries, 20)[0], atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("dimensions", "spread"), [(5, 100), (70, 0.02), (256, 1)])
def test_the_native_inverted_file_finds_the_neighbours_in_its_lists(seed, dimensions, spread):
    require("native")
    drawn = 1 + spread * np.random.default_rng(seed).standard_normal((1500, dimensions), np.float32)
    drawn /= np.linalg.norm(drawn, axis=1, keepdims=True)
    drawn[[0, -1]] = 0
    queries, vectors = drawn[:300], drawn[300:]
    exact = np.where(vectors.any(axis=1), queries[1:] @ vectors.T, -9)
    best = -np.sort(-exact)[:, :6]
    least, error = np.median(best), 0.02 * (1 - np.median(exact)) + 2e-6
    held = InvertedFile(vectors[::20], 64, 2, 2, least)
    held.add(vectors[:500], np.arange(500))
    held.add(vectors[500:], np.arange(500, 1200), held.search(vectors[500:], 1, 1, 0)[2])

    cosines, rows, _ = held.search(queries, 6, held.lists, 1200)
    assert (rows[0] == -1).all()
    cosines, rows, is_found = cosines[1:], rows[1:], rows[1:] >= 0
    assert is_found[:, :2].all()
    assert is_found[best > least + error].all()
    assert (cosines[:, 2:][is_found[:, 2:]] > least).all()
    assert_allclose(cosines[is_found], best[is_found], atol=error)
    assert_allclose(cosines[is_found], np.take_along_axis(exact, rows, 1)[is_found], atol=error)
    assert_array_equal(held.search(vectors[:-1], 1, 1, 1200)[1][:, 0], np.arange(1199))
    together = held.search(queries, 6, 3, 100)
    assert_array_equal(held.search(queries[7:8], 6, 3, 100)[1], together[1][7:8])
    assert (held.search(queries, 6, 3, 1)[1][:, 1:] == -1).all()


def test_on_macos_pytorchs_openmp_is_loaded_and_a_second_is_allowed(tmp_path, monkeypatch):
    library, loaded = tmp_path / "lib/libomp.dylib", []
    library.parent.mkdir()
    library.touch()
    spec = types.SimpleNamespace(origin=str(tmp_path / "__init__.py"))
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(__spec__=spec))
    monkeypatch.setitem(sys.modules, "faiss", types.SimpleNamespace())
    monkeypatch.setattr(faiss_library, "sys", types.SimpleNamespace(platform="darwin"))
    monkeypatch.setattr("ctypes.CDLL", lambda path, _: loaded.append(path))
    monkeypatch.delenv("KMP_DUPLICATE_LIB_OK", raising=False)
    faiss_library.import_faiss.__wrapped__()
    assert (loaded, os.environ["KMP_DUPLICATE_LIB_OK"]) == ([str(library)], "True")

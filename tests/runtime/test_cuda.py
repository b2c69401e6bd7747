"""What only a real GPU can show. Each job's own tests hold its results equal to the CPU's."""

import warnings

import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import stsnn
from tests.helpers import EDGE_PAIRS, needs_cuda
from tests.spelled import phrase_pairs, spelled_pairs

pytestmark = needs_cuda

PAIRS = [*EDGE_PAIRS, *phrase_pairs(), *spelled_pairs(2000), *spelled_pairs(5, 1, max_phrases=150)]


@pytest.fixture(scope="module")
def on_gpu():
    return stsnn.load(device="cuda")


@pytest.mark.parametrize("name", ["default", "klue", "deeppurple"])
def test_tf32_changes_nothing(name):
    scorer, before = stsnn.load(name, "cuda"), torch.get_float32_matmul_precision()
    expected = scorer.predict(PAIRS), scorer.equivalence(PAIRS)
    torch.set_float32_matmul_precision("high")
    try:
        assert_allclose((scorer.predict(PAIRS), scorer.equivalence(PAIRS)), expected, atol=1e-4)
    finally:
        torch.set_float32_matmul_precision(before)


def test_every_run_gives_the_same_bits(on_gpu):
    assert_array_equal(on_gpu.features(PAIRS), on_gpu.features(PAIRS))
    assert_array_equal(on_gpu.equivalence(PAIRS), on_gpu.equivalence(PAIRS))


def test_chunks_that_overlap_keep_their_rows_on_any_stream(on_gpu, default, monkeypatch):
    monkeypatch.setattr("stsnn.runtime.chunks.GPU_CHUNK_BYTES", 2000)
    texts = [left for left, _ in PAIRS[-500:]]
    with torch.cuda.stream(torch.cuda.Stream()):
        scores, matrix = on_gpu.predict(PAIRS), on_gpu.similarity_matrix(texts[:9], texts)
    assert_allclose(scores, default.predict(PAIRS), atol=1e-3)
    assert_allclose(matrix, default.similarity_matrix(texts[:9], texts), atol=1e-3)


def test_torch_itself_sees_no_wait_for_a_further_batch(on_gpu):
    def waits(batch_size):
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                on_gpu.predict(spelled_pairs(100), batch_size)
            finally:
                torch.cuda.set_sync_debug_mode("default")
        return sum("called a synchronizing" in str(warning.message) for warning in seen)

    assert 0 < waits(None) == waits(20)


def test_match_finds_the_cpus_rows(on_gpu, default):
    left = ["When does the store open?", "Sony KX-TG6700B phone", "", "I forgot my password"]
    right = ["How do I reset my password?", "When does the shop open?", "kxtg6700b cordless phone"]
    for one_to_one in (False, True):
        found, expected = (
            [[hit["id"] for hit in hits] for hits in each.match(left, right, one_to_one=one_to_one)]
            for each in (on_gpu, default)
        )
        assert found == expected == [[1], [2], [], [0]]

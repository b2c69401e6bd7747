import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import stsnn
from tests.helpers import random_pairs

PAIRS = random_pairs(50)
LEFT, RIGHT = map(list, zip(*PAIRS, strict=True))
JOBS = {
    "predict": lambda scorer: scorer.predict(PAIRS),
    "matrix": lambda scorer: scorer.similarity_matrix(LEFT[:4], RIGHT),
    "deduplicate": lambda scorer: scorer.deduplicate(LEFT[:12] + RIGHT[:12], 3).kept,
}


@pytest.fixture
def scorer():
    return stsnn.load(device="cpu", engine="tensor")


def new_threads_count():
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(torch.get_num_threads).result()


def test_chunks_side_by_side_give_the_serial_results_and_leave_the_thread_counts(
    scorer, monkeypatch
):
    pairs = [*random_pairs(300), ("dog runs " * 300, "a man " * 400), *random_pairs(300, seed=1)]
    serial, before, seen = scorer.predict(pairs), torch.get_num_threads(), set()
    analyse = scorer.module.analyse

    def watched(text):
        seen.add((threading.current_thread().name[:5], torch.get_num_threads()))
        return analyse(text)

    monkeypatch.setattr(scorer.module, "analyse", watched)
    monkeypatch.setattr("stsnn.runtime.chunks.CPU_CHUNK_BYTES", 5000)
    torch.set_num_threads(2)
    try:
        with ThreadPoolExecutor(1) as pool:  # so that the default differs from the caller's count
            pool.submit(torch.set_num_threads, 3).result()
        assert_allclose(scorer.predict(pairs), serial, atol=1e-5)
        assert (torch.get_num_threads(), new_threads_count()) == (2, 3)
    finally:
        torch.set_num_threads(before)
    assert seen == {("stsnn", 1), ("MainT", 2)}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("step", "size"),
    [
        ("analyse", lambda text: len(text.is_blank)),
        ("compare_texts", lambda _, left, *a: len(left)),
    ],
)
def test_running_out_of_memory_halves_the_chunk(scorer, monkeypatch, job, step, size):
    expected, run = JOBS[job](scorer), getattr(scorer.module, step)

    def run_if_few(*inputs):
        if size(*inputs) > room:
            raise torch.OutOfMemoryError
        return run(*inputs)

    monkeypatch.setattr(scorer.module, step, run_if_few)
    room = 14
    assert_allclose(JOBS[job](scorer), expected, atol=1e-5)
    room = 0
    with pytest.raises(stsnn.DeviceError, match="row 0: cpu has too little free memory"):
        JOBS[job](scorer)


@pytest.mark.parametrize("texts", [[], ["A man sings."]])
def test_running_out_of_memory_on_an_empty_chunk_is_a_device_error(scorer, monkeypatch, texts):
    monkeypatch.setattr(scorer.module, "analyse", mock.Mock(side_effect=torch.OutOfMemoryError))
    with pytest.raises(stsnn.DeviceError, match=r"^cpu has too little free memory"):
        scorer.encode(texts)


def test_fitting_recovers_from_running_out_of_memory(scorer, monkeypatch):
    labels = np.linspace(0, 5, len(PAIRS))
    expected, analyse = scorer.fit(PAIRS, labels).predict(PAIRS), type(scorer.module).analyse

    def analyse_if_few(model, text):
        if len(text.is_blank) > 30:
            raise torch.OutOfMemoryError
        return analyse(model, text)

    monkeypatch.setattr(type(scorer.module), "analyse", analyse_if_few)
    assert_allclose(scorer.fit(PAIRS, labels).predict(PAIRS), expected, atol=1e-3)


def test_the_runner_search_and_files_import_no_torch():
    modules = "runtime.runner", "search.rank", "search.deduplicate", "jobs.score", "jobs.dedupe"
    code = "".join(f"import stsnn.{name}; " for name in modules) + "exit('torch' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", f"import sys; {code}"], check=False).returncode == 0
    )

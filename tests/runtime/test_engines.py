"""Choosing an engine, and what a scorer on the native one owes to the program round it."""

import copy
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pyarrow as pa
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import stsnn
from stsnn.runtime import engines
from stsnn.runtime.native_engine import NativeEngine
from stsnn.runtime.pairs import as_pairs
from stsnn.storage.manifest import SHIPPED
from tests.engines import both_engines, cut_chunks
from tests.helpers import random_pairs

PAIRS = random_pairs(200)
PAIR = ("A man sings.", "A guy is dancing.")


@pytest.fixture
def own(native):
    """A native scorer that a test may change."""
    return stsnn.load(device="cpu", engine="native")


@pytest.fixture
def two_threads(monkeypatch):
    monkeypatch.setattr(NativeEngine, "threads", lambda _: 2)
    cut_chunks(monkeypatch, 1000)


@pytest.fixture
def no_extension(monkeypatch):
    for module in ("engines", "pairs"):
        monkeypatch.setattr(f"stsnn.runtime.{module}.extension", lambda: None)
    engines._say_once.cache_clear()


def test_auto_is_native_only_for_defaults_kind(native):
    assert stsnn.load(device="cpu").engine == "native"
    assert stsnn.load("klue", "cpu").engine == "tensor"
    assert stsnn.load(engine="tensor").engine == "tensor"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"engine": "fast"}, stsnn.InputError, "auto, native or tensor, not 'fast'"),
        ({"engine": "native", "device": "cuda"}, stsnn.DeviceError, "CPU, not on 'cuda'"),
        ({"engine": "native", "model": "klue"}, stsnn.ConfigError, "cannot run this model"),
    ],
)
def test_an_engine_that_cannot_run_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        stsnn.load(**arguments)


def test_without_the_extension_auto_says_so_once_and_native_is_refused(no_extension, caplog):
    assert stsnn.load(engine="tensor").engine == stsnn.load("klue").engine == "tensor"
    assert caplog.messages == []
    assert [stsnn.load(device="cpu").engine for _ in range(2)] == ["tensor"] * 2
    assert ["without its native engine" in message for message in caplog.messages] == [True]
    with pytest.raises(stsnn.DependencyError, match="GCC or Clang"):
        stsnn.load(engine="native")


WITHOUT_TORCH = """
import sys, stsnn, stsnn.cli
scorer = stsnn.load(device=sys.argv[1])
texts = [f"Text {word} {n}" for n in range(200) for word in ("one", "number")]
pairs = list(zip(texts, texts[1:]))
scorer.score(*pairs[0]), scorer.predict(pairs), scorer.equivalence(pairs), scorer.features(pairs)
scorer.similarity_matrix(texts[:3], texts), scorer.rank("a", texts * 30), scorer.deduplicate(texts)
scorer.match(texts[::2], texts[1::2], one_to_one=True)
match = "match in.tsv -o c.xlsx --columns 1 2"
for command in ("score -o a.parquet --equivalence", "dedupe -o b.tsv --column 1", match, "score"):
    options = ["in.tsv", "--no-header", "--device", sys.argv[1]]
    stsnn.cli.app([*command.split(), *options], standalone_mode=False)
stsnn.cli.app(["export", "--format", "native", "-o", "model"], standalone_mode=False)
sys.exit("torch" in sys.modules)
"""


def test_scoring_and_searching_import_no_torch(native, tmp_path):
    (tmp_path / "in.tsv").write_text("\t".join(PAIR))
    device = "cpu" if shutil.which("nvidia-smi") or shutil.which("rocm-smi") else "auto"
    command = [sys.executable, "-c", WITHOUT_TORCH, device]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) == pytest.approx(native.score(*PAIR), abs=1e-4)


def test_a_change_to_the_module_counts_from_then_on(own):
    before = own.score(*PAIR)
    head = own.module.head
    assert (own.engine, own.score(*PAIR)) == ("tensor", pytest.approx(before, abs=1e-4))
    head.bias.data -= 1
    for scorer in (own, copy.deepcopy(own)):
        assert scorer.engine == "tensor"
        assert scorer.predict([PAIR])[0] == pytest.approx(before - 1, abs=1e-4)


def test_a_scorer_outlives_its_folder(native, tmp_path):
    scorer = stsnn.load(shutil.copytree(SHIPPED / "default", tmp_path / "gone"), "cpu")
    shutil.rmtree(tmp_path / "gone")
    expected = native.predict(PAIRS)
    assert scorer.explain(*PAIR).score == pytest.approx(native.score(*PAIR), abs=1e-4)
    assert scorer.fit(PAIRS, expected / 2).predict(PAIRS).mean() < expected.mean()
    scorer.save(tmp_path / "saved")
    for each in (scorer, stsnn.load(tmp_path / "saved", "cpu")):
        assert each.engine == "native"
        assert_array_equal(each.predict(PAIRS), expected)


def test_saving_over_a_folder_leaves_its_open_scorers_alone(native, tmp_path):
    scorer = stsnn.load(shutil.copytree(SHIPPED / "default", tmp_path / "model"), "cpu")
    scorer.fit(PAIRS, np.linspace(0, 5, len(PAIRS))).save(tmp_path / "model")
    assert_array_equal(scorer.predict(PAIRS), native.predict(PAIRS))


@both_engines
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_copy_keeps_its_engine_and_scores(default, duplicate):
    other = duplicate(default)
    assert other.engine == default.engine
    assert_array_equal(other.predict(PAIRS), default.predict(PAIRS))


def test_a_pickle_opens_where_there_is_no_extension(native, request):
    pickled, expected = pickle.dumps(stsnn.load(device="cpu")), native.predict(PAIRS)
    request.getfixturevalue("no_extension")
    scorer = pickle.loads(pickled)
    assert scorer.engine == "tensor"
    assert_allclose(scorer.predict(PAIRS), expected, atol=1e-4)


def unchecked(content, offsets, kind):
    """Arrow looks only at the outer offsets as it makes an array, so those are set afterwards."""
    places = np.zeros(len(offsets), np.int32 if kind == pa.string() else np.int64)
    buffers = [None, pa.py_buffer(places), pa.py_buffer(content)]
    column = pa.Array.from_buffers(kind, len(offsets) - 1, buffers)
    table = pa.table([pa.array(["a"] * len(column)), column], ["a", "b"])
    places[:] = offsets
    return table


@both_engines
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()], ids=str)
@pytest.mark.parametrize(
    ("content", "offsets", "row"),
    [
        (b"ok\xffok", [0, 2, 3, 5], 1),
        (b"ok\xc3\xa9", [0, 2, 3, 4], 1),
        (b"okok\xed\xa0\x80", [0, 2, 4, 7], 2),
        (b"okok\xe6\x9d", [0, 2, 4, 6], 2),
        (b"okokok", [0, 4, 2, 6], 1),
        (b"okokok", [0, 2, 2**30, 6], 1),
        (b"okokok", [0, 2, 4, 7], 2),
        (b"okokok", [0, 2, -5, 6], 1),
        (b"okokok", [-1, 2, 4, 6], 0),
    ],
)
def test_bad_buffers_are_refused_by_row(default, kind, content, offsets, row):
    table = unchecked(content, offsets, kind)
    for call in (
        lambda: default.predict(table),
        lambda: default.equivalence(table, skip_errors=True),
        lambda: default.similarity_matrix(["a"], table["b"]),
        lambda: default.rank("a", table["b"]),
        lambda: default.deduplicate(table["b"]),
    ):
        with pytest.raises(stsnn.RowError, match=f"^row {row}: .* invalid UTF-8 or offsets$"):
            call()


@both_engines
def test_bad_bytes_are_found_in_any_kind_of_column(default):
    column = pa.array([b"ok", b"\xff"]).view(pa.string())
    with pytest.raises(stsnn.RowError, match="row 3: the text has invalid"):
        default.deduplicate(pa.chunked_array([["a", "b"], column]))
    with pytest.raises(stsnn.InputError, match="dictionary column has invalid"):
        default.deduplicate(pa.DictionaryArray.from_arrays([0, 1], column))


def watch_threads(scorer, monkeypatch):
    engine, seen = scorer._runner.engine, set()
    analyse = engine.analyse

    def watched(columns):
        seen.add(threading.get_ident())
        time.sleep(0.01)  # so that every worker gets a chunk
        return analyse(columns)

    monkeypatch.setattr(engine, "analyse", watched)
    cut_chunks(monkeypatch, 1000)
    return seen


@pytest.mark.parametrize("limit", [1, 3])
@pytest.mark.parametrize("source", ["torch", "OMP_NUM_THREADS"])
def test_the_thread_limit_is_kept_and_changes_no_score(native, monkeypatch, source, limit):
    expected, seen = native.predict(PAIRS), watch_threads(native, monkeypatch)
    with monkeypatch.context() as patch:
        if source == "torch":
            patch.setattr(torch, "get_num_threads", lambda: limit)
        else:
            patch.delitem(sys.modules, "torch")
            patch.setenv("OMP_NUM_THREADS", str(limit))
        scores = native.predict(PAIRS)
    assert len(seen) == limit
    assert_array_equal(scores, expected)


def test_other_threads_run_during_each_step(native):
    engine, pairs, rows = native._runner.engine, as_pairs(PAIRS * 100), np.arange(20_000)
    analysis = engine.analyse([pairs.left, pairs.right])
    right, results = rows + len(rows), np.empty((len(rows), 1), np.float32)
    buffers = [(np.frombuffer(b"a dog " * 10**5, np.uint8), np.arange(0, 600_001, 60))] * 8
    for step in (
        lambda: engine.model.analyse(buffers),
        lambda: engine.model.compare(analysis, rows, right, results),
    ):
        worker, interval = threading.Thread(target=step), sys.getswitchinterval()
        sys.setswitchinterval(100)  # this thread goes on only when the worker lets go of the GIL
        try:
            worker.start()
            assert worker.is_alive()
        finally:
            sys.setswitchinterval(interval)
            worker.join()


@pytest.mark.filterwarnings("ignore:.*fork")  # from Python 3.12, in any process with threads
def test_a_forked_child_scores_on_threads_of_its_own(native, two_threads):
    expected = native.predict(PAIRS)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(0 if (native.predict(PAIRS) == expected).all() else 1), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_ctrl_c_stops_a_long_call_and_leaves_the_scorer_usable(native, two_threads, monkeypatch):
    engine, expected, chunks = native._runner.engine, native.predict(PAIRS), []
    analyse, main = engine.analyse, threading.get_ident()

    def interrupted(columns):
        chunks.append(own := object())
        if chunks[0] is own:
            time.sleep(0.05)
            signal.pthread_kill(main, signal.SIGINT)
        time.sleep(0.01)
        return analyse(columns)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(engine, "analyse", interrupted)
    try:
        with pytest.raises(KeyboardInterrupt):
            native.predict(PAIRS * 100)  # over 1,000 chunks
    finally:
        signal.signal(signal.SIGINT, before)
    assert len(chunks) < 300
    assert_array_equal(native.predict(PAIRS), expected)

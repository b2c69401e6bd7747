"""The C library, installed and used by a program of its own. Its other tests are in native/."""

import os
import shutil
import subprocess

import numpy as np
import pytest

import stsnn
from tests.native.pin_file import FOLDER, ROOT, SMALL_MODEL
from tests.spelled import spelled_pairs

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["cmake", "c++"])), reason="needs CMake and a C++ compiler"
)


def cmake(*words):
    done = subprocess.run(["cmake", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Not optimised, as that takes far longer to compile."""
    library, prefix, program = map(tmp_path_factory.mktemp, ["library", "prefix", "program"])
    cmake("-S", ROOT / "native", "-B", library, "-DCMAKE_BUILD_TYPE=None")
    cmake("--build", library, "--target", "stsnn", "-j2")
    cmake("--install", library, "--prefix", prefix)
    shutil.rmtree(library)
    cmake("-S", ROOT / "native/examples", "-B", program, f"-DCMAKE_PREFIX_PATH={prefix}")
    cmake("--build", program)

    def run(model, lines, **environment):
        words = [program / "score_pairs", model]
        return subprocess.run(words, input=lines, capture_output=True, env=os.environ | environment)

    return run


def results(example, model, pairs):
    done = example(model, "\n".join(map("\t".join, pairs)).encode())
    assert (done.returncode, done.stderr) == (0, b"")
    return np.array(done.stdout.split(), float).reshape(-1, 2).T


@pytest.mark.parametrize("model", [SMALL_MODEL, "default"], ids=["small", "default"])
def test_an_export_gives_the_librarys_scores(example, model, tmp_path):
    scorer = stsnn.load(model, device="cpu", engine="tensor")
    scorer.export(tmp_path / "model.stsnn", format="native")
    pairs = [*spelled_pairs(300), ("", "empty"), ("nul\0inside", "nul"), ("site " * 1638, "web")]
    expected = [scorer.predict(pairs), scorer.equivalence(pairs)]
    found = results(example, tmp_path / "model.stsnn", pairs)
    np.testing.assert_allclose(found, expected, atol=1e-4, rtol=0)


def test_version_1_of_the_file_keeps_its_scores(example):
    lines = (FOLDER / "scores.tsv").read_text("utf-8").split("\n")[:-1]
    rows = [line.split("\t") for line in lines]
    found = results(example, FOLDER / "model.stsnn", [row[:2] for row in rows])
    np.testing.assert_allclose(found.T, np.array([r[2:] for r in rows], float), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("model", "line", "environment", "cause"),
    [
        ("model.stsnn", b"a\t\xff", {}, b"line 2: row 0: the second text is not UTF-8"),
        pytest.param("model.stsnn", b"a\t" + b"b" * 20_000, {}, b"over the limit", id="long"),
        ("model.stsnn", b"alone", {}, b"line 2: it has no tab"),
        ("model.stsnn", b"", {"STSNN_KERNELS": "mmx"}, b"STSNN_KERNELS names no set"),
        ("scores.tsv", b"", {}, b"is not from stsnn export --format native"),
    ],
)
def test_the_example_names_the_cause_of_an_error(example, model, line, environment, cause):
    done = example(FOLDER / model, b"a\tb\n" + line, **environment)
    assert done.returncode == 1
    assert cause in done.stderr
    assert done.stderr.count(b"\n") == 1

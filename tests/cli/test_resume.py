import contextlib
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import random_pairs

KILLED_RUN = """
import os, stsnn.cli, stsnn.files.source as source, stsnn.runtime.runner as runner
source.BLOCK_ROWS, predict, allowed = 10, runner.Runner.scores, iter([1, 2])
def predict_until_killed(*arguments):
    return predict(*arguments) if next(allowed, 0) else os.kill(os.getpid(), 9)
runner.Runner.scores = predict_until_killed
stsnn.cli.main()
"""
COMMAND = ["score", "in.tsv", "-o", "out.tsv", "--device", "cpu"]
LINES = [f"a {left}\tthe {right}\n" for left, right in random_pairs(50)]


def test_a_killed_run_leaves_no_output_and_goes_on_only_where_nothing_changed(
    run, monkeypatch, default
):
    monkeypatch.setattr("stsnn.files.source.BLOCK_ROWS", 10)
    Path("in.tsv").write_text("".join(LINES), encoding="utf-8")
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, *COMMAND], check=False)
    assert killed.returncode == (9 if sys.platform == "win32" else -9)
    assert [path.name for path in Path().glob("[!.]*")] == ["in.tsv"]
    journal = Path(".out.tsv.resume").read_bytes()

    changed = [*LINES[:15], "another\ttext\n", *LINES[16:]]
    for lines, kept, flags, resumed in [
        (LINES, journal, [], 20),
        (LINES, journal[:-1], [], 10),
        (changed, journal, [], 10),
        (LINES, journal, ["--model", "klue"], 0),
        (LINES, journal, ["--engine", "tensor"], 20 * (default.engine == "tensor")),
    ]:
        Path("in.tsv").write_text("".join(lines), encoding="utf-8")
        Path(".out.tsv.resume").write_bytes(kept)
        message = run(*COMMAND, *flags).err
        assert message == f"stsnn: rows already scored by a stopped run: {resumed}\n" * bool(
            resumed
        )
        scores = [line.split("\t")[2] for line in Path("out.tsv").read_text("utf-8").splitlines()]
        fresh = run("score", "in.tsv", *flags).out.split()
        assert list(map(float, scores)) == pytest.approx(list(map(float, fresh)), abs=1e-5)
        assert sorted(path.name for path in Path().iterdir()) == ["in.tsv", "out.tsv"]


@contextlib.contextmanager
def files_limited_to(size):
    """Writes fail as they do on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("output", ["out.tsv", "out.parquet", "out.jsonl"])
def test_scores_outlast_a_full_disk_and_a_mistyped_option(run, monkeypatch, output):
    monkeypatch.setattr("stsnn.files.source.BLOCK_ROWS", 10)
    Path("in.tsv").write_text("".join(LINES), encoding="utf-8")
    command, journal = ["score", "in.tsv", "--no-header", "-o", output], Path(f".{output}.resume")
    kept = b""
    for size in (200, 100):  # the journal takes 72 bytes a block
        with files_limited_to(size):
            failed = run(*command)
        assert failed == (1, "", f"stsnn: error: cannot write {output}: File too large\n")
        assert len(journal.read_bytes()) >= 144
        assert kept[:144] in journal.read_bytes()
        kept = journal.read_bytes()
    assert run(*command, "--columns", "x", "y").code == 1
    assert run(*command) == (0, "", "stsnn: rows already scored by a stopped run: 20\n")
    assert sorted(path.name for path in Path().iterdir()) == ["in.tsv", output]

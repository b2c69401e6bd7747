"""What Windows does otherwise, brought about on any system."""

import contextlib
import gzip
import io
import os
import stat
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import stsnn
from stsnn.files.reading import open_source
from stsnn.files.source import ReadOptions

ROWS = "text1\ttext2\n" + "A dog runs.\tA dog ran.\n" * 5000


def test_words_outside_the_code_page_are_printed(run):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")) as stream:
        assert run("explain", "Łódź is big", "Łódź is large").code == 0
    assert "Łódź" in stream.buffer.getvalue().decode()


def test_arguments_are_not_expanded(run, monkeypatch):
    monkeypatch.setenv("PRICE", "twelve")
    assert "PRICE" in run("explain", "It costs $PRICE", "*").out


def parquet():
    pq.write_table(pa.table({"a": ["x"] * 50, "b": ["y"] * 50}), file := io.BytesIO())
    return file.getvalue()


def open_files():
    with os.scandir("/proc/self/fd") as entries:
        return [str(Path(entry).resolve()) for entry in entries]


@pytest.mark.parametrize(
    "content",
    [ROWS.encode(), b'{"a": "x", "b": "y"}\n' * 50, parquet()],
    ids=["tsv", "json", "parquet"],
)
def test_a_temporary_copy_is_closed_and_deleted_under_a_stopped_reader(tmp_path, content):
    (path := tmp_path / "in.gz").write_bytes(gzip.compress(content))
    with open_source(path, ReadOptions(block_rows=2)) as source:
        blocks = source.blocks([0, 1])
        assert len(next(blocks)) == 2
    assert not source.path.parent.exists()
    if sys.platform == "linux":
        assert not [name for name in open_files() if name.startswith(str(source.path))]


def test_a_refused_stream_leaves_no_copy(run, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = run("score", "-", stdin=(ROWS + "one\ttoo\tmany\n" + ROWS).encode())
    assert "line 5002: 3 cells" in result.err
    assert not list(tmp_path.iterdir())


@pytest.fixture
def refusing(run, monkeypatch):
    """An output that cannot be replaced, and a system that deletes no read-only file."""
    Path("in.tsv").write_text(ROWS)
    Path("out.csv").write_text("earlier")
    unlink = Path.unlink

    def deny(*_):
        error = PermissionError(13, "Access is denied")
        error.winerror = 5
        raise error

    def unlink_if_writable(path, **options):
        is_read_only = path.exists() and not path.stat().st_mode & stat.S_IWUSR
        deny() if is_read_only else unlink(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", deny)
        patch.setattr(Path, "unlink", unlink_if_writable)
        yield patch


def test_an_output_that_is_open_elsewhere_is_named_and_the_scores_are_kept(run, refusing):
    result = run("score", "in.tsv", "-o", "out.csv")
    assert result.err.endswith("denied; if another program has it open, close it there\n")
    assert Path("out.csv").read_text() == "earlier"
    refusing.undo()
    assert "stopped run: 5,000" in run("score", "in.tsv", "-o", "out.csv").err


def test_a_read_only_output_leaves_no_partial_file(run, refusing):
    Path("out.csv").chmod(0o444)
    assert run("score", "in.tsv", "-o", "out.csv").code == 1
    assert not list(Path().glob("*.partial"))


def test_what_is_loaded_holds_no_file(default, monkeypatch, tmp_path):
    monkeypatch.setattr("stsnn.storage.mapping.MAPS_FILES", False)
    default.save(tmp_path / "model")
    default.index(["A dog runs.", "It rains."]).save(tmp_path / "index")
    scorer, index = stsnn.load(tmp_path / "model", "cpu"), stsnn.load_index(tmp_path / "index")
    if sys.platform == "linux":
        assert str(tmp_path) not in Path("/proc/self/maps").read_text()
    index.add(["The cat sleeps."])
    scorer.save(tmp_path / "model")
    index.save(tmp_path / "index")
    [[hit]] = stsnn.load_index(tmp_path / "index").search(["A cat is asleep."], top_k=1)
    assert hit["corpus_id"] == 2
    assert hit["score"] == pytest.approx(scorer.score("A cat is asleep.", hit["text"]), abs=1e-3)

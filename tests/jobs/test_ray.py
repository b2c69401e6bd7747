"""A real local cluster, inside a network namespace that has only loopback."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import stsnn
from stsnn.files.parquet import ParquetFile
from stsnn.files.source import ReadOptions
from stsnn.jobs.ray import PartStage, plan_parts, score_folder
from stsnn.jobs.score import ScoreOptions
from stsnn.storage.arrays import read_stored
from stsnn.storage.manifest import find_checkpoint
from tests.helpers import random_pairs

ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
LOOPBACK = {"0100007F", "0000000000000000FFFF00000100007F"}  # as /proc/net/tcp and tcp6 spell it


def test_ray_gives_one_processs_scores_even_if_a_worker_is_killed(default, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], check=False).returncode:
        pytest.skip("needs a network namespace: unshare and ip")
    pairs = random_pairs(1200)
    pairs[700] = (None, "skipped")
    left, right = zip(*pairs, strict=True)
    padding = [b""] * 1200
    padding[300] = bytes(140 << 20)  # Ray's own reader would hand this file over first
    table = pa.table({"id": range(1200), "a": left, "b": right, "padding": padding})
    (tmp_path / "in").mkdir()
    for part in range(4):
        rows, group_rows = table[300 * part : 300 * part + 300], 60 if part == 2 else None
        pq.write_table(rows, tmp_path / f"in/{part}.parquet", group_rows)
    pq.write_table(table[:0], tmp_path / "in/4.parquet")
    pq.ParquetWriter(tmp_path / "in/5.parquet", table.schema).close()  # not even a row group

    command = [*ISOLATED, sys.executable, Path(__file__).with_name("ray_job.py"), tmp_path]
    job = subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)
    assert job.returncode == 0, job.stderr
    expected = default.predict(pairs, skip_errors=True)
    assert np.isnan(expected).sum() == 1

    written = pq.read_table(tmp_path / "out")
    assert written["id"].to_pylist() == list(range(1200))
    assert written.column_names[-2:] == ["similarity", "equivalence"]
    assert written.drop_columns(["similarity", "equivalence"]).equals(table)
    equivalence = default.equivalence(pairs, skip_errors=True)
    assert_allclose(written["equivalence"].to_numpy(), equivalence, atol=1e-4)
    assert not list(tmp_path.glob(".*"))
    assert_allclose(written["similarity"].to_numpy(), expected, atol=1e-4)
    assert "rows left without a score: 1" in job.stderr
    assert (tmp_path / "killed").exists()
    assert (tmp_path / "engine").read_text() == default.engine
    after_kill = pq.read_table(tmp_path / "after_kill.parquet").sort_by("id")
    assert after_kill.column_names == ["id", "a", "b", "similarity"]
    assert_allclose(after_kill["similarity"].to_numpy(), expected, atol=1e-4)
    addresses = set(json.loads((tmp_path / "addresses.json").read_text()))
    assert addresses
    assert addresses <= LOOPBACK


def stored(model):
    return read_stored(find_checkpoint(model))


@pytest.mark.parametrize("index", [pd.RangeIndex(10), pd.RangeIndex(130, 100, -3, name="id")])
def test_parts_keep_the_ids_of_a_pandas_range_index(tmp_path, monkeypatch, index):
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(get=stored))
    frame = pd.DataFrame(random_pairs(10), index, ["a", "b"])
    paths, out = [tmp_path / "0.parquet", tmp_path / "1.parquet"], tmp_path / "out"
    frame.iloc[:5].to_parquet(paths[0], row_group_size=2)
    frame.iloc[5:].to_parquet(paths[1], row_group_size=2)
    out.mkdir()
    parts = plan_parts([ParquetFile(path, path.name, ReadOptions()) for path in paths], 3, out)
    assert len(parts) == 4
    stage = PartStage("default", "cpu", "auto", ("a", "b"), ScoreOptions())
    stage(pa.Table.from_pylist([part._asdict() for part in parts]))
    pd.testing.assert_frame_equal(pd.read_parquet(out).drop(columns="similarity"), frame)


def test_a_wrong_folder_is_refused_before_a_cluster_starts(tmp_path, monkeypatch):
    monkeypatch.setattr("stsnn.jobs.ray.cluster", None)

    def refusal(output, **options):
        with pytest.raises(stsnn.InputError) as error:
            score_folder(
                stored("default"), "cpu", tmp_path, output, ReadOptions(), ScoreOptions(**options)
            )
        return str(error.value)

    assert "holds .parquet files" in refusal(tmp_path / "out")
    assert "exists" in refusal(tmp_path)
    pq.write_table(pa.table({"a": ["x"], "b": ["y"], "equivalence": [1]}), tmp_path / "1.parquet")
    assert "'equivalence' column" in refusal(tmp_path / "out", equivalence=True)
    pq.write_table(pa.table({"a": ["x"], "c": ["y"]}), tmp_path / "2.parquet")
    assert "2.parquet: its columns are not those of" in refusal(tmp_path / "out")


@pytest.mark.parametrize(
    ("model", "device", "engine", "message"),
    [
        ("default", "cuda", "native", "runs on the CPU"),
        ("klue", "auto", "native", "cannot run this model"),
        ("default", "cpu", "fast", "not 'fast'"),
    ],
)
def test_a_wrong_engine_is_refused_before_a_cluster_starts(
    tmp_path, monkeypatch, model, device, engine, message
):
    monkeypatch.setattr("stsnn.jobs.ray.cluster", None)
    pq.write_table(pa.table({"a": ["x"], "b": ["y"]}), tmp_path / "1.parquet")
    with pytest.raises(stsnn.StsnnError, match=message):
        score_folder(
            stored(model), device, tmp_path, tmp_path / "out", ReadOptions(), ScoreOptions(), engine
        )

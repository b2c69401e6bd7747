"""`stsnn score` from file to file, beside `predict` on Python strings."""

import csv
import itertools
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.common import (
    Arguments,
    Rows,
    command_seconds,
    fresh_pairs,
    in_own_process,
    peak_megabytes,
    seconds,
)

_FORMATS = ("parquet", "tsv", "csv")
_LISTS = 10  # of `--pairs` each, in a file


def measure(arguments: Arguments) -> Rows:
    count = _LISTS * arguments.pairs
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_own_process(_write_inputs, folder, arguments)
        rates, runs = [], []
        for _ in range(arguments.turns):
            rates += in_own_process(_in_memory, arguments)
            runs.append([_run(folder, suffix, arguments) for suffix in _FORMATS])
    in_memory = statistics.median(rates)
    rows = {"in memory": {"pairs/s": in_memory}}
    for suffix, (taken, peak, whole) in zip(_FORMATS, np.median(runs, 0), strict=True):
        rows[f"{count:,} pairs, {suffix}"] = {
            "pairs/s": count / taken,
            "over in memory": count / taken / in_memory,
            "peak MB": peak,
            "whole command, seconds": whole,
            "whole command over in memory": count / whole / in_memory,
        }
    return rows


def _write_inputs(folder: Path, arguments: Arguments) -> None:
    """The TSV's quotes are text, as in STS's files. The CSV is quoted as pandas does it."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema({"a": pa.string(), "b": pa.string()})
    with (
        pq.ParquetWriter(folder / "in.parquet", schema) as parquet,
        (folder / "in.tsv").open("w", encoding="utf-8") as tabs,
        (folder / "in.csv").open("w", encoding="utf-8", newline="") as commas,
    ):
        tabs.write("a\tb\n")
        commas.write("a,b\r\n")
        for pairs in itertools.islice(fresh_pairs(arguments.data, arguments.pairs), _LISTS):
            parquet.write_table(pa.table(list(zip(*pairs, strict=True)), schema=schema))
            tabs.writelines(f"{a}\t{b}\n" for a, b in pairs)
            csv.writer(commas).writerows(pairs)


def _in_memory(arguments: Arguments) -> list[float]:
    import stsnn

    predict = stsnn.load(arguments.models[0], arguments.device).predict
    supply = itertools.islice(fresh_pairs(arguments.data, arguments.pairs), arguments.runs + 1)
    return [arguments.pairs / seconds(predict, pairs) for pairs in supply][1:]


def _run(folder: Path, suffix: str, arguments: Arguments) -> tuple[float, float, float]:
    """The job's seconds and peak memory, and the seconds of the command with its start-up."""
    path, output = folder / f"in.{suffix}", folder / f"out.{suffix}"
    words = ["score", str(path), "-o", str(output)]
    words += ["--model", arguments.models[0], "--device", arguments.device]
    taken, peak = in_own_process(_score_file, words)
    output.unlink()
    whole = command_seconds(["-m", "stsnn", *words])
    output.unlink()
    return taken, peak, whole


def _score_file(words: list[str]) -> tuple[float, float]:
    """Times the job, from opening the input to the output's sync. The peak is the command's."""
    from stsnn.cli import app
    from stsnn.cli.start_up import trim_start_up

    trim_start_up()  # before Arrow is imported, as in the command
    from stsnn.jobs import score

    job, times = score.score_file, []

    def timed(*inputs: Any) -> score.ScoreCounts:
        start = time.perf_counter()
        counts = job(*inputs)
        times.append(time.perf_counter() - start)
        return counts

    with mock.patch.object(score, "score_file", timed):
        app(words, standalone_mode=False)
    return times[0], peak_megabytes()

"""Start-up, single pairs, threads, ridge, and the exported file beside the library."""

import os
import statistics
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import (
    Arguments,
    Pairs,
    Rows,
    command_seconds,
    fresh_pairs,
    in_own_process,
    learnable_labels,
    median_seconds,
    seconds,
)


def one_pair(arguments: Arguments) -> Rows:
    return dict(in_own_process(_one_pair, engine, arguments) for engine in ("auto", "tensor"))


def _one_pair(engine: str, arguments: Arguments) -> tuple[str, dict[str, float]]:
    import stsnn

    scorer = stsnn.load(arguments.models[0], arguments.device, engine=engine)
    pairs = next(fresh_pairs(arguments.data, 20_000 if scorer.engine == "native" else 200))
    times = [1e6 * seconds(scorer.score, *pair) for pair in pairs]
    return scorer.engine, {
        "median µs": np.median(times),
        "99th percentile": np.percentile(times, 99),
    }


def start_up(arguments: Arguments) -> Rows:
    score = ["score", "-", "--model", arguments.models[0], "--device", arguments.device]
    load = f"stsnn.load({arguments.models[0]!r}, {arguments.device!r})"
    commands = {
        "import torch": ["-c", "import torch"],
        "stsnn score, one pair": ["-m", "stsnn", *score],
        "stsnn --help": ["-m", "stsnn", "--help"],
        "load and score in Python": ["-c", f"import stsnn; {load}.score('a', 'b')"],
    }
    pair = b"A man is playing a guitar.\tA man plays the guitar.\n"
    times = [[command_seconds(words, pair) for words in commands.values()] for _ in range(6)]
    medians = np.median(times[1:], 0)  # the first turn caches files and bytecode
    return {
        name: {"seconds": median, "over import torch": median / medians[0]}
        for name, median in zip(commands, medians, strict=True)
    }


def threads(arguments: Arguments) -> Rows:
    rates = in_own_process(_threads, arguments)
    return {
        f"threads: {count}": {"pairs/s": rate, "over one": rate / rates[0]}
        for count, rate in enumerate(rates, 1)
    }


def _threads(arguments: Arguments) -> list[float]:
    """The native engine reads its limit at each call, so one and two threads take turns."""
    import stsnn

    predict = stsnn.load(arguments.models[0], engine="native").predict
    supply = fresh_pairs(arguments.data, arguments.pairs)

    def rate(count: int) -> float:
        os.environ["OMP_NUM_THREADS"] = str(count)
        return float(arguments.pairs / seconds(predict, next(supply)))

    turns = [[rate(1), rate(2)] for _ in range(arguments.turns * arguments.runs + 1)]
    return list(np.median(turns[1:], 0))


def ridge(arguments: Arguments) -> Rows:
    import stsnn

    scorer = stsnn.load(arguments.models[0], arguments.device)
    supply = fresh_pairs(arguments.data, 5000)
    labelled = ((pairs, learnable_labels(scorer, pairs)) for pairs in supply)
    fitting = median_seconds(lambda both: scorer.fit(*both), labelled, 5)
    return {
        "ridge on 5,000 pairs": {
            "over scoring": fitting / median_seconds(scorer.predict, supply, 5),
        }
    }


def export(arguments: Arguments) -> Rows:
    import torch

    import stsnn
    from stsnn.runtime.pairs import as_pairs
    from stsnn.runtime.tensor_engine import pair_tensors

    scorer = stsnn.load(arguments.models[0], arguments.device, engine="tensor")
    with tempfile.TemporaryDirectory() as folder:
        scorer.export(Path(folder) / "model.pt")
        megabytes = (Path(folder) / "model.pt").stat().st_size / 1e6
        model = torch.jit.load(Path(folder) / "model.pt", arguments.device)

    def as_strings(pairs: Pairs) -> Any:
        return [left for left, _ in pairs], [right for _, right in pairs]

    ways: dict[str, tuple[Any, Any]] = {
        "tensor engine": (list, scorer.predict),
        "export, strings": (as_strings, lambda sides: model(*sides).cpu()),
        "export, bytes": (
            lambda pairs: pair_tensors(as_pairs(pairs), torch.device("cpu")),
            lambda tensors: model.score_bytes(*tensors).cpu(),
        ),
    }
    singles, rows = fresh_pairs(arguments.data, 1), {}
    for name, (prepare, call) in ways.items():
        times = [1e3 * seconds(call, prepare(next(singles))) for _ in range(200)]
        rows[name] = {f"call {number}, ms": times[number - 1] for number in (1, 2, 3)}
        rows[name]["one pair, ms"] = statistics.median(times)
    supply = fresh_pairs(arguments.data, arguments.pairs)
    turns = [
        [seconds(call, prepare(next(supply))) for prepare, call in ways.values()]
        for _ in range(arguments.turns * arguments.runs + 1)
    ]
    rates = arguments.pairs / np.median(turns[1:], 0)
    for name, rate in zip(ways, rates, strict=True):
        rows[name] |= {"pairs/s": rate, "over the tensor engine": rate / rates[0]}
    rows["export, bytes"]["file MB"] = megabytes
    return rows

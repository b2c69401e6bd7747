"""Start-up, single pairs, ridge, and the exported file beside the library."""

import functools
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import Arguments, Pairs, Rows, fresh_pairs, median_seconds, seconds


def start_up(arguments: Arguments) -> Rows:
    ten = "".join(f"{a}\t{b}\n" for a, b in next(fresh_pairs(arguments.data, 10))).encode()
    score = ["score", "-", "--model", arguments.models[0], "--device", arguments.device]
    commands = {
        "import torch": ["-c", "import torch"],
        "stsnn score, ten pairs": ["-m", "stsnn", *score],
        "stsnn --help": ["-m", "stsnn", "--help"],
    }
    run = functools.partial(subprocess.run, input=ten, capture_output=True, check=True)
    times = [
        [seconds(run, [sys.executable, *words]) for words in commands.values()] for _ in range(5)
    ]
    return {
        name: {"seconds": median}
        for name, median in zip(commands, np.median(times, 0), strict=True)
    }


def ridge(arguments: Arguments) -> Rows:
    import stsnn

    scorer = stsnn.load(arguments.models[0], arguments.device)
    labels, supply = np.random.default_rng(0).uniform(0, 5, 5000), fresh_pairs(arguments.data, 5000)
    fitting = median_seconds(lambda pairs: scorer.fit(pairs, labels), supply, 5)
    return {
        "ridge on 5,000 pairs": {
            "over scoring": fitting / median_seconds(scorer.predict, supply, 5)
        }
    }


def export(arguments: Arguments) -> Rows:
    import torch

    import stsnn
    from stsnn.runtime.pairs import as_pairs
    from stsnn.runtime.tensor_engine import pair_tensors

    scorer = stsnn.load(arguments.models[0], arguments.device)
    with tempfile.TemporaryDirectory() as folder:
        scorer.export(Path(folder) / "model.pt")
        megabytes = (Path(folder) / "model.pt").stat().st_size / 1e6
        model = torch.jit.load(Path(folder) / "model.pt", arguments.device)

    def as_strings(pairs: Pairs) -> Any:
        return [left for left, _ in pairs], [right for _, right in pairs]

    ways: dict[str, tuple[Any, Any]] = {
        "library": (list, scorer.predict),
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
        rows[name] |= {"pairs/s": rate, "over the library": rate / rates[0]}
    rows["export, bytes"]["file MB"] = megabytes
    return rows

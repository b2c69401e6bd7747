"""Fitting, search and deduplication, on `--device` and on the CPU. It needs no data."""

from collections.abc import Callable
from typing import Any

from benchmarks.common import (
    Arguments,
    Pairs,
    Rows,
    fresh_pairs,
    in_own_process,
    learnable_labels,
    seconds,
)

_LABELLED, _QUERIES = 5000, 10_000


def measure(arguments: Arguments) -> Rows:
    devices = dict.fromkeys([arguments.device, "cpu"])
    times = {device: in_own_process(_seconds, device, arguments) for device in devices}
    return {
        job: {f"{device}, seconds": own[job] for device, own in times.items()}
        | {"times as quick as the CPU": on_cpu / times[arguments.device][job]}
        for job, on_cpu in times["cpu"].items()
    }


def _seconds(device: str, arguments: Arguments) -> dict[str, float]:
    import stsnn

    scorer = stsnn.load(arguments.models[0], device)
    pairs = next(fresh_pairs(arguments.data, min(arguments.pairs, 100_000)))
    for job in _jobs(scorer, pairs[:200]).values():  # imports, and a GPU's first kernels
        job()
    return {name: seconds(job) for name, job in _jobs(scorer, pairs).items()}


def _jobs(scorer: Any, pairs: Pairs) -> dict[str, Callable[[], Any]]:
    left, right = [text for text, _ in pairs], [text for _, text in pairs]
    labelled, queries = pairs[:_LABELLED], left[:_QUERIES]
    labels = learnable_labels(scorer, labelled)
    grouped = left[: len(labelled)] + right[: len(labelled)]
    return {
        f"ridge, {len(labelled):,} pairs": lambda: scorer.fit(labelled, labels),
        "gradient descent, 2 epochs on the tables": lambda: scorer.fit(
            labelled, labels, "gradient", train=["head", "word_vectors"], epochs=2
        ),
        f"fit_groups, {len(grouped):,} texts": lambda: scorer.fit_groups(
            grouped, list(range(len(labelled))) * 2
        ),
        f"encode, {len(right):,} texts": lambda: scorer.encode(right),
        "index them": lambda: scorer.index(right),
        f"match {len(queries):,} against them": lambda: scorer.match(queries, right),
        "deduplicate them": lambda: scorer.deduplicate(right),
    }

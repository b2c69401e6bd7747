"""This code beside an earlier release, which `--release` names, on the same texts."""

import functools
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import dedupe, match, search
from benchmarks.common import (
    Arguments,
    Rows,
    fresh_pairs,
    in_own_process,
    many_sentences,
    with_costs,
)

Costs = dict[str, float]
Job = Callable[[Any, Arguments], dict[str, Costs]]


def measure(arguments: Arguments) -> Rows:
    rows = {}
    for job, count in ((_quick_jobs, arguments.turns), (_deduplicate, 1), (_index, 1)):
        # In turns, so that a slow spell of the machine does not fall on one version alone.
        turns = [
            [in_own_process(_run, job, folder, arguments) for folder in (arguments.release, None)]
            for _ in range(count)
        ]
        for name in turns[0][0]:
            old, new = (_medians([own[name] for own in side]) for side in zip(*turns, strict=True))
            rows[name] = {
                "release, ms": 1e3 * old["seconds"],
                "now, ms": 1e3 * new["seconds"],
                "times as quick": old["seconds"] / new["seconds"],
                "by CPU time": old["CPU seconds"] / new["CPU seconds"],
            }
            if job is not _quick_jobs:
                rows[name] |= {"release, peak MB": old["peak MB"], "now, peak MB": new["peak MB"]}
    return rows


def _run(job: Job, folder: Path | None, arguments: Arguments) -> dict[str, Costs]:
    if folder is not None:
        sys.path.insert(0, str(folder.resolve()))
    import stsnn

    if folder is not None and Path(stsnn.__file__).parents[1] != folder.resolve():
        raise SystemExit(f"stsnn was imported from {stsnn.__file__}, and not from {folder}")
    return job(stsnn.load(device="cpu", engine="native"), arguments)


def _quick_jobs(scorer: Any, arguments: Arguments) -> dict[str, Costs]:
    import stsnn

    supply, (left, right) = (
        fresh_pairs(arguments.data, arguments.pairs),
        match.sides(arguments.data),
    )
    pairs = [next(supply) for _ in range(arguments.runs + 1)]
    texts, queries = search.texts_and_queries(arguments.data, match.TEXTS)
    return {
        f"predict, {arguments.pairs:,} pairs": _repeated(scorer.predict, pairs),
        f"one query, {len(texts):,} texts": _repeated(
            scorer.index(texts).search, [[query] for query in queries]
        ),
        f"match, {len(left):,} texts a side": _repeated(
            lambda count: scorer.match(left[:count], right[:count]), [200, len(left)]
        ),
        "predict on the tensor engine": _repeated(
            stsnn.load(device="cpu", engine="tensor").predict, pairs
        ),
    }


def _deduplicate(scorer: Any, arguments: Arguments) -> dict[str, Costs]:
    dedupe.plant(texts := many_sentences(arguments.data, arguments.rows))
    return {f"deduplicate, {len(texts):,} rows": with_costs(lambda: scorer.deduplicate(texts))[1]}


def _index(scorer: Any, arguments: Arguments) -> dict[str, Costs]:
    texts = many_sentences(arguments.data, arguments.rows)
    return {f"index, {len(texts):,} texts": with_costs(lambda: scorer.index(texts))[1]}


def _repeated(function: Callable[[Any], Any], inputs: list[Any]) -> Costs:
    """The first input only warms up."""
    return _medians([with_costs(functools.partial(function, own))[1] for own in inputs][1:])


def _medians(runs: list[Costs]) -> Costs:
    return {cost: statistics.median(run[cost] for run in runs) for cost in runs[0]}

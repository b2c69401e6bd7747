"""Sentences to time, and the means to time them."""

import argparse
import itertools
import multiprocessing
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

Arguments = argparse.Namespace
Pairs = list[tuple[str, str]]
Rows = dict[str, dict[str, float]]


def stsb_rows(data: Path, *splits: str) -> list[list[str]]:
    texts = ((data / f"stsb/sts-{split}.csv").read_text(encoding="utf-8") for split in splits)
    return [line.split("\t") for text in texts for line in text.split("\n") if line]


def stsb_pairs(data: Path, *splits: str) -> Pairs:
    return [(row[5], row[6]) for row in stsb_rows(data, *splits)]


def many_sentences(data: Path, count: int) -> list[str]:
    """STS-B's sentences, and then new ones that join the halves of two. Fewer are a prefix."""
    texts = [text for pair in stsb_pairs(data, "train", "dev", "test") for text in pair]
    split, generator = [text.split() for text in texts], random.Random(0)
    while len(texts) < count:
        first, second = generator.sample(split, 2)
        texts.append(" ".join(first[: len(first) // 2] + second[len(second) // 2 :]))
    return texts[:count]


def fresh_pairs(data: Path | None, count: int) -> Iterator[Pairs]:
    """Endless lists of `count` pairs drawn from all of STS-B, each with a new word order."""
    generator = random.Random(0)
    pairs = stsb_pairs(data, "train", "dev", "test") if data else _made_up(generator)
    rows = [(left.split(), right.split()) for left, right in pairs]

    def shuffled(words: list[str]) -> str:
        return " ".join(generator.sample(words, len(words)))

    while True:
        yield [(shuffled(a), shuffled(b)) for a, b in generator.choices(rows, k=count)]


def _made_up(generator: random.Random) -> Pairs:
    """Without the data: about ten words of `default`'s vocabulary a text, half of them shared."""
    import stsnn

    words = [
        w
        for w in stsnn.load(device="cpu").module.tables["vectors"].vocabulary.words()
        if w.isascii()
    ]
    sums = list(itertools.accumulate(1 / rank for rank in range(10, len(words) + 10)))
    pairs = []
    for _ in range(10_000):
        half = 2 + min(20, int(generator.expovariate(1 / 3.5)))
        drawn = generator.choices(words, cum_weights=sums, k=3 * half)
        pairs.append((" ".join(drawn[:-half]), " ".join(drawn[half:])))
    return pairs


def learnable_labels(scorer: Any, pairs: Pairs) -> Any:
    """Near the model's own, so that a fit has something to learn and passes its check."""
    noise = np.random.default_rng(0).normal(0, 0.3, len(pairs))
    return (0.7 * scorer.predict(pairs) + 1 + noise).clip(0, 5)


def seconds(function: Callable[..., Any], *inputs: Any) -> float:
    start = time.perf_counter()
    function(*inputs)
    return time.perf_counter() - start


def command_seconds(words: list[str], stdin: bytes = b"") -> float:
    """Of a new Python, which may cache bytecode as an install does."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    command = [sys.executable, *words]
    subprocess.run(command, input=stdin, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start


def median_seconds(function: Callable[[Any], Any], supply: Iterator[Any], runs: int) -> float:
    """After a run to warm up."""
    return statistics.median([seconds(function, next(supply)) for _ in range(runs + 1)][1:])


def peak_megabytes() -> float:
    if sys.platform == "linux":  # where ru_maxrss starts at the parent process's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024e-6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def with_costs(work: Callable[[], Any]) -> tuple[Any, dict[str, float]]:
    start, cpu_start = time.perf_counter(), time.process_time()
    result = work()
    taken, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    return result, {"seconds": taken, "CPU seconds": cpu, "peak MB": peak_megabytes()}


def in_own_process(function: Callable[..., Any], *inputs: Any) -> Any:
    """So that its peak memory is its own."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *inputs).result()

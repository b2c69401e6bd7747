"""Pairs per second from Python strings to scores, peak memory, and time per stage, beside peers.

Each system runs in a process of its own, one after another, so its peak memory is its own. Every
timed run gets sentences that no run has seen: STS-B's, with their words shuffled.
"""

import argparse
import collections
import contextlib
import functools
import importlib.metadata
import json
import multiprocessing
import os
import platform
import random
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

MINILM = "sentence-transformers/all-MiniLM-L6-v2"

Pairs = list[tuple[str, str]]
Predict = Callable[[Pairs], Any]


def load_stsnn(arguments: argparse.Namespace) -> Predict:
    import stsnn

    return stsnn.load(arguments.model, arguments.device).predict


def load_minilm(arguments: argparse.Namespace) -> Predict:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MINILM, device=arguments.device)
    batch_size = 64 if arguments.device == "cpu" else 1024
    return functools.partial(cosines, functools.partial(model.encode, batch_size=batch_size))


def load_model2vec(_: argparse.Namespace) -> Predict:
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    # Its speed does not depend on its weights. It has no GPU path.
    vectors = np.random.default_rng(0).standard_normal((30_522, 256), dtype=np.float32)
    tokenizer = Tokenizer.from_pretrained(MINILM)
    tokenizer.no_padding()
    return functools.partial(cosines, StaticModel(vectors, tokenizer).encode)


SYSTEMS = {"stsnn": load_stsnn, "model2vec": load_model2vec, "all-MiniLM-L6-v2": load_minilm}


def cosines(encode: Callable[[list[str]], Any], pairs: Pairs) -> Any:
    vectors = encode([text for pair in pairs for text in pair])
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.einsum("ij,ij->i", vectors[0::2], vectors[1::2]) / (lengths[0::2] * lengths[1::2])


def fresh_pairs(data: Path, count: int) -> Iterator[Pairs]:
    """Endless lists of `count` pairs drawn from all of STS-B, each with a new word order."""
    paths = [data / f"stsb/sts-{split}.csv" for split in ("train", "dev", "test")]
    lines = [line for path in paths for line in path.read_text(encoding="utf-8").split("\n")]
    rows = [[text.split() for text in line.split("\t")[5:7]] for line in lines if line]
    generator = random.Random(0)

    def shuffled(words: list[str]) -> str:
        return " ".join(generator.sample(words, len(words)))

    while True:
        yield [
            (shuffled(left), shuffled(right)) for left, right in generator.choices(rows, k=count)
        ]


def measure(system: str, arguments: argparse.Namespace) -> dict[str, Any]:
    predict = SYSTEMS[system](arguments)
    count = arguments.transformer_pairs if "MiniLM" in system else arguments.pairs
    supply = fresh_pairs(arguments.data, count)
    predict(next(supply))  # warm-up
    rates = []
    for _ in range(arguments.runs):
        pairs = next(supply)
        start = time.perf_counter()
        predict(pairs)
        rates.append(count / (time.perf_counter() - start))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, else KiB
    return {
        "pairs": count,
        "pairs_per_second": statistics.median(rates),
        "slowest": min(rates),
        "fastest": max(rates),
        "peak_megabytes": peak * (1 if sys.platform == "darwin" else 1024) / 1e6,
    }


def measure_stages(arguments: argparse.Namespace) -> dict[str, float]:
    """Microseconds a pair in each stage of a real `predict` call."""
    import torch

    import stsnn
    from stsnn.model import batching, similarity

    scorer = stsnn.load(arguments.model, arguments.device)
    module = scorer.module
    stages: list[tuple[str, Any, str]] = [
        ("strings to Arrow", sys.modules["stsnn.scorer"], "as_pairs"),
        ("folding", module.folding, "forward"),
        ("splitting and hashing", similarity, "split_text"),
        *(("tags and lemmas", part, "forward") for part in [module.annotator] if part),
        ("distinct words", similarity, "index_words"),
        *(("table look-up", table, "forward") for table in module.tables.values()),
        *(("batching", batching, step) for step in ("plan_batches", "make_batch")),
        *(
            ("similarity matrices", table, "similarities")
            for table in module.tables.values()
            if hasattr(table, "similarities")
        ),
        *(
            (type(feature).__name__, feature, "forward")
            for view in module.views
            for feature in view.features
        ),
        ("head", module.head, "forward"),
    ]
    seconds: dict[str, float] = collections.defaultdict(float)

    def now() -> float:
        if arguments.device != "cpu":
            torch.cuda.synchronize(arguments.device)
        return time.perf_counter()

    def timed(stage: str, function: Callable[..., Any], *inputs: Any) -> Any:
        start, inner = now(), sum(seconds.values())
        result = function(*inputs)
        own = now() - start - (sum(seconds.values()) - inner)  # less the stages that it called
        seconds[stage] += own
        return result

    supply = fresh_pairs(arguments.data, arguments.pairs)
    scorer.predict(next(supply))
    with contextlib.ExitStack() as patches:
        for stage, owner, name in stages:
            wrapper = functools.partial(timed, stage, getattr(owner, name))
            patches.enter_context(mock.patch.object(owner, name, wrapper))
        for _ in range(arguments.runs):
            timed("other", scorer.predict, next(supply))
    return {stage: 1e6 * s / (arguments.runs * arguments.pairs) for stage, s in seconds.items()}


def measure_ridge(arguments: argparse.Namespace) -> float:
    """The time of a ridge fit on 5,000 pairs, over the time of scoring as many."""
    import stsnn

    scorer, supply = (
        stsnn.load(arguments.model, arguments.device),
        fresh_pairs(arguments.data, 5000),
    )
    labels = np.random.default_rng(0).uniform(0, 5, 5000)

    def seconds(function: Callable[..., Any], *inputs: Any) -> float:
        pairs, start = next(supply), time.perf_counter()
        function(pairs, *inputs)
        return time.perf_counter() - start

    ratios = [
        seconds(scorer.fit, labels) / seconds(scorer.predict) for _ in range(arguments.runs + 1)
    ]
    return statistics.median(ratios[1:])


def in_own_process(function: Callable[..., Any], *inputs: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *inputs).result()


def describe_machine(device: str) -> str:
    import torch

    name = platform.machine() if device == "cpu" else torch.cuda.get_device_name(device)
    packages = ("stsnn", "torch", "sentence-transformers", "model2vec")
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages)
    return f"{device} ({name}), {torch.get_num_threads()} threads; {versions}"


def print_report(report: dict[str, Any]) -> None:
    print(report["machine"], end="\n\n")
    print("| System | pairs/s, median (range) | stsnn's ratio to it | peak memory, MB |")
    print("|---|---|---|---|")
    ours = report["systems"]["stsnn"]["pairs_per_second"]
    for system, row in report["systems"].items():
        rate = row["pairs_per_second"]
        spread = f"{row['slowest']:,.0f} to {row['fastest']:,.0f}"
        peak = row["peak_megabytes"]
        print(f"| {system} | {rate:,.0f} ({spread}) | {ours / rate:.2f} | {peak:,.0f} |")
    print(
        f"\nRidge on 5,000 pairs takes {report['ridge_over_scoring']:.2f} times as long as scoring."
    )
    print("\n| Stage | µs a pair |\n|---|---|")
    for stage, microseconds in report["stages"].items():
        print(f"| {stage} | {microseconds:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    parser.add_argument("--model", default="default")
    parser.add_argument("--device", default="cpu", help="cpu or cuda")
    parser.add_argument("--pairs", type=int, default=100_000, help="in a timed run")
    parser.add_argument("--transformer-pairs", type=int, default=1_000, help="in a run of MiniLM")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if arguments.data is None or not (arguments.data / "stsb").is_dir():
        parser.error("name the folder that holds stsb/ with --data or STSNN_DATA")

    report = {
        "machine": in_own_process(describe_machine, arguments.device),
        "systems": {system: in_own_process(measure, system, arguments) for system in SYSTEMS},
        "ridge_over_scoring": in_own_process(measure_ridge, arguments),
        "stages": in_own_process(measure_stages, arguments),
    }
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        print_report(report)


if __name__ == "__main__":
    main()

"""Fit the default model on groups of texts, and measure search and STS-B dev before and after."""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import stsnn
from stsnn.builders.corpora.held_out import tab_separated
from stsnn.evaluation.metrics import measure
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions

Keyed = list[list[str]]  # rows of a text and its key


class Task(NamedTuple):
    name: str
    fitted: Keyed
    corpus: Keyed
    queries: Keyed


def tasks(folder: Path) -> Iterator[Task]:
    def read(name: str) -> tuple[Keyed, Keyed]:
        corpus, queries = (folder / f"{name}.{part}.tsv" for part in ("corpus", "queries"))
        return tab_separated(corpus)[1:], tab_separated(queries)[1:]

    corpus, queries = read("banking77")
    yield Task("Banking77", corpus, corpus, queries)
    # Fitted on both titles of the first 600 queries' products, and measured on the other products
    corpus, queries = read("abt-buy")
    seen = {key for _, key in queries[:600]}
    fitted = [row for row in corpus + queries if row[1] in seen]
    yield Task("Abt-Buy", fitted, corpus, [row for row in queries if row[1] not in seen])


def top_1(scorer: stsnn.Scorer, task: Task) -> float:
    texts, keys = zip(*task.corpus, strict=True)
    queries, wanted = zip(*task.queries, strict=True)
    found = [keys[hits[0]["corpus_id"]] for hits in scorer.index(texts).search(queries)]
    return 100 * float(np.mean(np.array(found) == wanted))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the folder of public data with --data or STSNN_DATA")
    scorer = stsnn.load()
    pairs, labels, _ = read_labelled(arguments.data / "stsb" / "sts-dev.csv", ReadOptions())

    def spearman(by: stsnn.Scorer) -> float:
        return 100 * measure(by.predict(pairs), labels).spearman

    print("| | Top-1 before | Top-1 after | Loss on STS-B dev | Seconds |\n" + "|---" * 5 + "|")
    for task in tasks(arguments.data / "matching"):
        (texts, keys), runs = zip(*task.fitted, strict=True), []
        for seed in range(arguments.seeds):
            start = time.perf_counter()
            tuned = scorer.fit_groups(texts, keys, seed=seed)
            seconds = time.perf_counter() - start
            runs.append((top_1(tuned, task), spearman(scorer) - spearman(tuned), seconds))
        spans = zip(np.min(runs, axis=0), np.max(runs, axis=0), strict=True)
        cells = " | ".join(f"{low:.1f} to {high:.1f}" for low, high in spans)
        print(f"| {task.name} | {top_1(scorer, task):.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

"""Fit on a random half of each unseen domain, and measure it on the other."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import stsnn
from stsnn.evaluation import metrics
from stsnn.training.labelled import as_labelled

from .data import Data

DOMAINS = {
    "sts2014/tweet-news.test.tsv": (0, 5),
    "sick/SICK_test_annotated.txt": (1, 5),
    "sts2012/SMTnews.test.tsv": (0, 5),
}
RUNS: dict[str, dict[str, Any] | None] = {
    "as shipped": None,
    "ridge": {},
    "gradient: head": {"method": "gradient"},
    "gradient: head and tables": {
        "method": "gradient",
        "train": ["head", "word_weights", "word_vectors"],
    },
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=int, default=len(RUNS), help="only the first so many")


def measure(data: Data, arguments: argparse.Namespace) -> None:
    scorer = stsnn.load(arguments.model, arguments.device)
    halves = [
        as_labelled(scorer.module, *data.rated(name), None, scale).split(0.5, 0)
        for name, scale in DOMAINS.items()
    ]

    names = " | ".join(Path(name).name.split(".")[0].split("_")[0] for name in DOMAINS)
    print(f"| Spearman x 100, RMSE | {names} | mean cut in RMSE |\n" + "|---" * 5 + "|")
    shipped = [metrics.measure(scorer.predict(test.pairs), test.labels).rmse for _, test in halves]
    for run, options in list(RUNS.items())[: arguments.runs]:
        results = []
        for train, test in halves:
            tuned = scorer if options is None else scorer.fit(train.pairs, train.labels, **options)
            results.append(metrics.measure(tuned.predict(test.pairs), test.labels))
        cells = " | ".join(f"{100 * result.spearman:.1f}, {result.rmse:.3f}" for result in results)
        cut = 1 - np.mean(np.divide([result.rmse for result in results], shipped))
        print(f"| {run} | {cells} | {cut:.1%} |", flush=True)

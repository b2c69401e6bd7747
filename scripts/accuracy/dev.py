"""The development figures, by which a model is chosen. No test set is read."""

import argparse
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

import stsnn
from stsnn.evaluation import metrics

from . import matching
from .data import SEARCH_SETS, STSB_DEV, Contrasts, Data, Labelled, Pairs, cases, contrasts
from .merges import merged

RATED_SETS = {
    "STS-B dev": STSB_DEV,
    "semrel/dev.tsv": "semrel/dev.tsv",
    "2012 SMTeuroparl train": "sts2012/SMTeuroparl.train.tsv",
}

Predict = Callable[[Pairs], NDArray[Any]]


def measure(data: Data, arguments: argparse.Namespace) -> None:
    scorer = stsnn.load(arguments.model, arguments.device)

    def show(name: str, figure: str) -> None:
        print(f"| {name} | {figure} |", flush=True)

    def show_merged(name: str, pairs: Pairs) -> None:
        count = len(merged(scorer, pairs))
        show(name, f"{count} of {len(pairs)} ({count / len(pairs):.0%})")

    print(f"| | {arguments.model} |\n|---|---|")
    for title, name in RATED_SETS.items():
        show(f"{title}, Spearman x 100", f"{spearman(scorer.predict, data.rated(name)):.1f}")
    search = functools.partial(matching.by_index, scorer)
    for title, name in SEARCH_SETS.items():
        show(f"{title}, top-1 by `search`", f"{matching.top_1(search, data.search(name)):.1f}")
    is_right = contrasts_right(scorer.predict, contrasts("contrasts.tsv"))
    show("contrasts.tsv, right", f"{is_right.sum()} of {len(is_right)}")
    show("PAWS dev, AUC x 100", f"{auc(scorer.predict, data.paws('dev')):.1f}")
    rated = data.rated(STSB_DEV)
    show_merged("Merged: STS-B dev, rated 4.75 or more", rated.between(4.75))
    show_merged("Merged: STS-B dev, rated 4 to 4.75", rated.between(4, 4.75))
    show_merged("Merged: decisive.tsv, `same`", cases("decisive.tsv", "same"))
    show_merged("Wrong merges: STS-B dev, rated under 4", rated.between(0, 4))
    show_merged("Wrong merges: decisive.tsv, `different`", cases("decisive.tsv", "different"))


def spearman(predict: Predict, rated: Labelled) -> float:
    return 100 * metrics.measure(predict(rated.pairs), rated.labels).spearman


def auc(predict: Predict, answered: Labelled) -> float:
    return 100 * float(roc_auc_score(answered.labels, predict(answered.pairs)))


def contrasts_right(predict: Predict, rows: Contrasts) -> NDArray[np.bool_]:
    return np.greater(predict(rows.closer), predict(rows.farther))

"""Fit on groups of texts, and measure search and STS-B dev before and after."""

import argparse
import functools
import time
from collections.abc import Iterator

import numpy as np

import stsnn

from . import matching
from .data import LABELLED_QUERIES, STSB_DEV, Data, SearchSet
from .dev import spearman

Keyed = list[tuple[str, str]]  # rows of a text and its key


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seeds", type=int, default=3)


def tasks(data: Data) -> Iterator[tuple[str, Keyed, SearchSet]]:
    """A name, what is fitted on, and what is measured on."""
    banking = data.search("banking77")
    yield "Banking77", list(zip(banking.texts, banking.keys, strict=True)), banking
    # Fitted on both titles of the first queries' products, and measured on the other products
    shop = data.search("abt-buy")
    seen = set(shop.query_keys[:LABELLED_QUERIES])
    rows = zip(shop.texts + shop.queries, shop.keys + shop.query_keys, strict=True)
    others = shop.asking([key not in seen for key in shop.query_keys])
    yield "Abt-Buy", [row for row in rows if row[1] in seen], others


def top_1(scorer: stsnn.Scorer, searched: SearchSet) -> float:
    return matching.top_1(functools.partial(matching.by_index, scorer), searched)


def measure(data: Data, arguments: argparse.Namespace) -> None:
    scorer, rated = stsnn.load(arguments.model, arguments.device), data.rated(STSB_DEV)
    before = spearman(scorer.predict, rated)
    print("| | Top-1 before | Top-1 after | Loss on STS-B dev | Seconds |\n" + "|---" * 5 + "|")
    for name, fitted, searched in tasks(data):
        (texts, keys), runs = zip(*fitted, strict=True), []
        for seed in range(arguments.seeds):
            start = time.perf_counter()
            tuned = scorer.fit_groups(texts, keys, seed=seed)
            seconds = time.perf_counter() - start
            runs.append((top_1(tuned, searched), before - spearman(tuned.predict, rated), seconds))
        spans = zip(np.min(runs, axis=0), np.max(runs, axis=0), strict=True)
        cells = " | ".join(f"{low:.1f} to {high:.1f}" for low, high in spans)
        print(f"| {name} | {top_1(scorer, searched):.1f} | {cells} |", flush=True)

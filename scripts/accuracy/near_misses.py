"""Fit on yes/no labels of near misses and other lopsided pairs, and measure search afterwards."""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import stsnn

from .data import LABELLED_QUERIES, STSB_DEV, Data

_UNRELATED = 150  # sentences of STS-B dev

Cells = list[tuple[int, int]]  # a query and a text


def selections(
    scores: NDArray[np.float32], is_right: NDArray[np.bool_]
) -> Iterator[tuple[str, Cells]]:
    nearest = np.argsort(-scores, axis=1, kind="stable")

    def first(queries: int, texts: int) -> Cells:
        return [(query, text) for query in range(queries) for text in nearest[query, :texts]]

    yield "the six nearest", first(len(scores), 6)
    true = list(enumerate(is_right[: len(scores)].argmax(axis=1)))
    yield "the three nearest and the true match", sorted({*first(len(scores), 3), *true})
    yield "the six nearest, 20% flipped", first(len(scores), 6)
    yield "the 50 nearest of 100 queries", first(100, 50)
    yield "30 rows", first(5, 6)
    yield "one query", first(1, 200)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", default="abt-buy", help="or banking77")
    parser.add_argument("--methods", nargs="+", default=["ridge", "gradient"])
    parser.add_argument("--queries", type=int, help="measure on only so many, for a slow model")


def measure(data: Data, arguments: argparse.Namespace) -> None:
    searched, parent = data.search(arguments.set), stsnn.load(arguments.model, arguments.device)
    queries, texts = np.array(searched.queries), np.array(searched.texts)
    is_right, sentences = searched.is_right(), [left for left, _ in data.rated(STSB_DEV).pairs]
    unrelated = sentences[:: len(sentences) // _UNRELATED]
    others = np.arange(LABELLED_QUERIES, len(queries))[: arguments.queries]

    def figures(scorer: stsnn.Scorer) -> str:
        by_index = [hits[0]["corpus_id"] for hits in scorer.index(texts).search(queries[others])]
        scored = scorer.similarity_matrix(queries[others], texts).argmax(axis=1)
        top_1 = (f"{100 * is_right[others, found].mean():.1f}" for found in (by_index, scored))
        highest = scorer.similarity_matrix(queries[others], unrelated).max()
        return f"{' | '.join(top_1)} | {highest:.2f}"

    print(
        "| Labelled | Method | Change kept | Top-1, `search` | Top-1, matrix | Highest unrelated |"
    )
    print(f"{'|---' * 6}|\n| before the fit | | | {figures(parent)} |")
    scores = parent.similarity_matrix(queries[:LABELLED_QUERIES], texts)
    warnings.filterwarnings("ignore", "the fit was no better")
    for name, cells in selections(scores, is_right):
        rows, columns = np.transpose(cells)
        is_flipped = np.random.default_rng(0).random(len(rows)) < 0.2 * ("flipped" in name)
        pairs = np.column_stack([queries[rows], texts[columns]])
        for method in arguments.methods:
            tuned = parent.fit(
                pairs, is_right[rows, columns] ^ is_flipped, method, label_range="binary"
            )
            assert tuned.fit_report is not None
            print(
                f"| {name} | {method} | {tuned.fit_report.kept:.0%} | {figures(tuned)} |",
                flush=True,
            )

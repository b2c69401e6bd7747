"""The share of queries whose first hit is right, by each way to search."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_extraction.text import TfidfVectorizer

import stsnn
from stsnn.builders.corpora.held_out import tab_separated

SETS = {"Banking77": "banking77", "Abt-Buy": "abt-buy"}

Texts = list[str]
FirstHits = Callable[[Texts, Texts], ArrayLike]  # each query's position in the corpus


def report(scorer: stsnn.Scorer, folder: Path) -> None:
    if not folder.is_dir():
        print(f"\n{folder.name}: absent")
        return
    methods: dict[str, FirstHits] = {
        "`index.search`": functools.partial(by_index, scorer),
        "`similarity_matrix`": lambda queries, corpus: np.argmax(
            scorer.similarity_matrix(queries, corpus), axis=1
        ),
        "`encode` cosine": lambda queries, corpus: np.argmax(
            scorer.encode(queries) @ scorer.encode(corpus).T, axis=1
        ),
        "TF-IDF of character 3- and 4-grams": _by_character_grams,
    }
    print(f"\n| Top-1 | {' | '.join(methods)} |\n{'|---' * (len(methods) + 1)}|")
    for title, name in SETS.items():
        cells = (f"{100 * top_1(method, folder, name):.1f}" for method in methods.values())
        print(f"| {title} | {' | '.join(cells)} |")


def by_index(scorer: stsnn.Scorer, queries: Texts, corpus: Texts) -> ArrayLike:
    return [hits[0]["corpus_id"] for hits in scorer.index(corpus).search(queries)]


def top_1(method: FirstHits, folder: Path, name: str) -> float:
    """A hit is right if it has its query's key."""
    queries, corpus = (tab_separated(folder / f"{name}.{x}.tsv")[1:] for x in ("queries", "corpus"))
    found = np.asarray(method([row[0] for row in queries], [row[0] for row in corpus]))
    return float(np.mean([corpus[at][1] == row[1] for at, row in zip(found, queries, strict=True)]))


def _by_character_grams(queries: Texts, corpus: Texts) -> ArrayLike:
    """Without punctuation, so that a code matches however it is written."""
    grams = TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(3, 4),
        preprocessor=lambda text: re.sub(r"[^\w\s]", "", text.lower()),
        sublinear_tf=True,
    ).fit(corpus)
    cosines = grams.transform(queries) @ grams.transform(corpus).T
    return np.asarray(cosines.toarray().argmax(axis=1))

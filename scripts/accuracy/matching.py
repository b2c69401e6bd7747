"""The share of queries whose first hit is right, by each way to search."""

import functools
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_extraction.text import TfidfVectorizer

import stsnn

from .data import SEARCH_SETS, Data, SearchSet, Texts

FirstHits = Callable[[Texts, Texts], ArrayLike]  # each query's position in the corpus


def report(scorer: stsnn.Scorer, data: Data) -> None:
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
    for title, name in SEARCH_SETS.items():
        cells = (f"{top_1(method, data.search(name)):.1f}" for method in methods.values())
        print(f"| {title} | {' | '.join(cells)} |")


def by_index(scorer: stsnn.Scorer, queries: Texts, corpus: Texts) -> ArrayLike:
    return [hits[0]["corpus_id"] for hits in scorer.index(corpus).search(queries)]


def top_1(method: FirstHits, searched: SearchSet) -> float:
    """In per cent."""
    found = np.asarray(method(searched.queries, searched.texts))
    return 100 * float(np.mean(np.array(searched.keys)[found] == searched.query_keys))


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

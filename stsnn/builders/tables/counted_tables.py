"""The tables that are counted from a corpus, as `stsnn build` and configs ask for them."""

import dataclasses
from pathlib import Path
from typing import Any

import torch

from stsnn.builders.tables import distributional, word_similarity
from stsnn.builders.tables.affect import fit_affect, read_norms
from stsnn.builders.tables.counting import Corpus, count_together
from stsnn.errors import InputError
from stsnn.tables.base import Table
from stsnn.text.tokenizer import Tokenizer

Built = tuple[Table, dict[str, Any]]  # the table, and figures about it


@dataclasses.dataclass(frozen=True)
class Counting:
    vocabulary: int
    min_count: int
    window: int

    def __call__(self, corpus: Corpus) -> Any:
        return count_together(corpus, self.vocabulary, self.min_count, self.window)


def build_pmi(corpus: Corpus, counting: Counting, alpha: float, max_pairs: int) -> Built:
    counts = counting(corpus)
    matrix = word_similarity.pmi_matrix(counts, alpha, max_pairs)
    return word_similarity.pair_table(counts.words, matrix), {
        "words": len(counts.words),
        "pairs": matrix.nnz,
    }


def build_contexts(corpus: Corpus, counting: Counting, contexts: int) -> Built:
    counts = counting(corpus)
    return word_similarity.context_table(counts, contexts), {"words": len(counts.words)}


def build_network(
    corpus: Corpus, counting: Counting, metric: str, base: str, neighbours: int | None, keep: int
) -> Built:
    if metric not in word_similarity.NETWORK_METRICS or base not in ("pmi", "contexts"):
        metrics = " or ".join(word_similarity.NETWORK_METRICS)
        raise InputError(f"the metric is {metrics}, and the base is pmi or contexts")
    neighbours = neighbours or word_similarity.NETWORK_METRICS[metric]
    counts = counting(corpus)
    if base == "pmi":
        upper = word_similarity.pmi_matrix(counts, 0.8, counts.together.nnz)
        similarities = (upper + upper.T).astype("float32").toarray()
    else:
        vectors = word_similarity.unit_rows(word_similarity.context_sets(counts, len(counts.words)))
        similarities = vectors @ vectors.T.toarray()
    matrix = word_similarity.network_matrix(
        torch.from_numpy(similarities), metric, neighbours, keep
    )
    return word_similarity.pair_table(counts.words, matrix), {
        "words": len(counts.words),
        "pairs": matrix.nnz,
    }


def build_affect(
    corpus: Corpus,
    counting: Counting,
    norms: Path,
    contexts: int,
    seeds: int,
    columns: tuple[str, str, str] | None = None,
) -> Built:
    ratings = read_norms(norms, corpus.tokenizer, columns)
    fit = fit_affect(counting(corpus), ratings, contexts, seeds)
    valence, arousal = (round(correlation, 3) for correlation in fit.held_out_correlations)
    return fit.table, {
        "rated_words": fit.rated_words,
        "held_out_valence": valence,
        "held_out_arousal": arousal,
    }


def build_distributional(
    corpus: Corpus,
    counting: Counting,
    weighting: str,
    targets: int,
    contexts: int,
    dimensions: int,
    ratings: Path,
) -> Built:
    if weighting not in distributional.WEIGHTINGS:
        raise InputError(f"the weighting is {' or '.join(distributional.WEIGHTINGS)}")
    words, matrix = distributional.weighted_counts(counting(corpus), weighting, targets, contexts)
    return _reduced(words, matrix, dimensions, ratings, corpus.tokenizer)


def build_memory(path: Path, tokenizer: Tokenizer, dimensions: int, ratings: Path) -> Built:
    words, matrix = distributional.read_distributional_memory(path, tokenizer)
    return _reduced(words, matrix, dimensions, ratings, tokenizer)


def _reduced(
    words: list[str], matrix: Any, dimensions: int, ratings: Path, tokenizer: Tokenizer
) -> Built:
    table = distributional.reduce_to_table(words, matrix, dimensions)
    return table, {"words": table.vocabulary.size} | distributional.fit_composite(
        table, ratings, tokenizer
    )

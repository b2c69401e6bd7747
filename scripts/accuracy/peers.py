"""A model beside all-MiniLM-L6-v2, and beside the static model that model2vec distils from it."""

import argparse
import functools
from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

import stsnn
from stsnn.builders.corpora.held_out import TRANSFER_SUITE

from . import dev, matching
from .data import SEARCH_SETS, STSB_TEST, Data, Pairs, Texts, contrasts

MINILM = "sentence-transformers/all-MiniLM-L6-v2"

System = tuple[dev.Predict, matching.FirstHits]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--static", help="a model2vec model to measure instead, by name or folder")


def measure(data: Data, arguments: argparse.Namespace) -> None:
    scorer = stsnn.load(arguments.model, arguments.device)
    systems: dict[str, System] = {
        "stsnn": (scorer.predict, functools.partial(matching.by_index, scorer)),
        "MiniLM": _minilm(),
        "model2vec": _static(arguments.static),
    }
    columns = [_figures(*system, data) for system in systems.values()]
    print(f"| | {' | '.join(systems)} |\n{'|---' * (len(systems) + 1)}|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:.1f}' for column in columns)} |")


def _figures(predict: dev.Predict, first_hits: matching.FirstHits, data: Data) -> dict[str, float]:
    def spearman(name: str) -> float:
        return dev.spearman(predict, data.rated(name))

    is_right = dev.contrasts_right(predict, contrasts("contrasts.tsv"))
    return {
        "STS-B test": spearman(STSB_TEST),
        "transfer suite": fmean(map(spearman, TRANSFER_SUITE)),
        f"contrasts, of {len(is_right)}": float(is_right.sum()),
        **{
            f"{title}, top-1": matching.top_1(first_hits, data.search(name))
            for title, name in SEARCH_SETS.items()
        },
    }


def _minilm() -> System:
    from sentence_transformers import SentenceTransformer

    return by_cosine(SentenceTransformer(MINILM).encode)


def _static(name: str | None) -> System:
    from model2vec import StaticModel
    from model2vec.distill import distill_from_model
    from transformers import AutoModel, AutoTokenizer

    if name is not None:
        return by_cosine(StaticModel.from_pretrained(name).encode)
    teacher = AutoModel.from_pretrained(MINILM), AutoTokenizer.from_pretrained(MINILM)
    return by_cosine(distill_from_model(*teacher).encode)


def by_cosine(encode: Callable[[Texts], Any]) -> System:
    def vectors(texts: Texts) -> Any:
        return normalize(np.asarray(encode(texts), np.float32))

    def cosines(pairs: Pairs) -> Any:
        left, right = (vectors(list(side)) for side in zip(*pairs, strict=True))
        return (left * right).sum(1)

    return cosines, lambda queries, corpus: (vectors(queries) @ vectors(corpus).T).argmax(1)

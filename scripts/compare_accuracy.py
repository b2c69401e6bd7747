"""`default` beside all-MiniLM-L6-v2, and beside the static model that model2vec distils from it."""

import argparse
import functools
import os
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from accuracy import matching
from benchmarks.peers import MINILM
from numpy.typing import NDArray
from report_accuracy import CASES
from sklearn.preprocessing import normalize

import stsnn
from stsnn.builders.corpora.held_out import TRANSFER_SUITE, tab_separated
from stsnn.evaluation.metrics import measure
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions

Texts = list[str]
Predict = Callable[[Texts, Texts], NDArray[Any]]
System = tuple[Predict, matching.FirstHits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    parser.add_argument("--static", help="a model2vec model to measure instead, by name or folder")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the folder of public data with --data or STSNN_DATA")
    systems = {"stsnn": _ours(), "MiniLM": _minilm(), "model2vec": _static(arguments.static)}
    columns = [_figures(*system, arguments.data) for system in systems.values()]
    print(f"| | {' | '.join(systems)} |\n{'|---' * (len(systems) + 1)}|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:.1f}' for column in columns)} |")


def _figures(predict: Predict, first_hits: matching.FirstHits, data: Path) -> dict[str, float]:
    def spearman(name: str) -> float:
        pairs, labels, _ = read_labelled(data / name, ReadOptions())
        scores = predict(pairs.left.to_pylist(), pairs.right.to_pylist())
        return 100 * measure(scores, labels).spearman

    rows = tab_separated(CASES / "contrasts.tsv")[1:]
    anchors, closer, farther = ([row[at] for row in rows] for at in (1, 2, 3))
    return {
        "STS-B test": spearman("stsb/sts-test.csv"),
        "transfer suite": fmean(map(spearman, TRANSFER_SUITE)),
        f"contrasts, of {len(rows)}": (predict(anchors, closer) > predict(anchors, farther)).sum(),
        **{
            f"{title}, top-1": 100 * matching.top_1(first_hits, data / "matching", name)
            for title, name in matching.SETS.items()
        },
    }


def _ours() -> System:
    scorer = stsnn.load()
    return (
        lambda left, right: scorer.predict(list(zip(left, right, strict=True))),
        functools.partial(matching.by_index, scorer),
    )


def _minilm() -> System:
    from sentence_transformers import SentenceTransformer

    return _by_cosine(SentenceTransformer(MINILM).encode)


def _static(name: str | None) -> System:
    from model2vec import StaticModel
    from model2vec.distill import distill_from_model
    from transformers import AutoModel, AutoTokenizer

    if name is not None:
        return _by_cosine(StaticModel.from_pretrained(name).encode)
    teacher = AutoModel.from_pretrained(MINILM), AutoTokenizer.from_pretrained(MINILM)
    return _by_cosine(distill_from_model(*teacher).encode)


def _by_cosine(encode: Callable[[Texts], Any]) -> System:
    def vectors(texts: Texts) -> Any:
        return normalize(np.asarray(encode(texts), np.float32))

    return (
        lambda left, right: (vectors(left) * vectors(right)).sum(1),
        lambda queries, corpus: (vectors(queries) @ vectors(corpus).T).argmax(1),
    )


if __name__ == "__main__":
    main()

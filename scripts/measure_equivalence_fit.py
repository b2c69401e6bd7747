"""Fit on yes/no labels, and measure equivalence on other pairs of the same kind."""

import argparse
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import log_loss, roc_auc_score

import stsnn
from stsnn.builders.corpora.held_out import tab_separated

_DECISIVE = Path(__file__).parents[1] / "tests/cases/decisive.tsv"
_LABELLED_QUERIES = 600  # the others are measured on

Answered = tuple[NDArray[np.str_], NDArray[np.bool_]]  # (pairs, 2) texts, and which are a yes


def nearest(
    scorer: stsnn.Scorer, stem: Path, count: int, with_match: bool = False
) -> tuple[Answered, Answered]:
    (queries, query_keys), (texts, keys) = (
        np.array(tab_separated(Path(f"{stem}.{part}.tsv"))[1:]).T for part in ("queries", "corpus")
    )
    is_right = query_keys[:, None] == keys
    order = np.argsort(-scorer.similarity_matrix(queries, texts), axis=1, kind="stable")
    is_chosen = order.argsort(axis=1) < count  # (queries, texts)
    is_chosen[np.arange(len(queries)), is_right.argmax(axis=1)] |= with_match
    rows, columns = is_chosen.nonzero()
    pairs, labels = np.column_stack([queries[rows], texts[columns]]), is_right[rows, columns]
    is_labelled = rows < _LABELLED_QUERIES
    return (pairs[is_labelled], labels[is_labelled]), (pairs[~is_labelled], labels[~is_labelled])


def tasks(scorer: stsnn.Scorer, data: Path) -> Iterator[tuple[str, Answered, Answered]]:
    train, dev = (
        np.array(tab_separated(data / f"paws/{part}.tsv")[1:]) for part in ("train", "dev")
    )
    yield "PAWS", (train[:, :2], train[:, 2] == "1"), (dev[:, :2], dev[:, 2] == "1")
    (pairs, labels), others = nearest(scorer, data / "matching/abt-buy", 6)
    yield "Abt-Buy, the six nearest", (pairs, labels), others
    is_flipped = np.random.default_rng(0).random(len(labels)) < 0.2
    yield "The same, 20% flipped", (pairs, labels ^ is_flipped), others
    yield "Abt-Buy, three and the match", *nearest(scorer, data / "matching/abt-buy", 3, True)
    yield "Banking77, the six nearest", *nearest(scorer, data / "matching/banking77", 6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("STSNN_DATA"))
    data = parser.parse_args().data
    if data is None:
        parser.error("name the folder of public data with --data or STSNN_DATA")
    parent, decisive = stsnn.load(), np.array(tab_separated(_DECISIVE)[1:])
    is_same = decisive[:, 3] == "same"
    warnings.filterwarnings("ignore", "the fit was no better")
    print(f"| Fitted on | AUC | Log loss | `different` apart | `same` together |\n{'|---' * 5}|")
    for name, labelled, (pairs, labels) in tasks(parent, data):
        tuned = parent.fit(*labelled, label_range="binary")
        both = [scorer.equivalence(pairs).astype(float) for scorer in (parent, tuned)]
        auc = " to ".join(f"{roc_auc_score(labels, values):.3f}" for values in both)
        loss = " to ".join(f"{log_loss(labels, values):.2f}" for values in both)
        is_right = (tuned.equivalence(decisive[:, 1:3]) >= 0.5) == is_same
        apart, together = (
            f"{is_right[rows].sum()} of {rows.sum()}" for rows in (~is_same, is_same)
        )
        print(f"| {name} | {auc} | {loss} | {apart} | {together} |", flush=True)


if __name__ == "__main__":
    main()

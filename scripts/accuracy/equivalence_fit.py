"""Fit on yes/no labels, and measure equivalence on other pairs of the same kind."""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import log_loss, roc_auc_score

import stsnn

from .data import LABELLED_QUERIES, Data, SearchSet, cases

Answered = tuple[NDArray[np.str_], NDArray[np.bool_]]  # (pairs, 2) texts, and which are a yes


def nearest(
    scorer: stsnn.Scorer, searched: SearchSet, count: int, with_match: bool = False
) -> tuple[Answered, Answered]:
    queries, texts = np.array(searched.queries), np.array(searched.texts)
    is_right = searched.is_right()
    order = np.argsort(-scorer.similarity_matrix(queries, texts), axis=1, kind="stable")
    is_chosen = order.argsort(axis=1) < count  # (queries, texts)
    is_chosen[np.arange(len(queries)), is_right.argmax(axis=1)] |= with_match
    rows, columns = is_chosen.nonzero()
    pairs, labels = np.column_stack([queries[rows], texts[columns]]), is_right[rows, columns]
    is_labelled = rows < LABELLED_QUERIES
    return (pairs[is_labelled], labels[is_labelled]), (pairs[~is_labelled], labels[~is_labelled])


def tasks(scorer: stsnn.Scorer, data: Data) -> Iterator[tuple[str, Answered, Answered]]:
    train, dev = ((np.array(p), labels == 1) for p, labels in map(data.paws, ("train", "dev")))
    yield "PAWS", train, dev
    (pairs, labels), others = nearest(scorer, data.search("abt-buy"), 6)
    yield "Abt-Buy, the six nearest", (pairs, labels), others
    is_flipped = np.random.default_rng(0).random(len(labels)) < 0.2
    yield "The same, 20% flipped", (pairs, labels ^ is_flipped), others
    yield "Abt-Buy, three and the match", *nearest(scorer, data.search("abt-buy"), 3, True)
    yield "Banking77, the six nearest", *nearest(scorer, data.search("banking77"), 6)


def measure(data: Data, arguments: argparse.Namespace) -> None:
    parent = stsnn.load(arguments.model, arguments.device)
    different, same = (cases("decisive.tsv", meaning) for meaning in ("different", "same"))
    warnings.filterwarnings("ignore", "the fit was no better")
    print(f"| Fitted on | AUC | Log loss | `different` apart | `same` together |\n{'|---' * 5}|")
    for name, labelled, (pairs, labels) in tasks(parent, data):
        tuned = parent.fit(*labelled, label_range="binary")
        both = [scorer.equivalence(pairs).astype(float) for scorer in (parent, tuned)]
        auc = " to ".join(f"{roc_auc_score(labels, values):.3f}" for values in both)
        loss = " to ".join(f"{log_loss(labels, values):.2f}" for values in both)
        apart = f"{(tuned.equivalence(different) < 0.5).sum()} of {len(different)}"
        together = f"{(tuned.equivalence(same) >= 0.5).sum()} of {len(same)}"
        print(f"| {name} | {auc} | {loss} | {apart} | {together} |", flush=True)

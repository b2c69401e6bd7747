"""The floors that the shipped `default` must keep, on the dev sets.

A gate on a test set would tune the model to it. scripts/report_accuracy.py prints those figures.
"""

from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from stsnn.builders.corpora.held_out import tab_separated
from stsnn.evaluation.metrics import measure
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.storage.manifest import SHIPPED


def test_stsb_dev(default, data):
    pairs, labels, _ = read_labelled(data / "stsb/sts-dev.csv", ReadOptions())
    result = measure(default.predict(pairs), labels)
    assert result.pairs == 1500
    assert result.spearman >= 0.875
    assert result.rmse <= 0.735


def test_paws_dev(default, data):
    if not (data / "paws/dev.tsv").exists():
        pytest.skip("needs paws/dev.tsv, which scripts/fetch_data.py does not fetch")
    rows = tab_separated(data / "paws/dev.tsv")[1:]
    scores = default.predict([(left, right) for left, right, _ in rows])
    assert roc_auc_score([int(label) for _, _, label in rows], scores) >= 0.86


@pytest.mark.parametrize(("name", "floor"), [("banking77", 0.75), ("abt-buy", 0.915)])
def test_first_hits(default, data, name, floor):
    if not (data / "matching").exists():
        pytest.skip("needs matching/, which scripts/fetch_data.py does not fetch")
    corpus = tab_separated(data / f"matching/{name}.corpus.tsv")[1:]
    queries = tab_separated(data / f"matching/{name}.queries.tsv")[1:]
    found = default.index([text for text, _ in corpus]).search([text for text, _ in queries])
    keys = [corpus[hits[0]["corpus_id"]][1] for hits in found]
    assert sum(key == row[1] for key, row in zip(keys, queries, strict=True)) >= floor * len(keys)


def test_tuning_contrasts(default):
    rows = tab_separated(Path(__file__).parent / "cases/tuning_contrasts.tsv")[1:]
    closer, farther = (default.predict([(row[1], row[at]) for row in rows]) for at in (2, 3))
    assert (closer > farther).sum() >= 50


def test_size():
    assert sum(path.stat().st_size for path in (SHIPPED / "default").iterdir()) <= 25e6

"""The shipped `default`'s floors on the dev sets, each within a point of its figure.

A gate on a test set would tune the model to it. `python -m scripts.accuracy report` prints those.
"""

import functools

import pytest

from scripts.accuracy import dev, matching
from scripts.accuracy.data import STSB_DEV, Data, contrasts
from stsnn.evaluation.metrics import measure
from stsnn.storage.manifest import SHIPPED


def having(data, name):
    if not (data / name).exists():
        pytest.skip(f"needs {name}, which scripts/fetch_data.py does not fetch")
    return Data(data)


def test_stsb_dev(default, data):
    pairs, labels = Data(data).rated(STSB_DEV)
    result = measure(default.predict(pairs), labels)
    assert result.pairs == 1500
    assert result.spearman >= 0.875
    assert result.rmse <= 0.735


@pytest.mark.parametrize(
    ("name", "floor"), [("semrel/dev.tsv", 79), ("sts2012/SMTeuroparl.train.tsv", 49)]
)
def test_other_rated_sets(default, data, name, floor):
    assert dev.spearman(default.predict, having(data, name).rated(name)) >= floor


def test_paws_dev(default, data):
    assert dev.auc(default.predict, having(data, "paws/dev.tsv").paws("dev")) >= 87


@pytest.mark.parametrize(
    ("name", "floor"), [("banking77", 77.5), ("curekart", 83.2), ("abt-buy", 96)]
)
def test_first_hits(default, data, name, floor):
    searched = having(data, f"matching/{name}.corpus.tsv").search(name)
    assert matching.top_1(functools.partial(matching.by_index, default), searched) >= floor


def test_tuning_contrasts(default):
    assert dev.contrasts_right(default.predict, contrasts("tuning_contrasts.tsv")).sum() >= 55


def test_size():
    assert sum(path.stat().st_size for path in (SHIPPED / "default").iterdir()) <= 27e6

"""The floors that the shipped `default` must keep."""

from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr

from stsnn.builders.corpora.held_out import TRANSFER_SUITE, tab_separated
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.storage.checkpoint import SHIPPED


def scores_and_labels(scorer, path):
    pairs, labels, _ = read_labelled(path, ReadOptions())
    return scorer.predict(pairs), labels


def test_stsb_test(default, data):
    scores, labels = scores_and_labels(default, data / "stsb/sts-test.csv")
    assert spearmanr(scores, labels)[0] >= 0.821
    assert np.sqrt(np.mean((scores - labels) ** 2)) <= 0.92


def test_transfer_suite(default, data):
    each = [spearmanr(*scores_and_labels(default, data / name))[0] for name in TRANSFER_SUITE]
    assert fmean(each) >= 0.70


def test_contrasts(default):
    rows = tab_separated(Path(__file__).parent / "cases/contrasts.tsv")[1:]
    closer, farther = (default.predict([(row[1], row[at]) for row in rows]) for at in (2, 3))
    assert (closer > farther).sum() >= 30


def test_size():
    assert sum(path.stat().st_size for path in (SHIPPED / "default").iterdir()) <= 20e6

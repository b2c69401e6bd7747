"""A saved model that sees through spelling keeps its scores and equivalences. See `pin_model`."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stsnn
from stsnn.equivalence.costs import Equivalence
from stsnn.model.spelling import Spelling
from tests.storage.pin_model import EXPECTED, FOLDER

ROWS = json.loads(EXPECTED.read_text(encoding="utf-8"))
PAIRS = [row[:2] for row in ROWS]


def assert_as_saved(folder):
    scorer = stsnn.load(folder, "cpu")
    assert_allclose(scorer.predict(PAIRS), [row[2] for row in ROWS], atol=1e-4)
    # Relative, as each decisive word divides an equivalence that is near 0 already.
    assert_allclose(scorer.equivalence(PAIRS), [row[3] for row in ROWS], rtol=1e-3, atol=1e-30)


def test_it_opens_with_the_results_it_was_saved_with():
    assert_as_saved(FOLDER)


def test_saving_it_again_keeps_them(tmp_path):
    stsnn.load(FOLDER, "cpu").save(tmp_path)
    assert_as_saved(tmp_path)


def test_the_pairs_make_every_feature_vary():
    features = stsnn.load(FOLDER, "cpu").features(PAIRS)
    assert ((np.abs(features - np.median(features, 0)) > 0.01).sum(0) >= 3).all()


@pytest.mark.parametrize("kind", [Spelling, Equivalence])
def test_changed_defaults_do_not_move_it(kind, monkeypatch):
    changed = ("other" if isinstance(value, str) else 1 for value in kind.__init__.__defaults__)
    monkeypatch.setattr(kind.__init__, "__defaults__", tuple(changed))
    assert_as_saved(FOLDER)

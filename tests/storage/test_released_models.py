"""Models saved by the first release keep their scores. Only the public API is used.

`format_1/released` was written by that release and is never rewritten. It has the shipped configs
and heads, with the tables cut down to the words of `pairs.json`, and `bare`, whose config leaves
out every option that has a default. The pairs were written by a language model for this test.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose

import stsnn

RELEASED = Path(__file__).parent / "format_1" / "released"
PAIRS = json.loads((RELEASED / "pairs.json").read_text(encoding="utf-8"))
EXPECTED = safetensors.numpy.load_file(RELEASED / "expected.safetensors")
PAPERS = ["deeppurple", "deeppurple-length", "klue"]
MODELS = ["default", "bare", *PAPERS]
# The scores of a shipped name that has moved to another model since that release
MOVED = {"klue": json.loads((Path(__file__).parent / "shipped_klue.json").read_text())}


def assert_as_released(scorer, name):
    assert_allclose(scorer.features(PAIRS), EXPECTED[f"{name}.features"], atol=1e-4, rtol=1e-4)
    assert_allclose(scorer.predict(PAIRS), EXPECTED[f"{name}.scores"], atol=1e-4)
    if name in PAPERS:
        choices = [None, *scorer.domains]
        domains = [choices[row % len(choices)] for row in range(len(PAIRS))]
        scores = scorer.predict(PAIRS, domain=domains)
        assert_allclose(scores, EXPECTED[f"{name}.domain_scores"], atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_a_released_model_keeps_its_features_and_scores(name):
    assert_as_released(stsnn.load(RELEASED / name, "cpu"), name)


@pytest.mark.parametrize("name", MODELS)
def test_saving_a_released_model_again_keeps_them(name, tmp_path):
    stsnn.load(RELEASED / name, "cpu").save(tmp_path)
    assert_as_released(stsnn.load(tmp_path, "cpu"), name)


@pytest.mark.parametrize("name", PAPERS)
def test_the_shipped_papers_models_keep_their_scores(name):
    scores = stsnn.load(name, "cpu").predict(PAIRS)
    assert_allclose(scores, MOVED.get(name, EXPECTED[f"{name}.shipped_scores"]), atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_the_pairs_make_every_feature_vary(name):
    names = stsnn.load(RELEASED / name, "cpu").feature_names
    for feature, column in zip(names, EXPECTED[f"{name}.features"].T, strict=True):
        assert (np.abs(column - np.median(column)) > 0.01).sum() >= 5, feature


def test_some_word_order_links_are_near_their_floor():
    names = stsnn.load(RELEASED / "default", "cpu").feature_names
    swaps = EXPECTED["default.features"][:, names.index("matches.swapped_roles")]
    assert ((swaps > 0.02) & (swaps < 0.98)).sum() >= 5

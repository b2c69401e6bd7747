"""Models that were saved in format 2 keep their results. Only the public API is used.

`format_2/released` was written by that release (see `pin_model`) and is never rewritten. `plain` is
its `default` with the tables cut down to the words of `pairs.tsv`; `groups` and `yes_no` are fits
of it. The pairs were written by a language model for this test.
"""

from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose

import stsnn

RELEASED = Path(__file__).parent / "format_2" / "released"
LINES = (RELEASED / "pairs.tsv").read_text(encoding="utf-8").splitlines()[1:]
PAIRS = [line.split("\t")[1:] for line in LINES]
EXPECTED = safetensors.numpy.load_file(RELEASED / "expected.safetensors")
MODELS = ["plain", "groups", "yes_no"]
# The one pinned row of a kind that docs/checkpoints.md lists under "Corrected readings"
CORRECTED = ["Im at the station", "I am at the station"]


def assert_as_released(scorer, name):
    def check(found, key, **tolerances):
        is_close = np.isclose(found, EXPECTED[key], **tolerances).reshape(len(PAIRS), -1).all(1)
        assert [PAIRS[row] for row in np.flatnonzero(~is_close)] in ([], [CORRECTED]), key

    tables = "plain" if name == "yes_no" else name  # that fit moves no table of words
    check(scorer.features(PAIRS), f"{tables}.features", atol=1e-4, rtol=1e-4)
    check(scorer.predict(PAIRS), f"{name}.scores", atol=1e-4)
    # Relative, as each decisive word divides an equivalence that is near 0 already.
    check(scorer.equivalence(PAIRS), f"{name}.equivalences", rtol=1e-3, atol=1e-30)
    assert scorer.equivalence([CORRECTED])[0] == 1
    vectors = scorer.encode([left for left, _ in PAIRS[::2]])
    assert_allclose(vectors, EXPECTED[f"{tables}.vectors"], atol=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_a_released_model_keeps_its_results(name, engine):
    scorer = stsnn.load(RELEASED / name, "cpu", engine=engine)
    assert scorer.engine == engine
    assert_as_released(scorer, name)


@pytest.mark.parametrize("name", MODELS)
def test_saving_it_again_keeps_them(name, engine, tmp_path):
    stsnn.load(RELEASED / name, "cpu", engine=engine).save(tmp_path)
    assert_as_released(stsnn.load(tmp_path, "cpu", engine=engine), name)


@pytest.mark.parametrize(
    "key", ["groups.scores", "groups.vectors", "yes_no.scores", "yes_no.equivalences"]
)
def test_each_fit_moved_the_results(key):
    change = EXPECTED[key] - EXPECTED[f"plain.{key.split('.')[1]}"]
    assert (np.abs(change) > 0.02).sum() >= 5


def test_the_pairs_make_every_feature_vary():
    features = EXPECTED["plain.features"]
    assert ((np.abs(features - np.median(features, 0)) > 0.01).sum(0) >= 3).all()


def test_the_pairs_meet_respellings_learned_costs_and_exact_rules():
    counts, _ = np.histogram(EXPECTED["plain.equivalences"], [0, 0.02, 0.999, 1])
    assert (counts >= 20).all()

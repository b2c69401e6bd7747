"""`equivalence`, `differences` and `min_equivalence`, as a user calls them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import stsnn
from tests.engines import both_engines
from tests.helpers import EDGE_PAIRS, random_pairs
from tests.storage.test_released_models import RELEASED

pytestmark = both_engines

OPERATORS = ("Retry while the load > 70", "Retry while the load < 70")
NAMES = (
    "Which papers do I need to rent a small flat for a year in Portugal?",
    "Which papers do I need to rent a small flat for a year in Belgium?",
)
RESPELLED = ("Please update my adress", "Please update my address")
REWORDED = ("A man is slicing a large onion.", "A man is cutting a big onion.")
NUMBERS = (
    "The old bridge over the river is 40 meters long",
    "The old bridge over the river is 50 meters long",
)
NEGATION = ("The man is playing a guitar", "The man is not playing a guitar")
PAIRS = [OPERATORS, NAMES, RESPELLED, REWORDED, NUMBERS, NEGATION]


@pytest.fixture(scope="module", params=["klue", RELEASED / "default"], ids=["klue", "released"])
def headless(request):
    """A model without an equivalence head."""
    return stsnn.load(request.param, "cpu")


def is_merged(scorer, pair, *arguments, **options):
    return scorer.deduplicate(list(pair), *arguments, **options).kept == [0]


def test_is_a_symmetric_probability_whatever_the_batch(shipped):
    pairs = PAIRS + EDGE_PAIRS + random_pairs(30)
    values = shipped.equivalence(pairs)
    assert (values.dtype, values.shape) == (np.float32, (len(pairs),))
    assert 0 <= values.min() <= values.max() <= 1
    assert_allclose(shipped.equivalence([pair[::-1] for pair in pairs], 3), values, atol=1e-4)


def test_is_1_for_identical_texts_and_0_for_an_empty_one(shipped):
    pairs = [
        ("Go", "Go"),
        ("Zorblat won’t", " zorblat won't"),
        ("???", "???"),
        ("", ""),
        ("a", " "),
    ]
    assert shipped.equivalence(pairs).tolist() == [1, 1, 1, 0, 0]
    assert shipped.equivalence([]).shape == (0,)


def test_one_decisive_word_is_enough(default):
    assert default.equivalence([OPERATORS, NAMES, NUMBERS, NEGATION]).max() < 0.02
    assert default.equivalence([RESPELLED]).tolist() == [1]


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        (OPERATORS, {("left", ">"), ("right", "<")}),
        (NAMES, {("left", "Portugal"), ("right", "Belgium")}),
        (NEGATION, {("right", "not")}),
        (RESPELLED, set()),
    ],
)
def test_differences_name_the_words(default, pair, words):
    differences = default.explain(*pair).differences
    assert {(word.side, word.text) for word in differences} == words
    for word in differences:
        assert pair[word.side == "right"][word.start : word.end] == word.text


@pytest.mark.parametrize("pair", [*PAIRS, (NAMES[0], REWORDED[0])])
def test_differences_come_strongest_first_and_account_for_the_equivalence(default, pair):
    explanation = default.explain(*pair)
    strengths = [word.strength for word in explanation.differences]
    assert strengths == sorted(strengths, reverse=True)
    assert explanation.equivalence == pytest.approx(default.equivalence([pair])[0], abs=1e-5)
    # Weak differences are not listed.
    assert -1e-5 <= np.prod([1 - s for s in strengths]) - explanation.equivalence < 0.15


def test_a_merge_needs_both_the_score_and_the_equivalence(default):
    score, equivalence = default.predict([REWORDED])[0], default.equivalence([REWORDED])[0]
    assert 0.02 < equivalence < 0.998
    assert is_merged(default, REWORDED, score - 0.01, min_equivalence=equivalence - 0.001)
    assert not is_merged(default, REWORDED, score - 0.01, min_equivalence=equivalence + 0.001)
    assert not is_merged(default, REWORDED, score + 0.01, min_equivalence=0)
    assert is_merged(default, REWORDED, score - 0.01) == (equivalence >= 0.5)
    assert is_merged(default, RESPELLED, min_equivalence=1)


@pytest.mark.parametrize("pair", [OPERATORS, NAMES, NUMBERS, NEGATION])
def test_merge_contrasts_leaves_it_to_the_score(default, pair):
    score = default.predict([pair])[0]
    assert not is_merged(default, pair, score - 0.01)
    assert is_merged(default, pair, score - 0.01, min_equivalence=0)
    assert is_merged(default, pair, score - 0.01, merge_contrasts=True)
    assert not is_merged(default, pair, score + 0.01, merge_contrasts=True)


def test_without_a_head_it_is_the_score_above_4_and_0_with_a_contrast(headless):
    plain = [("A man is playing a guitar", f"A man is playing {x}") for x in ("the guitar", "golf")]
    expected = np.clip(headless.predict([*plain, REWORDED]) - 4, 0, 1)
    assert 0 < expected[0] < 1
    assert_allclose(headless.equivalence([*plain, REWORDED]), expected, atol=1e-5)
    assert headless.equivalence([NUMBERS, NEGATION]).tolist() == [0, 0]
    assert headless.explain(*plain[0]).equivalence == pytest.approx(expected[0], abs=1e-5)


def test_without_a_head_only_contrasts_stay_apart_unless_more_is_asked_for(headless):
    threshold = headless.predict([REWORDED, NUMBERS]).min() - 0.01
    assert is_merged(headless, REWORDED, threshold)
    assert not is_merged(headless, REWORDED, threshold, min_equivalence=0.99)
    assert not is_merged(headless, NUMBERS, threshold)
    assert is_merged(headless, NUMBERS, threshold, merge_contrasts=True)


@pytest.mark.parametrize("value", [-0.1, 1.5, float("nan"), "0.5", [0.5]], ids=repr)
def test_a_bad_min_equivalence_is_named(default, value):
    with pytest.raises(stsnn.InputError, match=r"^min_equivalence is from 0 to 1, not [^\n]+$"):
        default.deduplicate(list(REWORDED), min_equivalence=value)


@pytest.mark.parametrize("bad", [None, "word " * 2000], ids=["missing", "too long"])
def test_a_bad_row_is_named_or_skipped(shipped, bad):
    pairs = [("Go", "Go"), ("Go", bad)]
    with pytest.raises(stsnn.RowError, match="row 1"):
        shipped.equivalence(pairs)
    assert_allclose(shipped.equivalence(pairs, skip_errors=True), [1, np.nan])


def test_a_bad_batch_size_or_domain_is_named(default):
    with pytest.raises(stsnn.InputError, match="batch"):
        default.equivalence(PAIRS, batch_size=-1)
    with pytest.raises(stsnn.InputError, match="domain"):
        default.equivalence(PAIRS, domain="poems")

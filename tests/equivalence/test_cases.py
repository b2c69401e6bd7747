"""The floors that the shipped `default` must keep in telling "the same" from "similar"."""

import random

import numpy as np
import pytest

from scripts.accuracy.data import STSB_DEV, Data, cases
from scripts.accuracy.merges import merged
from stsnn.runtime.chunks import MAX_TEXT_BYTES
from tests.engines import both_engines

pytestmark = both_engines

PROMPT = (
    "You are the assistant of an online bank. Answer each customer briefly and politely, never "
    "ask for a password, and pass the chat to a colleague when unsure. Customer question:"
)
PARAGRAPH = (
    "The town council met on Monday evening to discuss the future of the old library. Many "
    "residents said that the building is too small and that its roof leaks. The mayor promised to "
    "look for money to repair it. Some people would prefer a new building near the station. A "
    "final decision is expected in the spring."
)
REWORDED = (
    "On Monday evening the town council gathered to talk about what will happen to the old "
    "library. A lot of residents complained that the building is too small and has a leaking roof. "
    "The mayor pledged to seek funds to fix it. Others would like a new building close to the "
    "station. The council should reach its final decision in the spring."
)


@pytest.fixture(scope="module")
def stsb_dev(data):
    return Data(data).rated(STSB_DEV)


def test_different_pairs_stay_apart(default):
    pairs = cases("decisive.tsv", "different")
    assert len(pairs) == 48
    assert merged(default, pairs) == []
    assert default.predict(pairs).max() < 5


def test_respellings_are_merged(default):
    pairs = cases("decisive.tsv", "same")
    assert len(pairs) == 12
    assert merged(default, pairs) == pairs


def test_no_differing_detail_is_merged_or_served(default):
    different, same = cases("details.tsv", "different"), cases("details.tsv", "same")
    assert (len(different), len(same)) == (25, 18)
    assert merged(default, different) == []
    for query, text in different:
        assert default.index([text]).search([query], equivalent=True) == [[]]
    assert len(merged(default, same)) >= 17


_MISSED = pytest.mark.xfail(strict=True, reason="a known miss: see docs/models.md")


@pytest.mark.parametrize("floor", [0.37, pytest.param(0.4, marks=_MISSED)])
def test_pairs_that_people_rate_the_same_are_merged(default, stsb_dev, floor):
    pairs = stsb_dev.between(4.75)
    assert len(merged(default, pairs)) / len(pairs) >= floor


def test_pairs_that_people_rate_as_different_stay_apart(default, stsb_dev):
    pairs = stsb_dev.between(0, 4)
    close = [pairs[row] for row in np.flatnonzero(default.predict(pairs) >= 4)]  # for speed
    assert merged(default, close) == []


def test_questions_behind_one_prompt_are_all_kept(default, data):
    if not (data / "matching/banking77.corpus.tsv").exists():
        pytest.skip("needs matching/banking77.corpus.tsv")
    banking = Data(data).search("banking77")
    firsts = dict(zip(banking.keys[::-1], banking.texts[::-1], strict=True))
    assert (len(firsts), len(PROMPT.split())) == (77, 30)
    assert default.deduplicate([f"{PROMPT} {text}" for text in firsts.values()]).removed == {}


def test_a_long_prompt_does_not_soften_a_difference(default):
    pairs = [pair for pair in cases("decisive.tsv", "different") if len(pair[0]) < 200]
    behind = [tuple(f"{PROMPT} {PROMPT} {text}" for text in pair) for pair in pairs]
    assert (default.equivalence(behind) <= default.equivalence(pairs) + 0.05).all()


@pytest.mark.parametrize("size", [100, 300, 1000, 3000, MAX_TEXT_BYTES])
def test_unrelated_texts_score_low_at_any_length(default, stsb_dev, size):
    generator, sentences = random.Random(size), sorted({left for left, _ in stsb_dev.pairs})

    def joined(part):
        return " ".join(part).encode()[:size].decode(errors="ignore")

    drawn = (generator.sample(sentences, 600) for _ in range(12))
    assert default.predict([(joined(d[:300]), joined(d[300:])) for d in drawn]).mean() < 0.35


def test_a_paragraph_and_its_rewording_score_high(default):
    assert default.predict([(PARAGRAPH, REWORDED)])[0] >= 4


@pytest.mark.parametrize("sentences", [5, 35])
def test_long_rewordings_score_high(default, stsb_dev, sentences):
    generator, rewordings = random.Random(0), stsb_dev.between(4.2)
    drawn = (zip(*generator.sample(rewordings, sentences), strict=True) for _ in range(12))
    assert np.mean(default.predict([tuple(map(" ".join, sides)) for sides in drawn])) >= 4.2

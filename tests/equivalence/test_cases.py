"""The floors that the shipped `default` must keep in telling "the same" from "similar"."""

import random
from pathlib import Path

import numpy as np
import pytest

from stsnn.builders.corpora.held_out import tab_separated
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.runtime.chunks import MAX_TEXT_BYTES
from tests.engines import both_engines

pytestmark = both_engines

CASES = Path(__file__).parents[1] / "cases"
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


def cases(meaning):
    rows = tab_separated(CASES / "decisive.tsv")[1:]
    return [(left, right) for _, left, right, label in rows if label == meaning]


def merged(scorer, pairs):
    return [pair for pair in pairs if scorer.deduplicate(list(pair)).removed]


@pytest.fixture(scope="module")
def stsb_dev(data):
    pairs, labels, _ = read_labelled(data / "stsb/sts-dev.csv", ReadOptions())
    return list(zip(pairs.left.to_pylist(), pairs.right.to_pylist(), labels, strict=True))


def test_different_pairs_stay_apart(default):
    pairs = cases("different")
    assert len(pairs) == 48
    assert len(merged(default, pairs)) <= 4
    assert default.predict(pairs).max() < 5


def test_respellings_are_merged(default):
    pairs = cases("same")
    assert len(pairs) == 12
    assert len(merged(default, pairs)) >= 8


def test_pairs_that_people_rate_the_same_are_merged(default, stsb_dev):
    pairs = [(left, right) for left, right, rating in stsb_dev if rating >= 4.75]
    assert len(merged(default, pairs)) / len(pairs) >= 0.3


def test_questions_behind_one_prompt_are_all_kept(default, data):
    path = data / "matching/banking77.corpus.tsv"
    if not path.exists():
        pytest.skip("needs matching/banking77.corpus.tsv")
    firsts = {key: text for text, key in reversed(tab_separated(path)[1:])}
    assert (len(firsts), len(PROMPT.split())) == (77, 30)
    assert default.deduplicate([f"{PROMPT} {text}" for text in firsts.values()]).removed == {}


def test_a_long_prompt_does_not_soften_a_difference(default):
    pairs = [pair for pair in cases("different") if len(pair[0]) < 200]
    behind = [tuple(f"{PROMPT} {PROMPT} {text}" for text in pair) for pair in pairs]
    assert (default.equivalence(behind) <= default.equivalence(pairs) + 0.05).all()


@pytest.mark.parametrize("size", [100, 300, 1000, 3000, MAX_TEXT_BYTES])
def test_unrelated_texts_score_low_at_any_length(default, stsb_dev, size):
    generator, sentences = random.Random(size), sorted({left for left, _, _ in stsb_dev})

    def joined(part):
        return " ".join(part).encode()[:size].decode(errors="ignore")

    drawn = (generator.sample(sentences, 600) for _ in range(12))
    assert default.predict([(joined(d[:300]), joined(d[300:])) for d in drawn]).mean() < 1.5


def test_a_paragraph_and_its_rewording_score_high(default):
    assert default.predict([(PARAGRAPH, REWORDED)])[0] >= 3.5


@pytest.mark.parametrize("sentences", [5, 35])
def test_long_rewordings_score_high(default, stsb_dev, sentences):
    generator, rewordings = random.Random(0), [row[:2] for row in stsb_dev if row[2] >= 4.2]
    drawn = (zip(*generator.sample(rewordings, sentences), strict=True) for _ in range(12))
    assert np.mean(default.predict([tuple(map(" ".join, sides)) for sides in drawn])) >= 3.5

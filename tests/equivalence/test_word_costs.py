"""Equivalence's word costs against their oracle, and what may never change them."""

import random

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from tests.helpers import EDGE_PAIRS, default_dtype, needs_cuda, tensors
from tests.reference.equivalence import Judge
from tests.spelled import batch_of, make_spelled_model, phrase_pairs, spelled_pairs

PAIRS = EDGE_PAIRS + phrase_pairs() + spelled_pairs(500, 2) + spelled_pairs(6, 3, max_phrases=50)
EXACT_RULES = {
    "inversion",
    *("exact word", "question mark", "accent", "name", "decisive word", "unknown word"),
    *("negator", "antonym", "preposition", "order of a code", "moved negator", "swapped roles"),
}


@pytest.fixture(scope="module")
def model():
    return make_spelled_model(with_equivalence=True)


@pytest.fixture(scope="module")
def judge(model):
    return Judge(model)


@pytest.fixture(scope="module")
def costs(model):
    return total_costs(model, PAIRS)


def total_costs(model, pairs, batch_size=0, device="cpu"):
    """Sums, as most probabilities are too near 0 to compare; up to what float32 can tell."""
    left = torch.arange(len(pairs), device=device)
    analysis = model.analyse(model.read(*tensors(pairs, device)))
    compared = model.compare_texts(analysis, left, left + len(pairs), batch_size, 0.0, True)
    return -compared.equivalence.log().clamp(min=-80)


def assert_as_the_oracle(model, judge, pairs):
    batch = batch_of(model, pairs)
    expected = [judge.differences(*pair) for pair in pairs]
    by_side = zip(
        model.equivalence.differences(batch), model.equivalence.word_costs(batch), strict=True
    )
    for side, (found, costs) in enumerate(by_side):
        words = {(d.at, row): d for row, sides in enumerate(expected) for d in sides[side]}
        places = [divmod(cell, len(pairs)) for cell in found.cells.tolist()]
        assert sorted(places) == sorted(words)
        wanted = [words[place] for place in places]
        assert found.is_decisive.tolist() == [bool(word.rules) for word in wanted]
        assert found.classes.tolist() == [word.classes for word in wanted]
        assert_close(found.inputs, torch.tensor([w.inputs for w in wanted]).view_as(found.inputs))
        by_word = torch.zeros_like(costs)
        for place, word in words.items():
            by_word[place] = word.cost
        assert_close(costs, by_word)
    return expected


def test_equals_the_oracle_on_pairs_that_meet_every_rule(model, costs):
    judge = Judge(model)
    expected = assert_as_the_oracle(model, judge, PAIRS)
    assert set(judge.sole_rules) == EXACT_RULES
    assert {"synonym of a special word", "synonym of a preposition"} <= set(+judge.reached)
    inputs = torch.tensor([word.inputs for left, right in expected for word in left + right])
    assert (inputs.amax(0) > inputs.amin(0)).all()
    sums = [
        min(80, sum(word.cost for word in left + right)) if all(map(str.strip, pair)) else 80
        for pair, (left, right) in zip(PAIRS, expected, strict=True)
    ]
    assert_close(costs, torch.tensor(sums))


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.text(max_size=20) | st.text("ax 1.-/é?")] * 2), min_size=1))
def test_equals_the_oracle_on_any_unicode(model, judge, pairs):
    assert_as_the_oracle(model, judge, pairs)


def test_is_symmetric(model, costs):
    assert_close(total_costs(model, [pair[::-1] for pair in PAIRS]), costs)


@pytest.mark.parametrize("batch_size", [1, 7])
def test_is_unchanged_by_batch_size(model, costs, batch_size):
    assert_close(total_costs(model, PAIRS[::9], batch_size), costs[::9])


def test_is_unchanged_by_other_rows_and_their_padding(model, costs):
    pairs = PAIRS[::19]
    assert_close(torch.cat([total_costs(model, [pair]) for pair in pairs]), costs[::19])
    beside_a_long_row = total_costs(model, [("dog 東 " * 45, "the man " * 50), *pairs])
    assert_close(beside_a_long_row[1:], costs[::19])


def test_identical_texts_are_exactly_equivalent(model):
    pairs = [(text, f" {text.upper()} ") for text, _ in PAIRS if text.strip()]
    assert (model.equivalence(batch_of(model, pairs)) == 1).all()


def test_texts_that_are_only_respelled_are_exactly_equivalent(model, costs):
    is_respelled = model.compare(*tensors(PAIRS)).is_respelled
    assert is_respelled.sum() > 100
    assert (costs[is_respelled] == 0).all()


@pytest.mark.parametrize("pattern", ["{shared} {text}", "{text} {shared}"])
def test_is_unchanged_by_sixty_shared_words(pattern):
    """The word beside a difference is context, and so is a text's opening for its `?`."""
    model = make_spelled_model(with_equivalence=True, reach=96, respelling_reach=24)
    shared = " ".join(random.Random(0).choices(["kiwi", "jam", "yuzu", "zest", "okra"], k=60))
    pairs = [pair for pair in phrase_pairs() + spelled_pairs(300, 4) if "?" not in "".join(pair)]
    alone = [(f"rain {left} rain", f"rain {right} rain") for left, right in pairs]
    longer = [tuple(pattern.format(shared=shared, text=text) for text in pair) for pair in alone]
    expected = total_costs(model, alone)
    assert (expected > 0).sum() > 300
    assert_close(total_costs(model, longer), expected)


def test_shared_text_does_not_explain_a_word_by_repeating_it(model):
    shared = "Norway Sweden hot cold x > y x < y papá papa " * 5
    pairs = [("Norway", "Sweden"), ("hot", "cold"), ("x > y", "x < y"), ("papá", "papa")]
    for pattern in (shared + "{}", "{} " + shared):
        longer = [tuple(map(pattern.format, pair)) for pair in pairs]
        assert (total_costs(model, longer) >= model.equivalence.decisive_cost).all()


def test_is_scriptable(model):
    scripted, batch = torch.jit.script(model.equivalence), batch_of(model, PAIRS[:-6:3])
    for _ in range(3):  # TorchScript optimises after profiling the first calls
        assert_close(scripted(batch), model.equivalence(batch))


def test_makes_no_tensor_of_the_default_dtype(model, costs):
    with default_dtype(torch.bfloat16):
        assert_close(total_costs(model, PAIRS), costs, atol=0, rtol=0)


@needs_cuda
def test_is_the_same_on_cuda(costs):
    on_gpu = total_costs(make_spelled_model(with_equivalence=True).cuda(), PAIRS, device="cuda")
    assert_close(on_gpu.cpu(), costs, atol=1e-3, rtol=0)

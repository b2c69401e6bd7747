import dataclasses
import math
import random

import numpy as np
import pytest
import torch
from sklearn.metrics import log_loss, roc_auc_score

import stsnn
from scripts.accuracy.data import cases
from stsnn.runtime.pairs import as_pairs
from stsnn.training import equivalence
from stsnn.training.differences import PairDifferences
from stsnn.training.fine_tune import copy_of
from stsnn.training.splitting import split_by_text
from tests.helpers import EDGE_PAIRS, default_dtype, random_pairs
from tests.search.test_deduplicate import as_large

GOODS = ["camera", "printer", "speaker", "keyboard", "toaster", "kettle", "lamp", "router"]
COLOURS = ["black", "white", "red", "silver"]
UNRELATED = [
    ("A man is playing a guitar.", "The market fell sharply."),
    ("Snow fell", "She baked a cake"),
    ("How do I reset my password?", "Two dogs run on the beach"),
]


def listings(count, seed):
    """A stock number is a decisive difference, but here it does not matter, and a colour does."""
    generator, pairs, is_yes = random.Random(seed), [], np.arange(count) % 2 == 0
    for same in is_yes.tolist():
        name = f"{generator.choice(GOODS)} {generator.randrange(100, 9999)}"
        colour, other = generator.sample(COLOURS, 2)
        stock = f" {generator.randrange(10**6, 10**7)}" * (same or generator.random() < 0.3)
        pairs.append((f"{colour} {name}", f"{colour if same else other} {name}{stock}"))
    return pairs, is_yes


def tuned_on(parent, pairs, is_yes, splits=None):
    checkpoint, pairs = copy_of(parent._checkpoint), as_pairs(pairs)
    splits = splits or [split_by_text(pairs, 0.2, fold) for fold in range(2)]
    equivalence.tune_equivalence(checkpoint.model, pairs, is_yes, splits, 0)
    return stsnn.Scorer(checkpoint, "tensor")


@pytest.fixture(scope="module")
def tuned(tensor):
    return tuned_on(tensor, *listings(300, 0))


def test_differences_found_once_give_the_models_costs(tensor):
    pairs = [pair for pair in random_pairs(60) if all(pair)] + [("", "a dog")]
    model, rows = tensor.module, torch.arange(len(pairs)).flip(0)
    found = PairDifferences.of(model, as_pairs(pairs)).take(rows)
    weights = list(model.tables["costs"].buffers())
    each = model.equivalence.costs_of(found.inputs, found.classes, found.is_decisive, weights)
    assert found.sizes[0] == 0
    expected = tensor.equivalence(pairs)[::-1]
    np.testing.assert_allclose((-found.sums(each)).exp()[1:], expected[1:], rtol=1e-3, atol=1e-30)


def test_new_pairs_follow_the_labels(tensor, tuned):
    pairs, is_yes = listings(200, 1)
    before, after = tensor.equivalence(pairs), tuned.equivalence(pairs)
    assert roc_auc_score(is_yes, before) < 0.9
    assert roc_auc_score(is_yes, after) > 0.97
    assert log_loss(is_yes, after) < log_loss(is_yes, before) / 2
    np.testing.assert_array_equal(tuned.predict(pairs), tensor.predict(pairs))


def test_the_rest_stays_on_its_side(tuned):
    assert 0.75 <= tuned.module.equivalence.decisive_cost < 2
    assert tuned.equivalence([("red lamp 7", "red lamp 7"), ("", "lamp")]).tolist() == [1, 0]
    assert tuned.equivalence(UNRELATED).max() < 0.02
    assert (tuned.equivalence(cases("decisive.tsv", "different")) < 0.5).sum() >= 44
    assert (tuned.equivalence(cases("decisive.tsv", "same")) > 0.5).all()


def test_a_saved_fit_has_the_same_values_on_each_engine(tuned, engine, tmp_path):
    tuned.save(tmp_path)
    pairs = listings(40, 1)[0] + EDGE_PAIRS
    loaded = stsnn.load(tmp_path, "cpu", engine=engine)
    np.testing.assert_allclose(loaded.equivalence(pairs), tuned.equivalence(pairs), atol=1e-4)


def test_deduplication_follows_the_fitted_cost_of_a_number(tuned, engine, monkeypatch):
    scorer, texts = stsnn.Scorer(tuned._checkpoint, engine), list(listings(1, 1)[0][0])
    value = float(scorer.equivalence([texts])[0])
    as_large(monkeypatch)
    assert math.exp(-4) < 0.99 * value < 0.5
    assert scorer.deduplicate(texts, 1.0, min_equivalence=0.99 * value).kept == [0]
    assert scorer.deduplicate(texts, 1.0).kept == [0, 1]


def test_the_callers_torch_state_is_neither_read_nor_changed(tensor, tuned):
    pairs, is_yes = listings(300, 0)
    torch.rand(1)
    state = torch.get_rng_state()
    with torch.inference_mode(), torch.autocast("cpu"), default_dtype(torch.float64):
        again = tuned_on(tensor, pairs, is_yes)
    assert torch.equal(torch.get_rng_state(), state)
    np.testing.assert_array_equal(again.equivalence(pairs), tuned.equivalence(pairs))


def test_a_fit_that_is_worse_on_held_out_rows_is_dropped(tensor, monkeypatch):
    pairs, is_yes = listings(300, 0)
    # The held-out rows say the opposite of the others.
    is_yes[200:] ^= True
    monkeypatch.setattr(equivalence, "_STEPS", 30)
    after = tuned_on(tensor, pairs, is_yes, [(np.arange(200), np.arange(200, 300))]).equivalence(
        pairs
    )
    np.testing.assert_array_equal(after, tensor.equivalence(pairs))


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_change_nothing(tensor, seed, monkeypatch):
    monkeypatch.setattr(equivalence, "_STEPS", 40)
    pairs, is_yes = listings(300, seed)
    after = tuned_on(tensor, pairs, np.random.default_rng(seed).permutation(is_yes))
    np.testing.assert_array_equal(after.equivalence(pairs), tensor.equivalence(pairs))


def test_the_report_shows_no_gain_from_a_fit_that_was_dropped(native, monkeypatch):
    pairs, is_yes = listings(300, 0)
    monkeypatch.setattr(equivalence, "_STEPS", 20)
    monkeypatch.setattr(equivalence, "beats_chance", lambda *_: False)
    before, after = native.fit(pairs, is_yes, label_range="binary").fit_report.yes_no
    assert dataclasses.astuple(after["equivalence"]) == pytest.approx(
        dataclasses.astuple(before["equivalence"])
    )


@pytest.mark.parametrize(
    "pairs", [listings(30, 0)[0], [("a lamp", "a lamp"), ("", "a lamp")] * 100], ids=len
)
def test_too_few_usable_rows_change_nothing(tensor, pairs):
    after = tuned_on(tensor, pairs, np.arange(len(pairs)) % 2 == 0)
    probes = cases("decisive.tsv", "different")
    np.testing.assert_array_equal(after.equivalence(probes), tensor.equivalence(probes))


def test_a_model_without_the_head_is_left_alone():
    klue = stsnn.load("klue", "cpu")
    assert tuned_on(klue, *listings(100, 0)).module.config == klue.module.config

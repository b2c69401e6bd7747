"""`Scorer.fit`: what both methods share, and ridge."""

import copy
import math

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

import stsnn
from stsnn.training.labelled import as_labelled
from stsnn.training.ridge import tune_ridge
from tests.helpers import EDGE_PAIRS

METHODS = [{}, {"method": "gradient", "epochs": 8}, {"method": "gradient", "warm_start": False}]


def rmse(scorer, pairs, labels, domain=None):
    return np.sqrt(np.mean((scorer.predict(pairs, domain=domain) - labels) ** 2))


def unexplained(values, scores):
    """What is left of `values` after the best affine function of `scores`."""
    design = np.column_stack([np.ones(len(scores)), scores])
    return values - design @ np.linalg.lstsq(design, values, rcond=None)[0]


def reweighted_labels(scorer, pairs):
    """Noisy labels that follow the scores, and also what the features hold beyond the scores."""
    scores, features = scorer.predict(pairs), scorer.features(pairs)
    rest = unexplained(features / (features.std(0) + 0.05), scores)
    component = np.linalg.svd(rest, full_matrices=False)[0][:, 0]
    component *= np.sign(component[0]) / component.std()
    noise = np.random.default_rng(0).normal(0, 0.1, len(pairs))
    return (1.5 + 0.4 * scores + 0.5 * component + noise).clip(0, 5)


@pytest.mark.parametrize("options", METHODS)
def test_every_model_improves_keeps_the_promises_and_reloads(shipped, labelled, options, tmp_path):
    pairs = labelled[0]
    labels, before = reweighted_labels(shipped, pairs), shipped.predict(pairs)
    tuned = shipped.fit(
        pairs[:120] + EDGE_PAIRS, [*labels[:120], *[2] * len(EDGE_PAIRS)], **options
    )
    assert_array_equal(shipped.predict(pairs), before)
    best_rescaling = unexplained(labels[120:], before[120:]).std()
    assert rmse(tuned, pairs[120:], labels[120:]) < 0.9 * best_rescaling

    assert tuned.predict([("Go", "Go"), ("", "Go")]).tolist() == [5, 0]
    assert_allclose(
        tuned.predict([pair[::-1] for pair in pairs], 7), tuned.predict(pairs), atol=1e-4
    )
    tuned.save(tmp_path)
    reloaded = stsnn.load(tmp_path, "cpu", engine=shipped.engine)
    assert_array_equal(reloaded.predict(pairs), tuned.predict(pairs))


def test_from_zero_weights_ridge_is_scikit_learns_whatever_the_chunks(
    linear, labelled, monkeypatch
):
    scorer = copy.deepcopy(linear)
    (head := scorer.module.head).weight.data.zero_()
    monkeypatch.setattr("stsnn.training.labelled._BLOCK_ROWS", 50)
    rows = as_labelled(scorer.module, *labelled, None, None)
    tune_ridge(head, rows.head_inputs(scorer.module), 2.0, 0)
    expected = Ridge(2.0).fit(scorer.features(labelled[0]).astype(float), labelled[1])
    assert_allclose(head.weight.detach(), expected.coef_, atol=1e-4)
    assert head.bias.item() == pytest.approx(expected.intercept_, abs=1e-4)


def test_cross_validation_holds_the_weights_against_noise_and_frees_them_for_signal(
    linear, labelled
):
    pairs, labels = labelled
    head = linear.module.head
    own = linear.features(pairs) @ head.weight.detach().numpy() + head.bias.item()
    noisy = own + np.random.default_rng(0).normal(0, 0.3, len(own))
    rows = np.flatnonzero((noisy > 0) & (noisy < 5))

    def moved(tuned):
        return (tuned.module.head.weight - head.weight).norm()

    assert moved(linear.fit([pairs[row] for row in rows], noisy[rows])) < 0.3
    assert moved(linear.fit(pairs, labels)) > 0.8


@pytest.mark.parametrize("options", METHODS)
def test_only_the_heads_that_have_rows_change(labelled, options):
    scorer = stsnn.load("deeppurple-length", "cpu")
    long = [
        (f"{left} " * 12, f"{right} " * 12) for left, right in labelled[0] if len(left.split()) > 5
    ]
    pairs, labels = labelled[0] + long, [*labelled[1], *labelled[1][: len(long)]]
    tuned = scorer.fit(
        pairs, labels, domains=["OnWN"] * len(labelled[0]) + [None] * len(long), **options
    )
    old = scorer.module.head.state_dict()
    changed = [
        name
        for name, new in tuned.module.head.state_dict().items()
        if not torch.equal(new, old[name])
    ]
    assert sorted(changed) == [
        f"{head}.{name}" for head in ("fallback.bands.3", "heads.2") for name in ("bias", "weight")
    ]


@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, 5), (0, 100)])
def test_any_label_range_gives_the_same_scorer(default, labelled, low, high):
    pairs, labels = labelled
    scaled = pd.Series(low + labels * (high - low) / 5, index=range(len(labels), 0, -1))
    tuned = default.fit(pairs, scaled, label_range=(low, high))
    assert_allclose(tuned.predict(pairs), default.fit(pairs, labels).predict(pairs), atol=1e-3)


def test_binary_labels_may_be_given_as_the_ends_of_the_scale(default, labelled):
    pairs, flags = labelled[0], labelled[1] > 3.3
    tuned = default.fit(pairs, flags, label_range="binary")
    assert_array_equal(tuned.predict(pairs), default.fit(pairs, 5.0 * flags).predict(pairs))


@pytest.mark.parametrize("method", ["ridge", "gradient"])
@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1, 2, 3, 4], {}, "needs 10 labelled pairs or more, not 4"),
        ([3] * 20, {}, "all labels are 3"),
        ([1, 2, math.nan] + [3] * 17, {}, "row 2: the label is missing"),
        ([1, None] + [3] * 18, {}, "row 1: the label is None"),
        ([1, "high"] + [3] * 18, {}, "row 1: the label is 'high'"),
        ([0, 80] * 10, {}, "row 1: the label is 80, not from 0 to 5; set label_range"),
        ([0, 1] * 10, {}, "no label is above 1"),
        ([0, 2] * 10, {"label_range": (1, 5)}, "row 0: the label is 0, not from 1 to 5"),
        ([0, 0.5] * 10, {"label_range": "binary"}, "row 1: the label is 0.5, not 0 or 1"),
        ([0, 2] * 10, {"label_range": (5, 0)}, r"\(lowest, highest\)"),
        ([[0, 2]] * 20, {}, "one number for each pair"),
        ([0, 2] * 10, {"domains": "news"}, "unknown domain"),
        ([0, 2] * 10, {"alpha": 0}, "alpha must be positive"),
        ([0, 2] * 10, {"epoch": 3}, "epoch"),
    ],
)
def test_poor_labels_get_an_error_that_names_the_cause(
    default, labelled, method, labels, options, message
):
    with pytest.raises(stsnn.InputError, match=message):
        default.fit(labelled[0][: len(labels)], labels, method, **options)


@pytest.mark.parametrize("method", ["ridge", "gradient"])
def test_pairs_that_rules_decide_teach_nothing(default, method):
    with pytest.raises(stsnn.InputError, match="neither identical nor empty"):
        default.fit([("Go", "Go"), ("", "Go")] * 10, [5, 0] * 10, method)


def test_lengths_must_agree(default, labelled):
    with pytest.raises(stsnn.InputError, match="3 labels for 160 pairs"):
        default.fit(labelled[0], [1, 2, 3])

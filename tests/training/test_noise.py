"""How often `fit` accepts labels, over many seeds."""

import copy
import dataclasses

import numpy as np
import pytest
import torch

from stsnn.training import fine_tune
from stsnn.training.labelled import Labelled, as_labelled
from stsnn.training.targets import Targets


@pytest.fixture
def passes(tensor, labelled, monkeypatch):
    """Whether ridge accepts some labels. It moves only the head, so features are computed once."""
    model, made, targets_of = tensor.module, {}, Targets.of
    rows = as_labelled(model, *labelled, None, None).with_inputs(model)
    fixed = {id(part): part for part in model.children() if part is not model.head}

    def targets(parent, own, *least):
        if (key := (len(own), *least)) not in made:
            made[key] = targets_of(parent, own, *least)
        return dataclasses.replace(made[key], labelled=own)

    def scores(own, by):
        heads = torch.cat([by.head(inputs) for inputs, _, _ in own.head_inputs(by)])
        return heads.detach().numpy().clip(0, by.spelling.highest_score)

    np.testing.assert_allclose(scores(rows, model), rows.scores(model), atol=1e-4)
    monkeypatch.setattr(Targets, "of", targets)
    monkeypatch.setattr(Labelled, "scores", scores)
    monkeypatch.setattr(fine_tune, "copy_of", lambda parent: copy.deepcopy(parent, dict(fixed)))

    def fit(labels):
        own = dataclasses.replace(rows.take(np.arange(len(labels))), labels=np.float32(labels))
        return fine_tune.fine_tune(tensor._checkpoint, own, "ridge", None, 0, {})[1].is_better

    return fit


def test_at_most_2_of_200_shuffles_pass(passes, labelled):
    shuffles = (np.random.default_rng(seed).permutation(labelled[1]) for seed in range(200))
    assert sum(map(passes, shuffles)) <= 2


@pytest.mark.parametrize(("rows", "noise"), [(30, 0.1), (160, 0.6)])
def test_true_labels_pass_though_few_or_noisy(passes, labelled, rows, noise):
    errors = np.random.default_rng(0).normal(0, noise, (10, rows))
    assert all(map(passes, (labelled[1][:rows] + errors).clip(0, 5)))

import dataclasses

import numpy as np
import pytest

import stsnn
from stsnn.model.similarity import SimilarityModel
from stsnn.storage.checkpoint import Checkpoint
from tests.helpers import random_pairs


@pytest.fixture(scope="session")
def labelled(default):
    """Pairs that no rule decides, with labels that are a noisy, flattened copy of the scores."""
    pairs = [pair for pair in random_pairs(400, seed=3) if all(pair)]
    pairs = [pair for pair, score in zip(pairs, default.predict(pairs), strict=True) if score < 5][
        :160
    ]
    noise = np.random.default_rng(0).normal(0, 0.2, len(pairs))
    return pairs, (2.2 + 0.4 * default.predict(pairs) + noise).clip(0, 5)


@pytest.fixture(scope="session")
def linear(default, tensor, labelled):
    """`default`'s features under a linear head."""
    config = dataclasses.replace(tensor.module.config, head={"type": "linear"})
    untrained = stsnn.Scorer(Checkpoint(SimilarityModel(config, tensor.module.parts()), {}))
    return untrained.fit(labelled[0], default.predict(labelled[0]), alpha=1.0)

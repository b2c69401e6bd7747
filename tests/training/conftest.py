import numpy as np
import pytest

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

import math

import numpy as np
import pytest
from numpy.testing import assert_equal

import stsnn
from stsnn.lightning import PairsDataModule
from tests.helpers import random_pairs

PAIRS, LABELS = random_pairs(40), np.linspace(0, 5, 40)
METHODS = [{"method": "ridge"}, {"method": "gradient", "epochs": 2}]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method["method"])
class TestBothMethods:
    @pytest.mark.parametrize("alpha", [math.inf, math.nan, 0, 1e-300])
    def test_an_unusable_alpha_is_refused(self, default, method, alpha):
        with pytest.raises(stsnn.InputError, match=r"^alpha"):
            default.fit(PAIRS[:4] * 10, LABELS, alpha=alpha, **method)

    def test_a_huge_alpha_holds_the_weights(self, default, tensor, method):
        tuned = default.fit(PAIRS, LABELS, alpha=1e300, **method)
        assert tuned.module.head.weight.tolist() == tensor.module.head.weight.tolist()

    @pytest.mark.parametrize("seed", [2**64, -(2**63) - 1, 0.5, None])
    def test_an_unusable_seed_is_refused(self, default, method, seed):
        with pytest.raises(stsnn.InputError, match="seed must be a whole number"):
            default.fit(PAIRS, LABELS, seed=seed, **method)

    def test_the_last_seed_works(self, default, method):
        fits = (default.fit(PAIRS, LABELS, seed=seed, **method) for seed in (2**64 - 1, -1))
        assert_equal(*(tuned.predict(PAIRS) for tuned in fits))


def test_the_data_module_checks_its_seed(default):
    with pytest.raises(stsnn.InputError, match="seed"):
        PairsDataModule(default, PAIRS, LABELS, seed=2**64)


@pytest.mark.parametrize("option", ["learning_rate", "temperature"])
def test_an_infinite_option_is_refused(default, option):
    with pytest.raises(stsnn.InputError, match="finite"):
        default.fit(PAIRS, LABELS, "gradient", **{option: math.inf})


def test_a_huge_batch_is_all_rows(default):
    fits = (default.fit(PAIRS, LABELS, "gradient", epochs=2, batch_size=n) for n in (40, 2**64))
    assert_equal(*(tuned.predict(PAIRS) for tuned in fits))

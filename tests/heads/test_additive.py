import math

import pytest
import torch

import stsnn
from stsnn.builders.regression import Examples, fit_ridge
from stsnn.heads.additive import AdditiveHead
from stsnn.heads.base import HeadInput
from stsnn.model.config import Config

GROUPS = {"both": {"features": ["a", "b"]}, "gated": {"gate": "c", "features": ["a"]}}


def make_head():
    head = AdditiveHead(["a", "b", "c", "d"], GROUPS, units=3)
    with torch.no_grad():
        head.weight.normal_(generator=torch.Generator().manual_seed(0))
        head.slopes.add_(1)  # also where a group must not see a feature
        head.bias.fill_(0.5)
    return head


def test_each_term_is_a_small_network_of_its_own_features():
    head, features = make_head(), torch.rand(5, 4, generator=torch.Generator().manual_seed(0))
    slopes, shifts, weight = head.slopes.tolist(), head.shifts.tolist(), head.weight.tolist()

    def network(row, group, columns):
        return sum(
            weight[unit]
            * (
                math.tanh(sum(row[at] * slopes[at][unit] for at in columns) + shifts[unit])
                - math.tanh(shifts[unit])
            )
            for unit in range(3 * group, 3 * group + 3)
        )

    expected = torch.tensor(
        [
            [network(row, 0, [0, 1]), row[2] * network(row, 1, [0, 2]), network(row, 2, [3])]
            for row in features.tolist()
        ]
    )
    inputs = HeadInput(features, torch.zeros(5), torch.zeros(5))
    assert head.term_names([]) == ["both", "gated", "d"]
    torch.testing.assert_close(head.terms(inputs)[1], expected)
    torch.testing.assert_close(head(inputs), expected.sum(1) + 0.5)


def test_ridge_alone_fits_a_curve():
    features = torch.rand(500, 1, generator=torch.Generator().manual_seed(0))
    examples = Examples(features, torch.zeros(500), 16 * (features[:, 0] - 0.5).square())
    head = AdditiveHead(["a"])
    fit_ridge(head, examples, 1e-3)
    assert (head(examples.inputs()) - examples.labels).abs().mean() < 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": {"g": {"features": ["width"]}}}, "'width' is not among length_short"),
        ({"groups": {"g": ["length_short"]}}, "takes a list of 'features'"),
        ({"groups": ["length_short"]}, "must map"),
        ({"units": 0}, "units must be"),
    ],
)
def test_a_wrong_config_is_named(options, message):
    with pytest.raises(stsnn.ConfigError, match=message):
        Config({}, [{"type": "lengths"}], {"type": "additive", **options})

import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from stsnn.heads import LinearHead
from stsnn.training.ridge import fit_ridge


@pytest.mark.parametrize("alpha", [0.01, 1.0, 100.0])
def test_agrees_with_scikit_learn(alpha):
    generator = torch.Generator().manual_seed(0)
    features = torch.rand(200, 6, generator=generator)
    features[:, 5] = features[:, 4]  # collinear, as hit rates nearly are
    labels = features @ torch.arange(6.0) + torch.randn(200, generator=generator)
    head = LinearHead(6)
    fit_ridge(head, features, labels, alpha)
    expected = Ridge(alpha).fit(features.double().numpy(), labels.double().numpy())
    assert_allclose(head.weight.detach(), expected.coef_, atol=1e-5)
    assert_allclose(head(features).detach(), expected.predict(features.numpy()), atol=1e-4)

import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import stsnn
from stsnn.builders.regression import Examples, fit_ridge, select_backward
from stsnn.heads.gated import LengthGatedHead, PerDomainHead
from stsnn.heads.linear import LinearHead
from stsnn.training.ridge import cross_validate, fold_moments, random_folds


def make_examples(seed=0, shortest=1):
    generator = torch.Generator().manual_seed(seed)
    features = torch.rand(400, 6, generator=generator)
    features[:, 5] = features[:, 4]  # collinear, as hit rates nearly are
    lengths = torch.randint(2 * shortest, 90, [400], generator=generator) / 2
    labels = features[:, 1] * lengths / 10 + 3 * features[:, 4]
    return Examples(features, lengths, labels + torch.randn(400, generator=generator) / 4)


def by_scikit_learn(train, test, alpha=1.0):
    model = Ridge(alpha).fit(train.features.double().numpy(), train.labels.double().numpy())
    return model.predict(test.features.numpy())


def assert_predicts(head, examples, expected, domain=-1):
    for module in (head, torch.jit.script(head)):
        assert_allclose(module(examples.inputs(domain)).detach(), expected, atol=1e-4)


@pytest.mark.parametrize("alpha", [0.01, 1.0, 100.0])
def test_a_linear_head_agrees_with_scikit_learn(alpha):
    examples, head = make_examples(), LinearHead(6)
    fit_ridge(head, examples, alpha)
    assert_predicts(head, examples, by_scikit_learn(examples, examples, alpha))


@pytest.mark.parametrize(("low", "high"), [(0, 10), (10, 20), (20, 30), (30, 99)])
def test_a_band_learns_from_all_pairs_up_to_its_bound_and_predicts_its_own(low, high):
    examples, head = make_examples(), LengthGatedHead(6)
    fit_ridge(head, examples, 1.0)
    train = examples.rows(examples.lengths <= high)
    band = train.rows(train.lengths > low)
    assert high == 99 or (band.lengths == high).any()
    assert_predicts(head, band, by_scikit_learn(train, band))


def test_an_empty_band_learns_from_all_pairs():
    long, head = make_examples(shortest=11), LengthGatedHead(6)
    fit_ridge(head, long, 1.0)
    short = Examples(long.features, long.lengths * 0, long.labels)
    assert_predicts(head, short, by_scikit_learn(long, short))


@pytest.mark.parametrize("kind", [LinearHead, LengthGatedHead])
def test_each_domain_and_the_fallback_have_their_own_fit(kind):
    sets = {"news": make_examples(1), "glosses": make_examples(2)}
    pooled, head = (
        Examples.join(list(sets.values())),
        PerDomainHead({n: kind(6) for n in sets}, kind(6)),
    )
    fit_ridge(head, pooled, 1.0, sets)
    for domain, train in enumerate([pooled, *sets.values()], -1):
        alone = kind(6)
        fit_ridge(alone, train, 1.0)
        assert_predicts(head, pooled, alone(pooled.inputs()).detach(), domain)
    with pytest.raises(stsnn.InputError, match="no labelled pairs for domain 'glosses'"):
        fit_ridge(head, pooled, 1.0, {"news": sets["news"]})


def test_cross_validation_agrees_with_scikit_learn():
    examples, alphas = make_examples(), [0.01, 1.0, 100.0]
    folds = random_folds(len(examples), torch.Generator().manual_seed(0))
    features, labels = examples.features.double().numpy(), examples.labels.double().numpy()
    split = PredefinedSplit(folds.numpy())
    held_out = [cross_val_predict(Ridge(alpha), features, labels, cv=split) for alpha in alphas]
    errors = cross_validate(
        fold_moments(examples.features, examples.labels, folds), torch.tensor(alphas)
    )
    assert_allclose(errors, [((values - labels) ** 2).mean() for values in held_out], rtol=1e-6)


def test_backward_selection_drops_noise_and_one_of_two_copies():
    assert select_backward(make_examples(), 0.01, tolerance=0.02) in ([1, 4], [1, 5])

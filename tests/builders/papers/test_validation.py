import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge as SklearnRidge

from stsnn.builders.papers.validation import Ridge, folds_by_text, validate
from stsnn.builders.regression import Examples
from stsnn.runtime.pairs import as_pairs


def make_sets(sizes):
    """Each row's `lengths` is its number, so that a learner can tell what it was given."""
    generator = torch.Generator().manual_seed(0)
    features = torch.rand(sum(sizes.values()), 3, generator=generator)
    labels = 4 * features[:, 0] + torch.rand(len(features), generator=generator)
    everything = Examples(features, torch.arange(len(features)), labels)
    rows = everything.lengths.split(list(sizes.values()))
    sets = {name: everything.rows(own) for name, own in zip(sizes, rows, strict=True)}
    return sets, {name: examples.lengths % 5 for name, examples in sets.items()}


def test_pairs_that_texts_link_share_a_fold_and_folds_are_even():
    chain = [("a", "b"), ("c", "b"), ("c", "d")]
    folds = folds_by_text(as_pairs(chain + [(f"left {n}", f"right {n}") for n in range(22)]))
    assert len(folds[:3].unique()) == 1
    assert folds.bincount().tolist() == [5] * 5


def test_a_head_learns_from_its_pool_or_the_fallback_and_never_from_what_it_scores():
    sets, folds = make_sets({"a": 10, "b": 10, "c": 10})
    learned = {}

    def learner(train, test):
        learned[tuple(test.lengths.tolist())] = set(train.lengths.tolist())
        return test.features[:, 0].double()

    validate(sets, folds, learner, pools=[["a", "b"]], fallback=["b", "c"])
    assert len(learned) == 3 * (5 + 1)
    assert all(train.isdisjoint(test) for test, train in learned.items())
    assert learned[0, 5] == set(range(20)) - {0, 5, 10, 15}
    assert learned[20, 25] == set(range(20, 30)) - {20, 25}
    assert learned[tuple(range(10))] == set(range(10, 30))
    assert learned[tuple(range(10, 20))] == set(range(20, 30))


def test_the_figures_are_those_of_scikit_learn():
    sets, folds = make_sets({"a": 30, "b": 60})

    def scores(train, test):
        fitted = SklearnRidge(2.0).fit(train.features.numpy(), train.labels.numpy())
        return fitted.predict(test.features.numpy())

    expected = []
    for name, other in ("ab", "ba"):
        examples, own = sets[name], np.zeros(len(sets[name]))
        for held in (folds[name] == fold for fold in range(5)):
            own[held.numpy()] = scores(examples.rows(~held), examples.rows(held))
        new, labels = scores(sets[other], examples), examples.labels.numpy()
        pearsons = [np.corrcoef(found, labels)[0, 1] for found in (own, new)]
        expected.append([*pearsons, np.sqrt(np.mean((new - labels) ** 2))])
    expected = np.average(expected, axis=0, weights=[30, 60])
    assert validate(sets, folds, Ridge(2.0)) == pytest.approx(expected, abs=1e-5)

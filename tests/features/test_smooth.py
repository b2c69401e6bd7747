"""The smooth forms: their limits, their gradients, and what they sum over."""

import itertools
import math

import pytest
import torch
from torch.autograd import gradcheck
from torch.func import functional_call
from torch.testing import assert_close

from stsnn.features import smooth
from stsnn.features.word_lcs import best_alignment
from stsnn.heads.base import HeadInput
from stsnn.heads.gated import LengthGatedHead
from tests.helpers import EDGE_PAIRS, make_model, random_pairs, tensors
from tests.reference import features as oracles
from tests.reference.tables import WordVectors

SMOOTH_TYPES = ["alignment", "soft_hit_rates", "soft_containment", "word_lcs"]
PAIRS = EDGE_PAIRS + random_pairs(60)
TINY = [("a man sings", "the dog sings runs"), ("dog dog man", "man is")]


def uniform(*shape):
    return torch.rand(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))


def boltzmann(values, temperature):
    weights = [math.exp(value / temperature) for value in values]
    return sum(v * w for v, w in zip(values, weights, strict=True)) / sum(weights)


@pytest.fixture(params=SMOOTH_TYPES)
def model(request):
    return make_model([{"type": request.param, "table": "word_vectors"}])


def compute(model, pairs, temperature, batch_size=0):
    return model.compare(*tensors(pairs), batch_size, temperature).features


def test_tends_to_the_exact_form(model):
    exact = compute(model, PAIRS, 0.0)
    errors = [(compute(model, PAIRS, t) - exact).abs().max() for t in (0.3, 0.03, 0.003, 0.0003)]
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 0.05
    assert errors[-1] < 0.002


def test_is_symmetric_scriptable_and_unchanged_by_padding(model):
    values = compute(model, PAIRS, 0.1)
    assert_close(compute(model, [pair[::-1] for pair in PAIRS], 0.1), values)
    assert_close(compute(model, PAIRS, 0.1, batch_size=1), values)
    assert_close(compute(torch.jit.script(model), PAIRS, 0.1), values)


@pytest.mark.parametrize("temperature", [0.001, 0.1])
def test_identical_and_empty_texts_have_finite_gradients(model, temperature):
    compute(model.requires_grad_(), [*EDGE_PAIRS, ("a dog", "a dog")], temperature).sum().backward()
    gradient = model.tables["word_vectors"].vectors.grad
    assert gradient.isfinite().all()


def test_passes_gradcheck(model, monkeypatch):
    feature, seen = model.views[0].features[0], []
    forward = feature.forward
    monkeypatch.setattr(feature, "forward", lambda batch: seen.append(batch) or forward(batch))
    compute(model, TINY, 0.2)
    mask = seen[0].left.mask.unsqueeze(1) & seen[0].right.mask

    def of_matrix(matrix):
        return forward(seen[0]._replace(similarities={feature.matrix: matrix * mask}))

    assert gradcheck(of_matrix, uniform(*mask.shape).requires_grad_())


def test_the_smooth_maximum_is_a_boltzmann_mean_of_the_real_values():
    values, mask = uniform(5), torch.tensor([True, True, False, True, False])
    expected = boltzmann(values[mask].tolist(), 0.2)
    assert smooth.maximum(values, mask, 0, 0.2).item() == pytest.approx(expected)


@pytest.mark.parametrize("temperature", [0.0, 0.1, 1.0])
def test_the_lcs_ranges_over_every_alignment_once(temperature):
    similarity, mask = uniform(4, 5, 1), torch.zeros(4, 5, 1, dtype=torch.bool)
    mask[:3, :4] = True
    totals = torch.tensor(
        [
            sum(similarity[i, j, 0].item() for i, j in zip(rows, columns, strict=True))
            for size in range(4)
            for rows in itertools.combinations(range(3), size)
            for columns in itertools.combinations(range(4), size)
        ]
    )
    expected = temperature * (totals / temperature).logsumexp(0) if temperature else totals.max()
    assert best_alignment(similarity, mask, temperature).item() == pytest.approx(expected.item())


def test_smooth_containment_ranges_over_every_pair_of_ngrams():
    model = make_model([{"type": "soft_containment", "table": "word_vectors"}])
    table = WordVectors(model.tables["word_vectors"])

    def match(a, b):
        return 1 if a == b else math.exp((0.99 * table.similarity(a, b) - 1) / 0.2)

    def share(own, other):
        grams = {gram for n in (1, 2) for gram in oracles.ngrams(own, n)}
        rivals = [
            [math.prod(map(match, gram, rival)) for rival in oracles.ngrams(other, len(gram))]
            for gram in grams
        ]
        return sum(boltzmann(values, 0.2) for values in rivals) / len(grams)

    expected = [[(share(a.split(), b.split()) + share(b.split(), a.split())) / 2] for a, b in TINY]
    assert_close(compute(model, TINY, 0.2), torch.tensor(expected))


def test_the_smooth_gate_mixes_bands_tends_to_the_hard_one_and_passes_gradcheck():
    head = LengthGatedHead(1, bounds=[10, 20]).double()
    for value, band in enumerate(head.bands):
        band.bias.data.fill_(value**2)
    lengths = torch.tensor([0, 10, 10.5, 20, 20.5, 99], dtype=torch.float64)

    def scores(temperature, edges=head.edges):
        inputs = HeadInput(uniform(6, 1), lengths, torch.zeros(6), temperature)
        return functional_call(head, {"edges": edges}, (inputs,))

    assert scores(0.0).tolist() == [0, 0, 1, 1, 4, 4]
    assert_close(scores(0.0005), scores(0.0))
    first, second = (torch.sigmoid(lengths - edge) for edge in (10.25, 20.25))
    assert_close(scores(0.05), 0 * (1 - first) + 1 * (first - second) + 4 * second)
    assert gradcheck(lambda edges: scores(0.05, edges), head.edges.clone().requires_grad_())

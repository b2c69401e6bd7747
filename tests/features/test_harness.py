"""The checks that every feature passes. A new feature needs only an oracle of the same name."""

import inspect

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from stsnn.features import FEATURE_TYPES
from tests.helpers import EDGE_PAIRS, make_model, needs_cuda, random_pairs, tensors
from tests.reference import features as oracles
from tests.reference.text import words
from tests.reference.vectors import Table

PAIRS = EDGE_PAIRS + random_pairs(200) + random_pairs(3, seed=1, max_words=60)


def specs():
    for name, kind in FEATURE_TYPES.items():
        parameters = inspect.signature(kind).parameters
        spec = {"type": name} | ({"table": "vectors"} if "table" in parameters else {})
        yield pytest.param(spec, id=name)
        if "max_order" in parameters:
            yield from (pytest.param(spec | {"max_order": n}, id=f"{name}-{n}") for n in (1, 5))


@pytest.fixture(scope="module", params=list(specs()))
def spec(request):
    return request.param


@pytest.fixture(scope="module")
def model(spec):
    return make_model([spec])


@pytest.fixture(scope="module")
def values(model):
    return compute(model, PAIRS)


def compute(model, pairs, batch_size=0, device="cpu"):
    return model.compare(*tensors(pairs, device), batch_size).features


def expected(spec, model, pairs):
    options = {key: value for key, value in spec.items() if key != "type"}
    if "table" in options:
        options["table"] = Table(model.tables[options["table"]])
    oracle = getattr(oracles, spec["type"])
    return torch.tensor([oracle(words(left), words(right), **options) for left, right in pairs])


def test_equals_its_oracle_on_every_row(spec, model, values):
    assert values.shape == (len(PAIRS), len(model.feature_names))
    assert_close(values, expected(spec, model, PAIRS))


@settings(max_examples=20)
@given(st.lists(st.tuples(st.text(max_size=30), st.text(max_size=30)), min_size=1, max_size=6))
def test_equals_its_oracle_on_any_unicode(spec, model, pairs):
    assert_close(compute(model, pairs), expected(spec, model, pairs))


@pytest.mark.parametrize("batch_size", [1, 7])
def test_is_unchanged_by_batch_size(model, values, batch_size):
    assert_close(compute(model, PAIRS, batch_size), values)


def test_is_unchanged_by_other_rows_and_their_padding(model, values):
    alone = torch.cat([compute(model, [pair]) for pair in PAIRS[:40]])
    assert_close(alone, values[:40])
    beside_a_long_row = compute(model, [("dog 東 " * 25, "the man " * 30), *PAIRS[:40]])
    assert_close(beside_a_long_row[1:], alone)


def test_is_symmetric(model, values):
    assert_close(compute(model, [(right, left) for left, right in PAIRS]), values)


def test_is_in_range_and_varies(model, values):
    low, high = model.features[0].bounds
    assert values.min() >= low
    assert values.max() <= high
    assert (values.std(0) > 0.05).all()


def test_is_scriptable(model, values):
    scripted = torch.jit.script(model)
    for _ in range(3):  # TorchScript optimises after profiling the first calls
        assert_close(compute(scripted, PAIRS), values)
    assert compute(scripted, []).shape == (0, values.size(1))


def test_makes_no_tensor_on_the_default_device(model, values):
    inputs = tensors(PAIRS)
    with torch.device("meta"):  # a tensor made without the inputs' device would now have no data
        assert_close(model.compare(*inputs).features, values)


def test_sends_finite_gradients_to_its_table(spec):
    model = make_model([spec]).requires_grad_()
    features = compute(model, PAIRS)
    assert features.requires_grad == ("table" in spec)
    if features.requires_grad:
        features.sum().backward()
        table = model.tables["vectors"]
        assert all(p.grad.isfinite().all() for p in table.parameters() if p.grad is not None)
        assert table.vectors.grad.any()
        assert table.piece_vectors.grad.any()


@needs_cuda
def test_is_the_same_on_cuda(spec, values):
    on_gpu = compute(make_model([spec]).cuda(), PAIRS, device="cuda")
    assert_close(on_gpu.cpu(), values, atol=1e-4, rtol=0)

"""The checks that every feature passes. A new feature needs only an oracle of the same name."""

import inspect
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from scripts.benchmarks.cuda_branches import cuda_branches
from stsnn.features import FEATURE_TYPES
from stsnn.model.config import Config
from tests.helpers import (
    EDGE_PAIRS,
    REFERENCE_PAIRS,
    default_dtype,
    make_model,
    make_tables,
    needs_cuda,
    random_pairs,
    shuffled_pairs,
    tensors,
)
from tests.reference import contrasts
from tests.reference import features as oracles
from tests.reference import tables as table_oracles
from tests.reference.annotate import chosen_words
from tests.reference.spelling import Reader, Respelled
from tests.spelled import make_spelled_model, spelled_pairs

PAIRS = EDGE_PAIRS + random_pairs(150) + shuffled_pairs(50) + random_pairs(3, seed=1, max_words=60)
SPELLED_PAIRS = EDGE_PAIRS + spelled_pairs(200) + spelled_pairs(3, seed=1, max_phrases=30)
# Each is tried on every feature that takes it.
OPTIONS = [
    {"max_order": 1},
    {"max_order": 5},
    {"normalise": "sum"},
    {"normalise": "product"},
    {"affixes": True},
    {"levels": 3, "unmatched_scale": 0.5},
    {"scale": 4.0},
    {"limit": 1.5},
    {"link_floor": 0.5, "link_margin": 0.3},
]


def specs():
    """Each feature with every type of table that can drive it, and with each of its options."""
    tables = make_tables()
    for name, kind in FEATURE_TYPES.items():
        if kind.reads_tokens:
            continue
        parameters = inspect.signature(kind).parameters
        plain = [{"type": name}]
        if "table" in parameters:
            reads = kind("any").reads
            plain = [{"type": name, "table": t} for t in tables if reads in tables[t].provides]
            if not kind.reads_sentence_vectors:  # its word similarities are its parent's
                plain = [spec for spec in plain if spec["table"] != "contextual_vectors"]
        if name == "word_network":  # with any other table, rounding may pick the partners
            plain = [{"type": name, "table": "integer_vectors"}]
        yield from plain
        yield from (plain[0] | option for option in OPTIONS if option.keys() <= parameters.keys())
        if "measure" in parameters:
            for table in ("distributional", "wordnet"):
                measures = [m for m in tables[table].provides if m not in ("vectors", "similarity")]
                if name == "match_profile":  # its ramps on top of these magnify rounding 175 times
                    measures = [m for m in measures if not m.startswith("strict")]
                chosen = measures if name == "alignment" else measures[:1]
                yield from ({"type": name, "table": table, "measure": m} for m in chosen)
        yield plain[0] | {"form": "lemma", "words": "content"}
    for form, words in [("stem", "all"), ("surface", "non_stop"), ("lemma", "adverbs")]:
        yield {"type": "soft_hit_rates", "table": "word_vectors", "form": form, "words": words}
    yield {
        "type": "alignment",
        "table": "distributional",
        "form": "tagged_lemma",
        "words": "keywords",
    }


def spelled_specs():
    """The features of `default`, as it has them: in a model that sees through spelling."""
    config = Config.from_yaml(Path(__file__).parents[2] / "configs/default.yaml")
    for spec in config.features:
        table = {"table": config.tables[spec["table"]]["type"]} if "table" in spec else {}
        yield spec | table | {"spelling": "spelled"}


SPECS = [*specs(), *spelled_specs()]


def build(spec):
    feature = {key: value for key, value in spec.items() if key != "spelling"}
    return (make_spelled_model if "spelling" in spec else make_model)([feature])


def test_every_feature_is_tried():
    assert {spec["type"] for spec in SPECS} == set(FEATURE_TYPES)


@pytest.fixture(scope="module", params=SPECS, ids=lambda spec: "-".join(map(str, spec.values())))
def spec(request):
    return request.param


@pytest.fixture(scope="module")
def model(spec):
    return build(spec)


@pytest.fixture(scope="module")
def pairs(spec):
    return SPELLED_PAIRS if "spelling" in spec else PAIRS


@pytest.fixture(scope="module")
def values(model, pairs):
    return compute(model, pairs)


def compute(model, pairs, batch_size=0, device="cpu"):
    return model.compare(*tensors(pairs, device), batch_size).features


@pytest.fixture(scope="module")
def expected(spec, model):
    """The oracle's values for any pairs. It gets an oracle of each table that the feature needs."""
    options = dict(spec)
    oracle = (vars(oracles) | vars(contrasts))[options.pop("type")]
    choice = options.pop("form", "surface"), options.pop("words", "all")
    options.pop("measure", None)
    reader = options.pop("spelling", None) and Reader(model)
    arguments = inspect.signature(FEATURE_TYPES[spec["type"]]).bind_partial(**options)
    arguments.apply_defaults()
    for name, reads in model.views[0].features[0].needs():
        table = model.tables[name]
        parameter = next(key for key, value in arguments.arguments.items() if value == name)
        options[parameter] = getattr(table_oracles, type(table).__name__)(table, reads)
        if reader and reads == "similarity":
            options[parameter] = Respelled(options[parameter])
    if "references" in inspect.signature(oracle).parameters:
        options["references"] = [
            [chosen_words(t, *choice) for pair in REFERENCE_PAIRS for t in pair]
        ] * 2

    def of_pairs(pairs):
        if reader:
            texts = [reader.read_pair(*pair) for pair in pairs]
        else:
            texts = [[chosen_words(text, *choice) for text in pair] for pair in pairs]
        return torch.tensor([oracle(left, right, **options) for left, right in texts])

    return of_pairs


def test_equals_its_oracle_on_every_row(model, values, expected, pairs):
    assert values.shape == (len(pairs), len(model.feature_names))
    assert_close(values, expected(pairs))


@pytest.mark.parametrize("option", OPTIONS, ids=str)
def test_an_option_is_tried_and_changes_the_values(option):
    tried = [spec for spec in SPECS if option.items() <= spec.items()]
    assert tried
    for spec in tried:
        plain = {key: value for key, value in spec.items() if key not in option}
        assert not torch.equal(*(compute(build(s), PAIRS) for s in (spec, plain)))


@settings(max_examples=20)
@given(st.lists(st.tuples(st.text(max_size=30), st.text(max_size=30)), min_size=1, max_size=6))
def test_equals_its_oracle_on_any_unicode(model, expected, drawn):
    assert_close(compute(model, drawn), expected(drawn))


@pytest.mark.parametrize("batch_size", [1, 7])
def test_is_unchanged_by_batch_size(model, values, batch_size, pairs):
    assert_close(compute(model, pairs, batch_size), values)


def test_is_unchanged_by_other_rows_and_their_padding(model, values, pairs):
    alone = torch.cat([compute(model, [pair]) for pair in pairs[:40]])
    assert_close(alone, values[:40])
    beside_a_long_row = compute(model, [("dog 東 " * 25, "the man " * 30), *pairs[:40]])
    assert_close(beside_a_long_row[1:], alone)


def test_is_symmetric(model, values, pairs):
    assert_close(compute(model, [(right, left) for left, right in pairs]), values)


def test_is_in_range_and_varies(model, values):
    low, high = model.views[0].features[0].bounds
    assert values.min() >= low
    assert values.max() <= high
    assert (values.std(0) > 0.05).all()


def test_is_scriptable(model, values, pairs):
    scripted = torch.jit.script(model)
    for _ in range(3):  # TorchScript optimises after profiling the first calls
        assert_close(compute(scripted, pairs), values)
    assert compute(scripted, []).shape == (0, values.size(1))


def test_makes_no_tensor_on_the_default_device(model, values, pairs):
    inputs = tensors(pairs)
    with torch.device("meta"):  # a tensor made without the inputs' device would now have no data
        assert_close(model.compare(*inputs).features, values)


@pytest.mark.parametrize("temperature", [0.0, 0.1])
def test_makes_no_tensor_of_the_default_dtype(model, temperature, pairs):
    inputs = tensors(pairs[:60])
    expected = model.compare(*inputs, 0, temperature)
    with default_dtype(torch.bfloat16):  # as a quotient of integers, or one times a float, would be
        assert_close(model.compare(*inputs, 0, temperature), expected, atol=0, rtol=0)


def test_sends_finite_gradients_to_its_table(spec, pairs):
    model = build(spec).requires_grad_()
    temperature = 0.1 if spec["type"] == "soft_containment" else 0.0
    features = model.compare(*tensors(pairs), 0, temperature).features
    assert features.requires_grad == (
        spec.get("table")
        in ("word_vectors", "contextual_vectors", "integer_vectors", "affect", "distributional")
    )
    if features.requires_grad:
        features.sum().backward()
        gradients = [p.grad for p in model.tables.parameters() if p.grad is not None]
        assert gradients
        assert all(gradient.isfinite().all() and gradient.any() for gradient in gradients)


def test_is_the_same_on_cudas_branches_with_tf32(model, values, pairs):
    with cuda_branches(tf32=True):
        found = compute(model, pairs)
    assert_close(found, values, atol=2e-5, rtol=0)


@needs_cuda
def test_is_the_same_on_cuda(spec, values, pairs):
    on_gpu = compute(build(spec).cuda(), pairs, device="cuda")
    assert_close(on_gpu.cpu(), values, atol=1e-4, rtol=0)

"""What the tensor modules do only on a GPU, run on the CPU. The `cuda` tests need a real one."""

import pytest
import torch
from numpy.testing import assert_allclose
from torch.testing import assert_close

from scripts.benchmarks.cuda_branches import cuda_branches
from stsnn.runtime.pairs import as_pairs
from stsnn.tables.products import product
from stsnn.training.differences import PairDifferences
from tests.engines import shared_scorer
from tests.helpers import EDGE_PAIRS, random_pairs
from tests.spelled import phrase_pairs, spelled_pairs

ORDINARY = spelled_pairs(1500)
LONG = tuple(" ".join(" ".join(side).split()[:300]) for side in zip(*ORDINARY, strict=True))
PAIRS = [*EDGE_PAIRS, *phrase_pairs(), *random_pairs(100), *ORDINARY[:300], LONG]


@pytest.fixture(autouse=True)
def one_thread():
    """Other threads would take the CPU's branches."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def counted(call, pairs, **options):
    with cuda_branches() as counts:
        call(pairs, **options)
    return counts


@pytest.mark.parametrize("name", ["default", "klue", "deeppurple"])
def test_scores_are_the_cpus_even_with_tf32(name):
    scorer = shared_scorer(name, "tensor")
    with cuda_branches(tf32=True):
        scores, equivalence = scorer.predict(PAIRS), scorer.equivalence(PAIRS)
    assert_allclose(scores, scorer.predict(PAIRS), atol=1e-4)
    assert_allclose(equivalence, scorer.equivalence(PAIRS), atol=1e-4)


@pytest.mark.parametrize("pair", [("", ""), (" ", "?"), ("\u0301", "5"), ("a", "an"), ("n't", "-")])
def test_a_call_with_next_to_nothing_in_it(tensor, pair):
    with cuda_branches():
        found = tensor.features([pair]), tensor.equivalence([pair]), tensor.predict([])
    assert_allclose(found[0], tensor.features([pair]), atol=1e-5)
    assert_allclose(found[1], tensor.equivalence([pair]), atol=1e-5)
    assert found[2].shape == (0,)


def test_search_explanations_and_training_inputs_are_the_cpus(tensor):
    texts, pair = [left for left, _ in ORDINARY[:60]] * 2, ("two hot dogs", "3 cold dogs, not 2")

    def results():
        found = tensor.explain(*pair)
        hits = tensor.match(texts[:9], texts[5:60])
        listed = [(word.text, word.side) for word in found.differences]
        kept = tensor.deduplicate(texts).kept
        return found.contrasts, listed, [[hit["id"] for hit in own] for own in hits], list(kept)

    with cuda_branches(tf32=True):
        found, inputs = results(), PairDifferences.of(tensor.module, as_pairs(ORDINARY[:60]))
    assert found == results()
    assert_close(vars(inputs), vars(PairDifferences.of(tensor.module, as_pairs(ORDINARY[:60]))))


def test_a_product_keeps_its_precision_and_gradient_where_a_plain_one_does_not():
    generator = torch.Generator().manual_seed(0)
    first, second = torch.randn(2, 40, 40, generator=generator).unbind()
    exact = (first.double() @ second.double()).float()
    with cuda_branches(tf32=True):
        plain, guarded = first @ second, product(first, second)
    assert (plain - exact).abs().max() > 1e-2
    assert (guarded - exact).abs().max() < 2e-5
    with cuda_branches():
        total = product(first.requires_grad_(), second.requires_grad_()).sum()
    expected = torch.autograd.grad((first @ second).sum(), (first, second))
    assert_close(torch.autograd.grad(total, (first, second)), expected)


@pytest.mark.parametrize("call", ["predict", "equivalence"])
def test_a_call_waits_seldom_however_many_batches_it_has(tensor, call):
    one = counted(getattr(tensor, call), ORDINARY[:100])
    many = counted(getattr(tensor, call), ORDINARY[:100], batch_size=10)
    assert many.operations > 2 * one.operations
    assert one.waits == many.waits
    assert 0 < one.waits.total() <= 15


def test_a_long_pair_adds_few_operations_and_floats_are_summed_in_order(tensor):
    plain, joined = (counted(tensor.equivalence, ORDINARY + more) for more in ([], [LONG]))
    assert joined.operations <= 1.3 * plain.operations
    assert joined.unordered_sums == 0


def test_only_the_values_of_words_are_float64(tensor):
    """So there are as many for any number of pairs of the same texts."""
    texts = [left for left, _ in ORDINARY[:20]]
    same, more = (
        counted(lambda rows: tensor.similarity_matrix(texts[:rows], texts[rows:]), rows)
        for rows in (1, 10)
    )
    assert more.cells > same.cells
    assert more.float64_cells == same.float64_cells

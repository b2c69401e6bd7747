import torch

from scripts.benchmarks.cuda_branches import cuda_branches
from stsnn.model.analysis import extents_of
from stsnn.model.planning import Plan, in_groups, plan_batches
from stsnn.text.strings import split_strings
from tests.helpers import make_model, make_tokenizer, tensors


def plan(left, right, max_pairs=0):
    extents = extents_of(split_strings(left + right, make_tokenizer()).words, True)
    plans = plan_batches(extents, *torch.arange(2 * len(left)).chunk(2), max_pairs)
    batches = [rows for rows, _ in plans]
    for rows, widths in plans:
        for side, width in zip((left, right), widths, strict=True):
            assert width >= max(len(side[row].split()) for row in rows)
    assert sorted(torch.cat(batches).tolist()) == list(range(len(left)))
    return [batch.tolist() for batch in batches]


def test_a_long_pair_has_a_batch_to_itself():
    left = ["a man sings"] * 99
    left.insert(40, "word " * 1600)
    batches = plan(left, ["a dog"] * 100)
    assert batches[0] == [40]
    assert len(batches) == 2


def test_batch_size_is_an_upper_limit():
    assert [len(batch) for batch in plan(["a"] * 10, ["b"] * 10, max_pairs=4)] == [4, 4, 2]


def test_a_gpus_batches_are_few_and_not_mostly_padding():
    sizes = (torch.randn(5000, generator=torch.Generator().manual_seed(0)) / 2 + 2.2).exp().long()
    texts = ["a " * size for size in sizes.tolist()]
    extents, rows = extents_of(split_strings(texts, make_tokenizer()).words, False), sizes.argsort()
    with cuda_branches():
        plans = plan_batches(extents, rows, rows, 0)
    assert len(plans) <= 8
    assert sizes.square().sum() >= sum(len(rows) * a * b for rows, (a, b) in plans) / 2


def test_batches_are_laid_out_together_within_a_bound():
    plans = [Plan(torch.arange(25), [1600, 1600])] * 6
    assert [len(group) for group in in_groups(plans)] == [1] * 6
    assert [len(group) for group in in_groups([Plan(torch.arange(3000), [12, 12])] * 6)] == [4, 2]
    with cuda_branches():
        assert [len(group) for group in in_groups(plans)] == [4, 2]


def test_a_matrix_is_computed_once_a_batch_and_only_if_it_is_read(monkeypatch):
    def matrices_computed(*types):
        model = make_model([{"type": name, "table": "word_vectors"} for name in types])
        table, calls = model.tables["word_vectors"], []
        similarity = table.similarities
        monkeypatch.setattr(table, "similarities", lambda *a: calls.append(a) or similarity(*a))
        model(*tensors([("a man", "the dog")]))
        return len(calls)

    assert matrices_computed("centroid") == 0
    assert matrices_computed("alignment", "soft_hit_rates") == 1

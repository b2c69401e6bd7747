import torch

from stsnn.model.analysis import extents_of
from stsnn.model.batching import plan_batches
from stsnn.text.strings import split_strings
from tests.helpers import make_model, make_tokenizer, tensors


def plan(left, right, max_pairs=0):
    extents = extents_of(split_strings(left + right, make_tokenizer()).words, True)
    batches = plan_batches(extents, *torch.arange(2 * len(left)).chunk(2), max_pairs)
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

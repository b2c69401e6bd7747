"""The window layer. The harness of features holds it to the oracle."""

import itertools

import pytest
import torch
from torch.testing import assert_close

from scripts.benchmarks.cuda_branches import cuda_branches
from stsnn.tables.base import Entries
from stsnn.tables.contextual import ContextualVectors
from stsnn.tables.pooling import sentence_vectors
from stsnn.text.ragged import offsets_of
from tests.helpers import make_contextual_vectors


def drawn(lengths, units, dtype=torch.float32):
    """Entries with a window layer, and texts of these lengths."""
    generator = torch.Generator().manual_seed(0)
    shapes = [(9, 4), (9,), (12, units), (2, units), (units,), (units,), (units, 4)]
    vectors, weights, *layer = (torch.randn(s, generator=generator, dtype=dtype) for s in shapes)
    classes = torch.randint(1, 4, [9], generator=generator, dtype=torch.int32)
    window = [classes, *(values / units**0.5 for values in layer)]
    ids = torch.randint(9, [sum(lengths)], generator=generator, dtype=torch.int32)
    entries = Entries(torch.arange(9), vectors, weights.sigmoid(), [], window)
    return entries, ids, offsets_of(torch.tensor(lengths))


@pytest.mark.parametrize("lengths", [[0, 0, 3, 62, 0, 1, 200, 7, 0, 60, 5, 0], [1, 300], [0, 0]])
def test_a_text_has_its_own_vector_in_any_block(lengths):
    entries, ids, offsets = drawn(lengths, 8192)  # so a block has 65 words
    alone = [
        sentence_vectors(entries, ids[start:end], torch.tensor([0, end - start]))
        for start, end in itertools.pairwise(offsets.tolist())
    ]
    assert_close(sentence_vectors(entries, ids, offsets), torch.cat(alone), atol=1e-4, rtol=1e-4)
    with cuda_branches() as counts:
        unblocked = sentence_vectors(entries, ids, offsets)
    assert_close(unblocked, torch.cat(alone), atol=1e-4, rtol=1e-4)
    assert (counts.waits.total(), counts.unordered_sums) == (0, 0)


def test_gradients_reach_every_float():
    entries, ids, offsets = drawn([3, 1, 4], 3, torch.float64)

    def vectors_of(vectors, weights, *layer):
        window = [entries.window[0], *layer]
        return sentence_vectors(Entries(entries.rows, vectors, weights, [], window), ids, offsets)

    floats = [entries.vectors, entries.weights, *entries.window[1:]]
    assert torch.autograd.gradcheck(vectors_of, [values.requires_grad_() for values in floats])


@pytest.mark.parametrize("name", list(ContextualVectors.__annotations__))
def test_a_damaged_tensor_is_refused(name):
    stored = make_contextual_vectors().stored_tensors()
    whole = stored.pop(name)
    with pytest.raises(ValueError, match=f"lacks {name}"):
        ContextualVectors(**stored)
    damaged = [whole.long(), whole[..., :1] if name != "window_rows" else whole[1:]]
    if whole.is_floating_point():
        damaged.append(whole * torch.nan)
    if name == "window_classes":
        damaged += [-whole, whole + 7]
    for tensor in damaged:
        with pytest.raises(ValueError, match=name):
            ContextualVectors(**stored, **{name: tensor})

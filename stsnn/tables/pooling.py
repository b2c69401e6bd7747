"""From a text's words to its sentence vector, for scoring, distilling and fitting alike."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.tables.base import Entries
from stsnn.tables.products import dense, product


class Window(NamedTuple):
    """A layer of rectified units that reads each word, its two neighbours and the whole text.

    A word's class has three rows: what it adds to the units of the word after it, to its own, and
    to those of the word before it. Class 0 stands beyond the ends of a text.
    """

    classes: Tensor  # (ids,) int32
    rows: Tensor  # (3 * classes, units)
    sum_weights: Tensor  # (first dimensions, units): these read the direction of the plain sum
    biases: Tensor  # (units,)
    gate_weights: Tensor  # (units,)
    output_weights: Tensor  # (units, dimensions)


def sentence_vectors(
    entries: Entries, ids: Tensor, word_offsets: Tensor, scales: Tensor | None = None
) -> Tensor:
    """Each text's weighted sum of word vectors: (texts, dimensions).

    A window layer rescales each weight by a factor from 0 to 2, and adds a linear map of its units'
    weighted sum. `scales`, (words,), multiplies the weights first, as dropout does.
    """
    weights, offsets = entries.weights.index_select(0, ids), word_offsets.to(ids.dtype)
    if scales is not None:
        weights = weights * scales
    if len(entries.window) == 0:
        return _sums(entries.vectors, ids, offsets, weights)

    classes, rows, sum_weights, biases, gate_weights, output_weights = entries.window
    plain = _sums(entries.vectors[:, : sum_weights.size(0)], ids, offsets, weights)
    shared = dense(functional.normalize(plain, eps=1e-6), sum_weights, biases)  # (texts, units)
    texts = torch.repeat_interleave(offsets.diff(), output_size=ids.size(0))
    units = functional.embedding_bag(_slots(classes.index_select(0, ids), texts), rows, mode="sum")
    units = units.add_(shared.index_select(0, texts)).relu_()  # (words, units)

    weights = weights * 2 * product(units, gate_weights).sigmoid()
    words = torch.arange(ids.size(0), dtype=ids.dtype, device=ids.device)
    pooled = _sums(units, words, offsets, weights)
    return dense(pooled, output_weights, _sums(entries.vectors, ids, offsets, weights))


def _sums(vectors: Tensor, ids: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
    return functional.embedding_bag(
        ids, vectors, offsets[:-1], mode="sum", per_sample_weights=weights
    )


def _slots(classes: Tensor, texts: Tensor) -> Tensor:
    """(words, 3): the rows that the word before, the word itself and the word after add."""
    before = classes.roll(1) * (functional.pad(texts, [1, 0], value=-1.0)[:-1] == texts)
    after = classes.roll(-1) * (functional.pad(texts, [0, 1], value=-1.0)[1:] == texts)
    return torch.stack([3 * before, 3 * classes + 1, 3 * after + 2], 1)

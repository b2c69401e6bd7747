"""From a text's words to its sentence vector, for scoring, distilling and fitting alike."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.tables.base import Entries
from stsnn.tables.products import add_product, dense, product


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
    directions = _directions(entries.vectors, sum_weights.size(0), ids, offsets, weights)
    slots = _slots(classes.index_select(0, ids), word_offsets.long())
    pooled, weights = _pool(
        rows, gate_weights, dense(directions, sum_weights, biases), slots, offsets, 2 * weights
    )
    return add_product(_sums(entries.vectors, ids, offsets, weights), pooled, output_weights)


def _sums(vectors: Tensor, ids: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
    return functional.embedding_bag(
        ids, vectors, offsets[:-1], mode="sum", per_sample_weights=weights
    )


def _directions(
    vectors: Tensor, width: int, ids: Tensor, offsets: Tensor, weights: Tensor
) -> Tensor:
    """(texts, width): the first dimensions of each plain sum, at unit length."""
    # A slice is copied before it is summed, but a view of shorter rows is not.
    if vectors.requires_grad or vectors.size(1) % width != 0:
        plain = _sums(vectors[:, :width], ids, offsets, weights)
    else:
        plain = _sums(vectors.view(-1, width), ids * (vectors.size(1) // width), offsets, weights)
    return functional.normalize(plain, eps=1e-6)


def _slots(classes: Tensor, offsets: Tensor) -> Tensor:
    """(words, 3): the rows that the word before, the word itself and the word after add."""
    firsts = 3 * classes
    before = functional.pad(firsts, [1, 0]).index_fill_(0, offsets, 0)[:-1]
    after = functional.pad(firsts, [0, 1]).index_fill_(0, offsets, 0)[1:]
    return torch.stack([before, firsts + 1, after + 2], 1)


def _pool(
    rows: Tensor,
    gate_weights: Tensor,
    shared: Tensor,  # (texts, units): what the whole text adds
    slots: Tensor,
    offsets: Tensor,
    weights: Tensor,
) -> tuple[Tensor, Tensor]:
    """The units' weighted sums, (texts, units), and the gated weights, (words,)."""
    texts = torch.repeat_interleave(offsets.diff(), output_size=slots.size(0))
    words = torch.arange(slots.size(0), dtype=offsets.dtype, device=offsets.device)
    # On a CPU, a few texts' units at a time stay in cache. But each block would make a whole
    # gradient of its inputs, and its bounds would cost a GPU a wait.
    firsts, starts = [0, shared.size(0)], [0, slots.size(0)]
    block, is_trained = (1 << 19) // rows.size(1) + 1, rows.requires_grad or shared.requires_grad
    if slots.size(0) > block and not slots.is_cuda and not is_trained:
        firsts, starts = _blocks(offsets, block)

    pooled: list[Tensor] = []
    gated: list[Tensor] = []
    for index in range(len(firsts) - 1):
        start, end = starts[index], starts[index + 1]
        units = functional.embedding_bag(slots[start:end], rows, mode="sum")  # (words, units)
        units = units.add_(shared.index_select(0, texts[start:end])).relu_()
        gated.append(weights[start:end] * product(units, gate_weights).sigmoid())
        own = offsets[firsts[index] : firsts[index + 1] + 1] - start
        pooled.append(_sums(units, words[: end - start], own, gated[-1]))
    return (torch.cat(pooled), torch.cat(gated)) if len(pooled) > 1 else (pooled[0], gated[0])


def _blocks(offsets: Tensor, words: int) -> tuple[list[int], list[int]]:
    """The bounds, among texts and among words, of runs of whole texts of about `words` words."""
    marks = torch.arange(0, int(offsets[-1]), words, dtype=offsets.dtype, device=offsets.device)
    firsts = torch.searchsorted(offsets, marks)
    bounds = torch.unique(torch.cat([firsts, firsts.new_full([1], offsets.size(0) - 1)]))
    among_texts: list[int] = bounds.tolist()
    among_words: list[int] = offsets[bounds].long().tolist()
    return among_texts, among_words

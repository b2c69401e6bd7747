"""From a text's words to its sentence vector, for scoring, distilling and fitting alike."""

from torch import Tensor
from torch.nn import functional

from stsnn.tables.base import Entries


def sentence_vectors(
    entries: Entries, ids: Tensor, word_offsets: Tensor, scales: Tensor | None = None
) -> Tensor:
    """Each text's weighted sum of word vectors: (texts, dimensions).

    `scales`, (words,), multiplies the weights, as dropout does.
    """
    weights = entries.weights.index_select(0, ids)
    if scales is not None:
        weights = weights * scales
    return functional.embedding_bag(
        ids,
        entries.vectors,
        word_offsets[:-1].to(ids.dtype),
        mode="sum",
        per_sample_weights=weights,
    )

"""Bag-of-words similarity."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features.base import Feature, PairBatch, Side
from stsnn.tables.base import Entries


class Centroid(Feature):
    """The cosine of the two texts' weighted sums of word vectors; 0 for a text without words."""

    def __init__(self, table: str) -> None:
        super().__init__(["centroid"], table=table, reads="vectors", bounds=(-1.0, 1.0))

    def forward(self, batch: PairBatch) -> Tensor:
        left = weighted_sum(batch.left, batch.entries[self.table])
        right = weighted_sum(batch.right, batch.entries[self.table])
        sizes = torch.linalg.vector_norm(left, dim=1) * torch.linalg.vector_norm(right, dim=1)
        cosine: Tensor = (left * right).sum(1) / sizes.clamp(min=1e-12)
        return cosine.clamp(-1.0, 1.0).unsqueeze(1)


def weighted_sum(side: Side, entries: Entries) -> Tensor:
    ids = side.ids.t().contiguous()  # (pairs, words)
    weights = entries.weights.index_select(0, ids.flatten()).view_as(ids)
    return functional.embedding_bag(ids, entries.vectors, mode="sum", per_sample_weights=weights)

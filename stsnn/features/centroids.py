"""Bag-of-words similarity."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features.base import Feature, PairBatch
from stsnn.tables.products import product


class _OfSentenceVectors(Feature):
    reads_sentence_vectors = True
    reads_entries = False


class Centroid(_OfSentenceVectors):
    """The cosine of the two texts' weighted sums of word vectors; 0 for a text without words."""

    serves_search = True

    def __init__(self, table: str) -> None:
        super().__init__(["centroid"], table=table, reads="vectors", bounds=(-1.0, 1.0))

    def forward(self, batch: PairBatch) -> Tensor:
        left = batch.left.vectors[self.table]
        right = batch.right.vectors[self.table]
        sizes = torch.linalg.vector_norm(left, dim=1) * torch.linalg.vector_norm(right, dim=1)
        cosine: Tensor = (left * right).sum(1) / sizes.clamp(min=1e-12)
        return cosine.clamp(-1.0, 1.0).unsqueeze(1)


class CentroidAngle(_OfSentenceVectors):
    """The angle between the two centroids; a right angle for a text without a vector."""

    def __init__(self, table: str) -> None:
        super().__init__(["centroid_angle"], table=table, reads="vectors", bounds=(0.0, 3.1416))

    def forward(self, batch: PairBatch) -> Tensor:
        left, right = _directions(batch, self.table)
        return _angle(left, right).unsqueeze(1)


class CentroidZScore(_OfSentenceVectors):
    """KLUE's z-score: the pair's angle among each text's angles to reference texts, averaged.

    A text without a vector is at a right angle to all, and has the z-score 0. The result is
    clamped to `limit` either way, unless that is None.
    """

    has_references = True
    references: Tensor  # (1 or 2, texts, dimensions): the first for left texts, the last for right

    def __init__(self, table: str, limit: float | None = 20.0) -> None:
        if limit is not None and not limit > 0:
            raise ValueError(f"limit must be positive or null, not {limit}")
        most = 315.0 if limit is None else float(limit)  # no z-score passes pi / the least spread
        super().__init__(["centroid_z_score"], table=table, reads="vectors", bounds=(-most, most))
        self.register_buffer("references", torch.zeros(1, 0, 0, dtype=torch.float32))

    def forward(self, batch: PairBatch) -> Tensor:
        left, right = _directions(batch, self.table)
        angle = _angle(left, right)
        both = _z_score(angle, left, self.references[0]) + _z_score(
            angle, right, self.references[-1]
        )
        return (both / 2).clamp(self.bounds[0], self.bounds[1]).unsqueeze(1)


def _directions(batch: PairBatch, table: str) -> tuple[Tensor, Tensor]:
    left = functional.normalize(batch.left.vectors[table], eps=1e-6)
    return left, functional.normalize(batch.right.vectors[table], eps=1e-6)


def _angle(left: Tensor, right: Tensor) -> Tensor:
    # Unlike acos of the cosine, this is accurate near 0 and has a gradient there.
    apart, along = (left - right).norm(2, 1), (left + right).norm(2, 1)
    return 2 * torch.atan2(apart + 1e-9, along + 1e-9)


def _z_score(angle: Tensor, directions: Tensor, references: Tensor) -> Tensor:
    cosines = product(directions, references.t())  # (pairs, references)
    angles = cosines.clamp(-0.9999, 0.9999).acos()
    mean = angles.mean(1)
    spread = (angles - mean.unsqueeze(1)).square().mean(1).clamp(min=1e-4).sqrt()
    return (angle - mean) / spread * directions.ne(0).any(1)

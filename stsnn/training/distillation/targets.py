"""The space that a student learns in: the main directions of all its teachers' vectors together."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

_BLOCK = 50_000  # rows at a time, in float32


class TargetSpace:
    """The teachers' vectors stand side by side, each less its mean and times its weight."""

    def __init__(
        self, vectors: Sequence[Tensor], weights: Sequence[float], dimensions: int
    ) -> None:
        """`vectors` has each teacher's, of the same sentences."""
        self.weights, self.means = weights, _means(vectors)
        sample = self._joined([own[:: len(own) // _BLOCK + 1] for own in vectors], self.means)
        self.axes = torch.linalg.eigh(sample.T @ sample).eigenvectors.flip(1)[:, :dimensions]
        # A vector of this space stands for one of each teacher. This basis spans the first's.
        self._first_basis, self.to_first = torch.linalg.qr(self.axes[: vectors[0].size(1)])

    def of_all(self, vectors: Sequence[Tensor], centres_itself: bool = False) -> Tensor:
        """Unit vectors, as float16. Words need `centres_itself`, as their mean is another."""
        means = _means(vectors) if centres_itself else self.means
        blocks = zip(*(own.split(_BLOCK) for own in vectors), strict=True)
        return torch.cat(
            [
                functional.normalize(self._joined(block, means) @ self.axes).half()
                for block in blocks
            ]
        )

    def of_first(self, vectors: Tensor) -> Tensor:
        """From the first teacher alone: where a student's vector times `to_first.T` points."""
        blocks = (block.float() - self.means[0] for block in vectors.split(_BLOCK))
        return torch.cat([functional.normalize(b @ self._first_basis).half() for b in blocks])

    def _joined(self, vectors: Sequence[Tensor], means: Sequence[Tensor]) -> Tensor:
        parts = zip(vectors, means, self.weights, strict=True)
        return torch.cat([(own.float() - mean) * weight for own, mean, weight in parts], 1)


def _means(vectors: Sequence[Tensor]) -> list[Tensor]:
    return [own.mean(0, dtype=torch.float32) for own in vectors]

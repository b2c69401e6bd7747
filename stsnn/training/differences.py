"""The differences of many pairs, found once, for training equivalence's network on them."""

import dataclasses

import torch
from torch import Tensor

from stsnn.model.planning import plan_batches
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.tensor_engine import pair_tensors
from stsnn.text import ragged


@dataclasses.dataclass(frozen=True)
class PairDifferences:
    """Pair by pair, on the CPU. The first three are as in `Differences`."""

    inputs: Tensor
    classes: Tensor
    is_decisive: Tensor
    sizes: Tensor  # (pairs,): each one's number of differences

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    @torch.no_grad()
    def of(cls, model: SimilarityModel, pairs: Pairs) -> "PairDifferences":
        """A pair with an empty text has none, as no cost changes its equivalence."""
        assert model.equivalence is not None
        analysis = model.analyse(model.read(*pair_tensors(pairs, model.device())))
        view, left, found = analysis.views[0], torch.arange(len(pairs), device=model.device()), []
        for rows, _ in plan_batches(view.extents, left, left + len(left), 0):
            batch = model.batch(view, rows, rows + len(left), [model.equivalence.table], 0.0)
            found += [
                [part[side.is_real] for part in (rows[side.cells % len(rows)], *side[2:])]
                for side in model.equivalence.differences(batch)
            ]
        owners, *parts = (torch.cat(part).cpu() for part in zip(*found, strict=True))
        order = owners.argsort(stable=True)
        order = order[~analysis.is_blank.view(2, -1).any(0).cpu()[owners[order]]]
        inputs, classes, is_decisive = (part[order] for part in parts)
        return cls(inputs, classes, is_decisive, owners[order].bincount(minlength=len(pairs)))

    @classmethod
    def join(cls, groups: list["PairDifferences"]) -> "PairDifferences":
        return cls(*map(torch.cat, zip(*(vars(group).values() for group in groups), strict=True)))

    def take(self, rows: Tensor) -> "PairDifferences":
        starts, sizes = ragged.offsets_of(self.sizes)[rows], self.sizes[rows]
        inputs, classes, is_decisive = (
            ragged.gather(part, starts, sizes)
            for part in (self.inputs, self.classes, self.is_decisive)
        )
        return PairDifferences(inputs, classes, is_decisive, sizes)

    def sums(self, values: Tensor) -> Tensor:
        """(pairs,), of a value for each difference."""
        return values.new_zeros(len(self)).index_add(0, torch.repeat_interleave(self.sizes), values)


def surprise(costs: Tensor, labels: Tensor | float) -> Tensor:
    """Cross-entropy, but logarithmic in a large cost, so that a loose paraphrase weighs little."""
    costs = costs + 1e-4
    if_same = torch.where(costs < 2, costs, 2 + 2 * (costs / 2).log())
    return labels * if_same - (1 - labels) * (-(-costs).expm1()).log()

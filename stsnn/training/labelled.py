"""Users' labelled pairs, checked and brought to the scale from 0 to 5."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from stsnn.errors import InputError
from stsnn.evaluation.labels import LabelRange, as_numbers, check_range, to_scores
from stsnn.heads.base import HeadInput
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.domains import Domain, domain_positions
from stsnn.runtime.engine import Floats
from stsnn.runtime.pairs import Pairs, as_pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.training.splitting import split_rows

MIN_PAIRS = 10
_BLOCK_ROWS = 65_536


class TooFewPairsError(InputError):
    """No part of the head has enough rows to learn from."""

    def __str__(self) -> str:
        return f"no domain has {MIN_PAIRS} pairs whose texts are neither identical nor empty"


@dataclasses.dataclass(frozen=True)
class Labelled:
    pairs: Pairs
    labels: NDArray[np.float32]  # from 0 to 5
    domains: NDArray[np.int64]  # as in `HeadInput`
    inputs: Floats | None = None  # an engine's "head_inputs", from before any table is trained

    @classmethod
    def join(cls, groups: Sequence["Labelled"]) -> "Labelled":
        inputs = [group.inputs for group in groups if group.inputs is not None]
        return cls(
            Pairs.join([group.pairs for group in groups]),
            np.concatenate([group.labels for group in groups]),
            np.concatenate([group.domains for group in groups]),
            np.concatenate(inputs) if len(inputs) == len(groups) else None,
        )

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[np.intp]) -> "Labelled":
        inputs = None if self.inputs is None else self.inputs[rows]
        return Labelled(self.pairs.take(rows), self.labels[rows], self.domains[rows], inputs)

    def is_decided(self) -> NDArray[np.bool_]:
        """(rows,): the head gives the score, and no rule does."""
        assert self.inputs is not None
        return self.inputs[:, -1] > 0

    def with_inputs(self, model: SimilarityModel) -> "Labelled":
        if self.inputs is not None:
            return self
        return dataclasses.replace(self, inputs=tensor_runner(model).run(self.pairs, "head_inputs"))

    def scores(self, model: SimilarityModel) -> Floats:
        return tensor_runner(model).scores(self.pairs, None, self._domain_names(model))

    def outputs(self, model: SimilarityModel) -> Floats:
        """(rows, 1 or 2): the score, and the equivalence if the model has that head."""
        if model.equivalence is None:
            return self.scores(model)[:, None]
        return tensor_runner(model).run(self.pairs, "equivalence", None, self._domain_names(model))

    def _domain_names(self, model: SimilarityModel) -> Domain:
        return np.array([*model.domains, None], object)[self.domains] if model.domains else None

    def split(self, share: float, seed: int) -> tuple["Labelled", "Labelled"]:
        """The rest, and a random `share` of the rows."""
        count, generator = math.ceil(share * len(self)), np.random.default_rng(as_seed(seed))
        rest, held_out = split_rows(np.ones(len(self), bool), count, generator)
        return self.take(rest), self.take(held_out)

    def head_inputs(self, model: SimilarityModel) -> Iterator[tuple[HeadInput, Tensor, Tensor]]:
        """A block at a time: the head's inputs, the labels, and which rows the head decides."""
        for start in range(0, len(self), _BLOCK_ROWS):
            block = self.take(np.arange(start, min(start + _BLOCK_ROWS, len(self))))
            columns, domains, labels = (
                torch.tensor(part, device=model.device())
                for part in (block.with_inputs(model).inputs, block.domains, block.labels)
            )
            inputs = HeadInput(columns[:, :-2].contiguous(), columns[:, -2].contiguous(), domains)
            yield inputs, labels, columns[:, -1] > 0


def as_labelled(
    model: SimilarityModel, pairs: Any, labels: Any, domains: Domain, label_range: LabelRange
) -> Labelled:
    columns = as_pairs(pairs)
    columns.check()
    values = as_numbers(labels)
    if len(values) != len(columns):
        raise InputError(f"there are {len(values)} labels for {len(columns)} pairs")
    check_range(values, label_range)
    if len(values) < MIN_PAIRS:
        raise InputError(f"fitting needs {MIN_PAIRS} labelled pairs or more, not {len(values)}")
    if np.ptp(values) == 0:
        raise InputError(f"all labels are {values[0]:g}, so there is nothing to learn")
    if label_range is None and values.max() <= 1:
        raise InputError("no label is above 1: give the label range, as 0 to 1 or as 0 to 5")
    scaled = to_scores(values, label_range).astype(np.float32)
    return Labelled(columns, scaled, domain_positions(model.domains, domains, len(columns)))


def as_seed(seed: Any) -> int:
    """Any seed that torch takes, as one that NumPy takes too."""
    if not (isinstance(seed, int | np.integer) and -(2**63) <= int(seed) < 2**64):
        raise InputError(f"the seed must be a whole number that fits in 64 bits, not {seed!r}")
    return int(seed) % 2**64

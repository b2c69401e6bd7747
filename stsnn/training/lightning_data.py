"""The LightningDataModule that feeds a `TrainingModule`."""

import sys
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, DistributedSampler

from stsnn.errors import InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.tensor_engine import pair_tensors
from stsnn.training import defaults
from stsnn.training.labelled import Labelled, TooFewPairsError


class _Rows:
    """The rows that the head decides, with their features if those are fixed and texts if not."""

    def __init__(
        self, labelled: Labelled, model: SimilarityModel, features_are_fixed: bool
    ) -> None:
        chunks = [
            (*inputs[:3], labels, counts) for inputs, labels, counts in labelled.head_inputs(model)
        ]
        *columns, counts = (torch.cat(column).cpu() for column in zip(*chunks, strict=True))
        if not counts.any():
            raise TooFewPairsError
        names = ("features", "lengths", "domains", "labels")
        self.columns = {name: column[counts] for name, column in zip(names, columns, strict=True)}
        self.pairs: Pairs | None = None
        if not features_are_fixed:
            self.pairs = labelled.pairs.take(np.flatnonzero(counts.numpy()))

    def __len__(self) -> int:
        return len(self.columns["labels"])

    def batch(self, rows: list[int]) -> dict[str, Any]:
        batch: dict[str, Any] = {name: column[rows] for name, column in self.columns.items()}
        if self.pairs is not None:
            batch["texts"] = pair_tensors(self.pairs.take(np.array(rows)), torch.device("cpu"))
        return batch | {"rows_in_all": len(self)}


class PairLoaders(pl.LightningDataModule):
    """`batch_size` is over all processes, so that their number does not change the training."""

    def __init__(
        self,
        labelled: Labelled,
        validation: float = defaults.VALIDATION,
        batch_size: int = defaults.BATCH_SIZE,
        seed: int = 0,
    ) -> None:
        super().__init__()
        if not 0 <= validation <= 0.5 or batch_size < 1:
            raise InputError("validation must be a share from 0 to 0.5, and batch_size positive")
        self.splits = labelled.split(validation, seed)
        self.batch_size = min(batch_size, sys.maxsize)
        # The sampler adds the epoch, which must not overflow. Its generator reads 32 bits.
        self.seed = int(seed) % 2**32

    def train_dataloader(self) -> Any:
        trainer: Any = self.trainer
        return self._loader(self.splits[0], trainer.world_size, trainer.global_rank, shuffle=True)

    def val_dataloader(self) -> Any:
        """Every process sees all of it, so all decide alike when to stop."""
        return self._loader(self.splits[1], 1, 0, shuffle=False) if len(self.splits[1]) else []

    def _loader(self, labelled: Labelled, processes: int, rank: int, shuffle: bool) -> Any:
        trainer: Any = self.trainer
        rows = _Rows(
            labelled, trainer.lightning_module.model, trainer.lightning_module.features_are_fixed
        )
        positions: Any = range(len(rows))
        # This sampler's order depends on the seed and the epoch alone, so a resumed run repeats it.
        sampler: Any = DistributedSampler(positions, processes, rank, shuffle, self.seed)
        batch_size = max(1, self.batch_size // processes)
        return DataLoader(positions, batch_size, sampler=sampler, collate_fn=rows.batch)

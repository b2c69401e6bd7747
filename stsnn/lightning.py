"""Fine-tuning under your own Lightning `Trainer`. See docs/fine-tuning.md."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from pytorch_lightning.plugins.precision import DoublePrecision, HalfPrecision, Precision

from stsnn.evaluation.labels import LabelRange
from stsnn.model.torch_state import plain_torch
from stsnn.runtime.domains import Domain
from stsnn.scorer import Scorer
from stsnn.training import defaults
from stsnn.training.fine_tune import copy_for_tuning, copy_of, ready_to_score
from stsnn.training.labelled import as_labelled
from stsnn.training.lightning_data import PairLoaders
from stsnn.training.lightning_module import TrainingModule
from stsnn.training.targets import Targets

__all__ = ["PairsDataModule", "SimilarityModule"]


class SimilarityModule(TrainingModule):
    """Trains a copy of `scorer`, and logs `val_loss`. The options are those of `Scorer.fit`."""

    def __init__(
        self,
        scorer: Scorer,
        *,
        train: str | Sequence[str] = "head",
        loss: str = "mse",
        alpha: float = defaults.ALPHA,
        learning_rate: float = defaults.LEARNING_RATE,
        temperature: float | None = None,
    ) -> None:
        tuned = copy_for_tuning(scorer._checkpoint, "gradient")
        super().__init__(tuned.model, train, loss, alpha, learning_rate, temperature)
        self._tuned, self._engine = tuned, scorer._wanted_engine
        self._trained_on = tuned.model.device()
        self._trainers_precision: Precision | None = None

    def setup(self, stage: str) -> None:
        """A true precision would cast the tables and features, which are defined in float32."""
        strategy = self.trainer.strategy
        if isinstance(own := strategy.precision_plugin, HalfPrecision | DoublePrecision):
            warnings.warn(f"this module trains in float32, not {own.precision}", stacklevel=1)
            self._trainers_precision, strategy.precision_plugin = own, Precision()

    def teardown(self, stage: str) -> None:
        if (own := self._trainers_precision) is not None:
            self.trainer.strategy.precision_plugin, self._trainers_precision = own, None

    def on_fit_start(self) -> None:
        """Lightning moves the module to the CPU when the fit ends."""
        device = self.trainer.strategy.root_device
        self._trained_on = device if device.type == "cuda" else torch.device("cpu")

    def to_scorer(self) -> Scorer:
        """A scorer with the weights as they are now, on the GPU that trained them, if one did."""
        tuned = ready_to_score(copy_of(self._tuned))
        tuned.model.to(self._trained_on)
        return Scorer(tuned, self._engine)


class PairsDataModule(PairLoaders):
    """Labelled pairs and their anchors, for a `SimilarityModule` of `scorer`."""

    def __init__(
        self,
        scorer: Scorer,
        pairs: Any,
        labels: Any,
        domains: Domain = None,
        *,
        label_range: LabelRange = None,
        validation: float = defaults.VALIDATION,
        batch_size: int = defaults.BATCH_SIZE,
        seed: int = 0,
    ) -> None:
        labelled = as_labelled(scorer._checkpoint.model, pairs, labels, domains, label_range)
        with plain_torch():
            targets = Targets.of(scorer._checkpoint.model, labelled)
        super().__init__(targets.for_rows(np.arange(len(labelled))), validation, batch_size, seed)

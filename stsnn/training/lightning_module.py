"""The LightningModule that trains a model's chosen parts."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.nn import functional

from stsnn.errors import InputError
from stsnn.heads.base import HeadInput
from stsnn.model.similarity import SimilarityModel
from stsnn.training import defaults

# Each part's learning rate, relative to the head's. Word vectors have a length of about 5.
PART_RATES = {
    "head": 1.0,
    "networks": 1.0,
    "word_weights": 1.0,
    "word_vectors": 0.3,
    "word_network": 0.1,
    "affect": 0.3,
    "length_gate": 5.0,
}


def _pearson_loss(scores: Tensor, labels: Tensor) -> Tensor:
    correlation = functional.cosine_similarity(scores - scores.mean(), labels - labels.mean(), 0)
    # A correlation is blind to scale and offset, so a little squared error keeps scores calibrated.
    return 1 - correlation + 0.1 * functional.mse_loss(scores, labels)


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "mse": functional.mse_loss,
    "pearson": _pearson_loss,
}


class TrainingModule(pl.LightningModule):
    """Trains `model` in place, on its unclamped output, from the batches of a `PairLoaders`."""

    start: Tensor  # the head's weights before training

    def __init__(
        self,
        model: SimilarityModel,
        train: str | Sequence[str] = "head",
        loss: str = "mse",
        alpha: float = defaults.ALPHA,
        learning_rate: float = defaults.LEARNING_RATE,
        temperature: float | None = None,
    ) -> None:
        super().__init__()
        self.model = model.train()
        self.parts = _parameters_by_part(model, [train] if isinstance(train, str) else train)
        if loss not in LOSSES:
            raise InputError(f"the loss is {' or '.join(LOSSES)}, not {loss!r}")
        if temperature is None:
            temperature = 0.05 if "length_gate" in self.parts else 0.0
        if not (
            0 < learning_rate < math.inf and 0 <= alpha < math.inf and 0 <= temperature < math.inf
        ):
            raise InputError(
                "learning_rate must be positive, alpha and temperature not negative, and all finite"
            )
        if temperature == 0 and "length_gate" in self.parts:
            raise InputError("the length gate has no gradient at temperature 0")
        self.loss, self.alpha = LOSSES[loss], alpha
        self.learning_rate, self.temperature = learning_rate, temperature
        self.features_are_fixed = set(self.parts) <= set(model.head.trainable())

        model.requires_grad_(False)
        for parameter in (parameter for group in self.parts.values() for parameter in group):
            parameter.requires_grad_()
        self.register_buffer("start", self._head_weights().detach().clone())
        self.validation_loss = math.inf
        self._validated: list[Tensor] = []
        # Every process has the same tables, and some are of types that DDP cannot send.
        self._ddp_params_and_buffers_to_ignore = [name for name, _ in self.named_buffers()]

    def configure_optimizers(self) -> Any:
        groups = [
            {"params": group, "lr": self.learning_rate * PART_RATES[part]}
            for part, group in self.parts.items()
        ]
        # In mixed precision, Lightning refuses to clip the gradients of a fused optimiser.
        optimizer = torch.optim.Adam(groups, fused=not self.trainer.gradient_clip_val)
        if (epochs := self.trainer.max_epochs or -1) < 0:
            return optimizer
        return [optimizer], [torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)]

    def training_step(self, batch: dict[str, Any], _: int) -> Tensor:
        loss = self.loss(*self._scores_and_labels(batch, self.temperature))
        # Ridge's penalty, shared out over the rows, so that both methods have the same optimum.
        change = (self._head_weights() - self.start).square().sum()
        total: Tensor = loss + self.alpha * change / batch["rows_in_all"]
        return total

    def on_train_batch_end(self, *_: Any) -> None:
        for ratings in self.parts.get("affect", []):
            ratings.detach().clamp_(-1, 1)

    def validation_step(self, batch: dict[str, Any], _: int) -> None:
        self._validated.append(torch.stack(self._scores_and_labels(batch, 0.0)))

    def on_validation_epoch_end(self) -> None:
        scores, labels = torch.cat(self._validated, 1)
        self._validated.clear()
        self.validation_loss = float(self.loss(scores.clamp(0, 5), labels))
        self.log("val_loss", self.validation_loss, prog_bar=True, sync_dist=True)

    def _scores_and_labels(
        self, batch: dict[str, Any], temperature: float
    ) -> tuple[Tensor, Tensor]:
        features = batch["features"]
        with torch.autocast(self.device.type, enabled=False):  # scoring is in float32 too
            if "texts" in batch:
                left, left_ends, right, right_ends = batch["texts"]
                found = self.model.compare(left, left_ends, right, right_ends, 0, temperature)
                features = found.features
            inputs = HeadInput(features, batch["lengths"], batch["domains"], temperature)
            return self.model.head(inputs), batch["labels"]

    def _head_weights(self) -> Tensor:
        """Those of the last layers, without their biases, which ridge leaves free too."""
        return torch.cat([part for part in self.model.head.trainable()["head"] if part.dim()])


def _parameters_by_part(
    model: SimilarityModel, wanted: Sequence[str]
) -> dict[str, list[nn.Parameter]]:
    parts = model.trainable()
    if not wanted or not set(wanted) <= set(parts):
        raise InputError(f"cannot train {list(wanted)}; this model has {', '.join(parts)}")
    return {part: parts[part] for part in parts if part in wanted}

"""Fine-tuning by gradient descent, with a Trainer set up for one call."""

import contextlib
import dataclasses
import hashlib
import logging
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from tqdm import tqdm

from stsnn.errors import InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.tensor_engine import pair_tensors
from stsnn.training import defaults
from stsnn.training.labelled import Labelled, TooFewPairsError
from stsnn.training.lightning_data import PairLoaders
from stsnn.training.lightning_module import TrainingModule
from stsnn.training.ridge import tune_ridge


@dataclasses.dataclass(frozen=True)
class GradientOptions:
    """See docs/fine-tuning.md."""

    train: str | Sequence[str] = "head"
    loss: str = "mse"
    epochs: int = 60
    patience: int = 8
    validation: float = defaults.VALIDATION
    batch_size: int = defaults.BATCH_SIZE
    learning_rate: float = defaults.LEARNING_RATE
    temperature: float | None = None
    warm_start: bool = True
    resume: str | os.PathLike[str] | None = None


class _Cuda(pl.accelerators.CUDAAccelerator):
    def setup_device(self, device: torch.device) -> None:
        """Without Lightning's tip on TF32, whose query raises once `fp32_precision` is set."""
        torch.cuda.set_device(device)


class _KeepBest(pl.Callback):
    """Stops early, and ends with the parameters that validated best, which may be the first."""

    def __init__(self, patience: int, progress: Any) -> None:
        self.patience, self.progress = patience, progress
        self.kept: dict[str, Any] = {"loss": math.inf, "waited": 0, "parameters": []}

    def on_validation_end(self, trainer: pl.Trainer, module: Any) -> None:
        if module.validation_loss < self.kept["loss"]:
            copies = [parameter.detach().clone() for parameter in _trained(module)]
            self.kept |= {"loss": module.validation_loss, "waited": 0, "parameters": copies}
        else:
            self.kept["waited"] += 1

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        trainer.should_stop = self.kept["waited"] >= self.patience
        self.progress.update(trainer.current_epoch + 1 - self.progress.n)

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        trainer.should_stop = self.kept["waited"] >= self.patience  # resumed after it had stopped

    def on_fit_end(self, trainer: pl.Trainer, module: Any) -> None:
        for parameter, best in zip(_trained(module), self.kept["parameters"], strict=False):
            parameter.detach().copy_(best)

    def state_dict(self) -> dict[str, Any]:
        return self.kept

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.kept = state_dict


def tune_gradient(
    model: SimilarityModel,
    labelled: Labelled,
    alpha: float | None,
    seed: int,
    options: GradientOptions,
) -> None:
    """Train `model` in place, on the device where it is. Nothing is written without `resume`."""
    if options.epochs < 1 or options.patience < 1:
        raise InputError("epochs and patience must be 1 or more")
    device = model.device()
    penalty = defaults.ALPHA if alpha is None else alpha
    module = TrainingModule(
        model, options.train, options.loss, penalty, options.learning_rate, options.temperature
    )
    data = PairLoaders(labelled, options.validation, options.batch_size, seed)
    run = _digest(module, labelled, [penalty, seed, dataclasses.replace(options, resume=None)])
    if options.warm_start and "head" in module.parts:
        # Otherwise the first steps go to recalibrating, and the tables would absorb part of that.
        with contextlib.suppress(TooFewPairsError):
            tune_ridge(model.head, data.splits[0].head_inputs(model), alpha, seed)

    with (
        _quietly(),
        torch.random.fork_rng(devices=[]),  # a DataLoader draws from the CPU's global generator
        tqdm(total=options.epochs, unit=" epochs", disable=None, leave=False) as bar,
    ):
        callbacks: list[pl.Callback] = [_KeepBest(options.patience, bar)]
        last = None if options.resume is None else Path(options.resume) / f"run-{run}.ckpt"
        if last is not None:
            callbacks.append(
                ModelCheckpoint(
                    last.parent,
                    last.stem,
                    save_on_train_epoch_end=True,
                    enable_version_counter=False,
                )
            )
        trainer = pl.Trainer(
            accelerator=_Cuda() if device.type == "cuda" else device.type,
            devices=1 if device.type == "cpu" else [device.index or 0],
            plugins=[LightningEnvironment()],  # one process, even inside a cluster's job
            max_epochs=options.epochs,
            callbacks=callbacks,
            num_sanity_val_steps=-1,  # measures the starting point
            logger=False,
            enable_checkpointing=last is not None,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(
            module, data, ckpt_path=last if last and last.exists() else None, weights_only=True
        )
    if not all(parameter.isfinite().all() for parameter in _trained(module)):
        raise InputError("training diverged; lower the learning rate")
    model.to(device)


def _trained(module: TrainingModule) -> list[torch.nn.Parameter]:
    return [parameter for group in module.parts.values() for parameter in group]


def _digest(module: TrainingModule, labelled: Labelled, settings: list[Any]) -> str:
    """Names a run by its start, data and settings, so that only the same run resumes."""
    texts = pair_tensors(labelled.pairs, torch.device("cpu"))
    digest = hashlib.sha256(
        repr(settings).encode() + labelled.labels.tobytes() + labelled.domains.tobytes()
    )
    for tensor in (*texts, *module.model.head.parameters()):
        digest.update(tensor.detach().cpu().numpy().tobytes())
    return digest.hexdigest()[:12]


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Lightning's tips on workers and devices are about choices that this module has made."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            for logger in loggers:
                logger.setLevel(logging.ERROR)
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)

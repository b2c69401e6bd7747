"""The slow steps of a distillation, kept on disk under names made from their inputs."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from stsnn.builders.distillation.teacher import Teacher
from stsnn.storage.atomic import replacing
from stsnn.storage.checkpoint import serialise

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class BuildContext:
    data: Path  # the public data sets
    cache: Path  # for corpora, teachers and their vectors
    device: torch.device  # where teachers run


def cache_key(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def fine_tuned(
    settings: dict[str, Any],
    pairs: list[tuple[str, str]],
    labels: list[float],
    seed: int,
    cache: Path,
    device: torch.device,
) -> Path:
    """The folder of the teacher after fine-tuning."""
    folder = cache / f"teacher-{cache_key([settings, pairs, labels, seed])}"
    if not folder.exists():
        log.info("fine-tuning %s", settings["name"])
        teacher = Teacher(settings["name"], device)
        teacher.fine_tune(pairs, torch.tensor(labels) / 5, seed=seed, **settings["fine_tuning"])
        partial = folder.with_suffix(".partial")
        teacher.save(partial)
        partial.rename(folder)
    return folder


def encoded(teacher: Teacher, texts: list[str], folder: Path) -> Tensor:
    """The teacher's vectors of `texts`, kept in the teacher's folder."""
    path = folder / f"encoded-{cache_key(texts)}"
    return kept(path, lambda: {"vectors": teacher.encode(texts)})["vectors"]


def kept(path: Path, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    path = path.with_suffix(".safetensors")
    if not path.exists():
        log.info("computing %s", path.stem)
        content = serialise(compute())
        with replacing(path) as file:
            file.write(content)
    return safetensors.torch.load_file(path)

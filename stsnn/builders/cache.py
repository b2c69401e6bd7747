"""The slow steps of a distillation, kept on disk under names made from their inputs."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from stsnn.builders.teacher import Teacher
from stsnn.io.atomic import replacing

log = logging.getLogger(__name__)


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
    path = folder / f"encoded-{cache_key(texts)}.safetensors"
    if not path.exists():
        log.info("encoding %d texts", len(texts))
        with replacing(path) as file:
            file.write(safetensors.torch.save({"vectors": teacher.encode(texts)}))
    return safetensors.torch.load_file(path)["vectors"]

"""The slow steps of a distillation, kept on disk under names made from their inputs."""

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from stsnn.storage.atomic import replacing
from stsnn.storage.checkpoint import serialise

log = logging.getLogger(__name__)


def cache_key(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def by_text(
    folder: Path,
    texts: Sequence[str],
    compute: Callable[[list[str]], Tensor],
    shard_size: int = 50_000,
) -> Tensor:
    """A float16 row for each text. Those that `folder` lacks are computed, a shard at a time."""
    folder.mkdir(parents=True, exist_ok=True)
    shards = [safetensors.torch.load_file(path) for path in sorted(folder.glob("*.safetensors"))]
    known = [text for shard in shards for text in json.loads(shard["texts"].numpy().tobytes())]
    missing = sorted(set(texts).difference(known), key=lambda text: (len(text), text))
    for start in range(0, len(missing), shard_size):
        part = missing[start : start + shard_size]
        listed = torch.frombuffer(bytearray(json.dumps(part).encode()), dtype=torch.uint8)
        shard = {"texts": listed, "rows": compute(part).half()}
        shards.append(kept(folder / cache_key(part), shard.copy))
    rows = {text: row for row, text in enumerate(known + missing)}
    return torch.cat([shard["rows"] for shard in shards])[[rows[text] for text in texts]]


def kept(path: Path, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    path = path.with_suffix(".safetensors")
    if not path.exists():
        log.info("computing %s", path.stem)
        content = serialise(compute())
        with replacing(path) as file:
            file.write(content)
    return safetensors.torch.load_file(path)

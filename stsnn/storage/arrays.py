"""A checkpoint as NumPy arrays over its mapped files, which needs no torch."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stsnn.storage.fusion import StoredFusion, take_fusion
from stsnn.storage.manifest import digest, read_manifest, reading
from stsnn.storage.mapping import file_content
from stsnn.storage.migrations import Manifest, migrate_manifest, migrate_parts

Arrays = dict[str, NDArray[Any]]

_TYPES = {"BOOL": "?"} | {
    f"{kind.upper()}{8 * size}": f"<{kind}{size}" for kind in "uif" for size in (1, 2, 4, 8)
}


@dataclasses.dataclass(frozen=True)
class StoredCheckpoint:
    """In the current format. It outlives its folder."""

    folder: Path  # for messages
    manifest: Manifest
    parts: dict[str, Arrays]
    fusion: StoredFusion | None = None


def read_stored(folder: Path) -> StoredCheckpoint:
    with reading(folder):
        return stored_from(folder, read_manifest(folder))


def stored_from(folder: Path, stored: Manifest) -> StoredCheckpoint:
    """Call it inside `reading`."""
    manifest = migrate_manifest(stored)
    parts = {part: _mapped(folder, entry) for part, entry in stored["files"].items()}
    migrate_parts(parts, stored["format_version"], _pack)
    return StoredCheckpoint(folder, manifest, parts, take_fusion(manifest, parts))


def _pack(lines: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def _mapped(folder: Path, entry: dict[str, str]) -> Arrays:
    """The safetensors library would copy each array."""
    content = file_content(folder / entry["name"])
    if digest(content) != entry["sha256"]:
        raise ValueError(f"{entry['name']} does not match its checksum")
    try:
        start = 8 + int.from_bytes(content[:8], "little")
        header, data = json.loads(bytes(content[8:start])), content[start:]
        return {
            name: np.frombuffer(
                data[slice(*about["data_offsets"])], _TYPES[about["dtype"]]
            ).reshape(about["shape"])
            for name, about in header.items()
            if name != "__metadata__"
        }
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{entry['name']} is not a safetensors file ({error})") from error

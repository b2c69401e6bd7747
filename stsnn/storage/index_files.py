"""A saved index: `index.json`, and files named by their content. See docs/checkpoints.md."""

import contextlib
import dataclasses
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.lib import format as npy
from numpy.typing import NDArray

from stsnn.errors import CheckpointError
from stsnn.storage.arrays import Arrays, StoredCheckpoint, stored_from
from stsnn.storage.atomic import claiming_folder, replacing
from stsnn.storage.fusion import saved_form
from stsnn.storage.manifest import digest, reading
from stsnn.storage.mapping import npy_array
from stsnn.storage.migrations import check_version, too_new

INDEX_MANIFEST = "index.json"
INDEX_VERSION = 2

_OWN_FILE = re.compile(r"index\.[\w.-]+\.[0-9a-f]{8}\.(npy|safetensors)|\.index\..+\.partial")


@dataclasses.dataclass(frozen=True)
class StoredIndex:
    settings: dict[str, Any]
    models: dict[str, StoredCheckpoint]
    arrays: Arrays
    version: int = INDEX_VERSION  # `load_index` makes what an earlier one lacks


def write_index(index: StoredIndex, folder: Path) -> None:
    """The manifest is replaced last, so a kill leaves the old index or the new one."""
    with claiming_folder(folder):
        try:
            _check_replaceable(folder / INDEX_MANIFEST)
            manifest = {
                "index_version": INDEX_VERSION,
                "settings": index.settings,
                "models": {role: _write_model(folder, role, x) for role, x in index.models.items()},
                "arrays": {name: _write_array(folder, name, a) for name, a in index.arrays.items()},
            }
            listing = json.dumps(manifest | {"sha256": _manifest_digest(manifest)}, indent=2) + "\n"
            with replacing(folder / INDEX_MANIFEST) as file:
                file.write(listing.encode())
        except OSError as error:
            raise CheckpointError(f"cannot save to {folder}: {error.strerror or error}") from error
        for path in folder.iterdir():
            if _OWN_FILE.fullmatch(path.name) and json.dumps(path.name) not in listing:
                with contextlib.suppress(OSError):  # on Windows, while another process reads it
                    path.unlink()


def reading_index(folder: Path) -> contextlib.AbstractContextManager[None]:
    return reading(folder, "index", INDEX_MANIFEST)


def read_index(folder: Path) -> StoredIndex:
    path = folder / INDEX_MANIFEST
    if not path.is_file():
        raise CheckpointError(f"{folder} is not a saved index: it has no {INDEX_MANIFEST}")
    with reading_index(folder):
        while True:
            listing = path.read_bytes()
            try:
                return _read(folder, json.loads(listing))
            except FileNotFoundError:
                if path.read_bytes() == listing:  # else a save has just replaced the files
                    raise


def _read(folder: Path, manifest: dict[str, Any]) -> StoredIndex:
    if manifest["index_version"] not in range(1, INDEX_VERSION + 1):
        raise too_new(folder, f"index version {manifest['index_version']!r}")
    for model in manifest["models"].values():
        check_version(model["format_version"], folder)
    # The first release wrote no checksum of the manifest.
    if (sha256 := manifest.pop("sha256", None)) and sha256 != _manifest_digest(manifest):
        raise ValueError(f"{INDEX_MANIFEST} does not match its checksum")
    models = {role: stored_from(folder, model) for role, model in manifest["models"].items()}
    arrays = {}
    for name, entry in manifest["arrays"].items():
        with contextlib.suppress(ValueError):
            arrays[name] = npy_array(folder / entry["name"])
        if name not in arrays or _digest(arrays[name]) != entry["sha256"]:
            raise ValueError(f"{entry['name']} does not match its checksum")
    return StoredIndex(manifest["settings"], models, arrays, manifest["index_version"])


def _check_replaceable(path: Path) -> None:
    if path.exists() and b'"index_version"' not in path.read_bytes():
        raise CheckpointError(f"{path} is another program's file; save to another folder")


def _write_model(folder: Path, role: str, model: StoredCheckpoint) -> dict[str, Any]:
    """Write the model's files, and return its manifest."""
    entries, (about, more) = {}, saved_form(model.fusion)
    for part, arrays in (model.parts | more).items():
        content = safetensors.numpy.save({n: np.asarray(a, order="C") for n, a in arrays.items()})
        sha256 = digest(content)
        entries[part] = {"name": f"index.{role}.{part}.{sha256[:8]}.safetensors", "sha256": sha256}
        path = folder / entries[part]["name"]
        if not path.exists() or path.read_bytes() != content:
            with replacing(path) as file:
                file.write(content)
    return model.manifest | about | {"files": entries}


def _write_array(folder: Path, name: str, array: NDArray[Any]) -> dict[str, str]:
    sha256 = _digest(array)
    path = folder / f"index.{name}.{sha256[:8]}.npy"
    if _saved_digest(path) != sha256:
        with replacing(path) as file:
            # Not `np.save`, whose error on a full disk gives no cause
            array = np.ascontiguousarray(array)
            npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(array))
            file.write(array.data)
    return {"name": path.name, "sha256": sha256}


def _saved_digest(path: Path) -> str | None:
    with contextlib.suppress(FileNotFoundError, ValueError):
        return _digest(npy_array(path))
    return None


def _manifest_digest(manifest: dict[str, Any]) -> str:
    """Of its values, so that other spacing or line ends do no harm."""
    return digest(json.dumps(manifest).encode())


def _digest(array: NDArray[Any]) -> str:
    content = digest(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest(f"{array.dtype.str} {array.shape} {content}".encode())

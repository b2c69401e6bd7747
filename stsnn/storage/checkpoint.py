"""Saving and loading a model as a folder of safetensors and JSON. See docs/checkpoints.md."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from stsnn.annotate.tagger import Tagger
from stsnn.annotate.word_forms import WordForms
from stsnn.errors import CheckpointError, ConfigError
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.storage.atomic import replacing
from stsnn.tables import TABLE_TYPES
from stsnn.tables.base import Stored
from stsnn.text.folding import Folding

Sources = list[dict[str, Any]]  # what a part was built from, and on what terms

FORMAT_VERSION = 1
MANIFEST = "stsnn.json"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the shipped models inside the package; a checkout has them beside it.
SHIPPED = (_PACKAGE if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent) / "checkpoints"


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    model: SimilarityModel
    sources: dict[str, Sources]  # by part


def shipped_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in SHIPPED.glob(f"*/{MANIFEST}"))


def find_checkpoint(model: str | Path) -> Path:
    """The folder of a shipped model's name, or of a path."""
    if model in shipped_names():
        return SHIPPED / model
    folder = Path(model).expanduser()
    if not folder.is_dir():
        names = ", ".join(shipped_names())
        raise CheckpointError(f"{str(model)!r} is neither a shipped model ({names}) nor a folder")
    return folder


def fingerprint(folder: Path) -> str:
    """A short digest of a checkpoint's config and tensors."""
    manifest = _read_manifest(folder)
    return _digest(json.dumps([manifest["config"], manifest["files"]], sort_keys=True).encode())[:8]


def load_checkpoint(folder: Path) -> Checkpoint:
    try:
        manifest = _read_manifest(folder)
        config = Config.from_mapping(manifest["config"])
        tensors = {part: _read_tensors(folder, entry) for part, entry in manifest["files"].items()}
        types: dict[str, Any] = {"folding": Folding, "tagger": Tagger, "word_forms": WordForms}
        types |= {
            f"table.{name}": TABLE_TYPES[spec["type"]] for name, spec in config.tables.items()
        }
        model = SimilarityModel(
            config, {part: types[part](**tensors[part]) for part in config.part_names()}
        )
        if model.feature_names != manifest["feature_names"]:
            raise ValueError("its feature names are not those of its config")
        model.head.load_state_dict(tensors["head"])
        for name, (_, feature) in model.z_scores().items():
            feature.references = tensors["references"][name]
        return Checkpoint(model.eval(), manifest["sources"])
    except OSError as error:
        raise CheckpointError(f"cannot read {error.filename}: {error.strerror}") from error
    except KeyError as error:
        raise CheckpointError(
            f"checkpoint {folder} is damaged: {MANIFEST} lacks {error}"
        ) from error
    except (AttributeError, ConfigError, IndexError, RuntimeError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise CheckpointError(f"checkpoint {folder} is damaged: {cause}") from error


def save_checkpoint(checkpoint: Checkpoint, folder: Path, borrow_from: Sequence[str] = ()) -> None:
    """Write into `folder`, replacing a checkpoint that is there and leaving other files alone.

    Tensor files are named by their content and the manifest is replaced last, so a save that is
    interrupted at any point leaves the old checkpoint whole. A file that a sibling folder named in
    `borrow_from` already has is referred to there, which is how shipped models share their tables.
    """
    model = checkpoint.model
    modules = model.parts() | {"head": model.head}
    parts = {
        part: module.stored_tensors() if isinstance(module, Stored) else module.state_dict()
        for part, module in modules.items()
    }
    if z_scores := model.z_scores():
        parts["references"] = {name: feature.references for name, (_, feature) in z_scores.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        old_files = _listed_files(folder)
        manifest = {
            "format_version": FORMAT_VERSION,
            "feature_names": model.feature_names,
            "config": dataclasses.asdict(model.config),
            "files": {
                part: _write_tensors(folder, part, parts[part], borrow_from) for part in parts
            },
            "sources": checkpoint.sources,
        }
        with replacing(folder / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=2).encode() + b"\n")
        for stale in old_files - _listed_files(folder):
            stale.unlink()
    except OSError as error:
        raise CheckpointError(f"cannot save to {folder}: {error.strerror}") from error


def serialise(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    on_cpu = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(on_cpu, metadata)


def check_version(version: object, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise CheckpointError(
            f"{path} has format version {version!r} and this release reads "
            f"version {FORMAT_VERSION}; upgrade stsnn"
        )


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.exists():
        raise CheckpointError(f"{folder} is not a checkpoint: it has no {MANIFEST}")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{MANIFEST} is not JSON ({error})") from error
    check_version(manifest["format_version"], folder)
    return manifest


def _listed_files(folder: Path) -> set[Path]:
    """The tensor files in `folder` that its manifest names."""
    manifest = folder / MANIFEST
    listing = manifest.read_text(encoding="utf-8", errors="replace") if manifest.exists() else ""
    return {path for path in folder.glob("*.safetensors") if json.dumps(path.name) in listing}


def _read_tensors(folder: Path, entry: dict[str, str]) -> dict[str, Tensor]:
    content = (folder / entry["name"]).read_bytes()
    if _digest(content) != entry["sha256"]:
        raise ValueError(f"{entry['name']} does not match its checksum")
    try:
        return safetensors.torch.load(content)
    except safetensors.SafetensorError as error:
        raise ValueError(f"{entry['name']} is not a safetensors file ({error})") from error


def _write_tensors(
    folder: Path, part: str, tensors: dict[str, Tensor], borrow_from: Sequence[str]
) -> dict[str, str]:
    content = serialise(tensors)
    digest = _digest(content)
    name = f"{part}.{digest[:8]}.safetensors"
    for sibling in borrow_from:
        if (folder.parent / sibling / name).exists():
            return {"name": f"../{sibling}/{name}", "sha256": digest}
    with replacing(folder / name) as file:
        file.write(content)
    return {"name": name, "sha256": digest}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()

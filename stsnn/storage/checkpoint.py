"""Saving and loading a model as a folder of safetensors and JSON. See docs/checkpoints.md."""

import dataclasses
import inspect
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from stsnn.annotate.tagger import Tagger
from stsnn.annotate.word_forms import WordForms
from stsnn.errors import CheckpointError, UnknownRuleError
from stsnn.model.config import Config
from stsnn.model.device import move_to
from stsnn.model.similarity import SimilarityModel
from stsnn.model.torch_state import plain_torch
from stsnn.storage.arrays import StoredCheckpoint, read_stored
from stsnn.storage.atomic import replacing
from stsnn.storage.fusion import StoredFusion, saved_form
from stsnn.storage.manifest import (
    MANIFEST,
    Sources,
    digest,
    reading,
)
from stsnn.storage.migrations import FORMAT_VERSION, Manifest
from stsnn.stored import StoredModule
from stsnn.tables import TABLE_TYPES
from stsnn.text.tokenizer import Tokenizer


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    model: SimilarityModel
    sources: dict[str, Sources]  # by part
    fusion: StoredFusion | None = None


def load_checkpoint(folder: Path, device: str = "cpu") -> Checkpoint:
    return checkpoint_of(read_stored(folder), device)


@plain_torch()
def checkpoint_of(stored: StoredCheckpoint, device: str = "cpu") -> Checkpoint:
    with reading(stored.folder):
        manifest = stored.manifest
        config = Config.from_mapping(manifest["config"])
        tensors = {
            part: {name: torch.from_numpy(array.copy()) for name, array in arrays.items()}
            for part, arrays in stored.parts.items()
        }
        if unknown := set(tensors) - {*config.part_names(), "head", "references"}:
            raise UnknownRuleError(f"unknown part {min(unknown)!r}")
        types: dict[str, Any] = {"folding": Tokenizer, "tagger": Tagger, "word_forms": WordForms}
        types |= {
            f"table.{name}": TABLE_TYPES[spec["type"]] for name, spec in config.tables.items()
        }
        model = SimilarityModel(
            config, {part: make_part(types[part], tensors[part]) for part in config.part_names()}
        )
        if model.feature_names != manifest["feature_names"]:
            raise ValueError("its feature names are not those of its config")
        model.head.load_state_dict(tensors["head"])
        for name, (_, feature) in model.z_scores().items():
            feature.references = tensors["references"][name]
        sources = manifest["sources"]
    move_to(model, device)
    return Checkpoint(model.eval(), sources, stored.fusion)


def make_part(kind: Any, tensors: dict[str, Tensor]) -> Any:
    """A stored module from its tensors. One that it has no use for is from a later release."""
    arguments = inspect.signature(kind).parameters
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    part = kind(**{name: tensors[name] for name in tensors if takes_any or name in arguments})
    if unknown := set(tensors) - set(part.stored_tensors() if takes_any else arguments):
        raise UnknownRuleError(f"unknown tensor {min(unknown)!r} of {kind.__name__}")
    return part


def save_checkpoint(checkpoint: Checkpoint, folder: Path, borrow_from: Sequence[str] = ()) -> None:
    """Write into `folder`, replacing a checkpoint that is there and leaving other files alone.

    Tensor files are named by their content and the manifest is replaced last, so a save that is
    interrupted at any point leaves the old checkpoint whole. A file that a sibling folder named in
    `borrow_from` already has is referred to there, which is how shipped models share their tables.
    """
    parts, (about, more) = _tensors_by_part(checkpoint.model), saved_form(checkpoint.fusion)
    parts |= {
        part: {name: torch.tensor(x) for name, x in own.items()} for part, own in more.items()
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        old_files = _listed_files(folder)
        files = {part: _write_tensors(folder, part, parts[part], borrow_from) for part in parts}
        manifest = _manifest(checkpoint, files) | about
        with replacing(folder / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=2).encode() + b"\n")
        for stale in old_files - _listed_files(folder):
            stale.unlink()
    except OSError as error:
        raise CheckpointError(f"cannot save to {folder}: {error.strerror or error}") from error


def stored_form(checkpoint: Checkpoint) -> StoredCheckpoint:
    """What saving it and reading it back would give."""
    parts = {
        part: {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}
        for part, tensors in _tensors_by_part(checkpoint.model).items()
    }
    return StoredCheckpoint(Path(), _manifest(checkpoint, {}), parts, checkpoint.fusion)


def _tensors_by_part(model: SimilarityModel) -> dict[str, dict[str, Tensor]]:
    modules = model.parts() | {"head": model.head}
    parts = {
        part: module.stored_tensors() if isinstance(module, StoredModule) else module.state_dict()
        for part, module in modules.items()
    }
    if z_scores := model.z_scores():
        parts["references"] = {name: feature.references for name, (_, feature) in z_scores.items()}
    return parts


def _manifest(checkpoint: Checkpoint, files: dict[str, dict[str, str]]) -> Manifest:
    return {
        "format_version": FORMAT_VERSION,
        "feature_names": checkpoint.model.feature_names,
        "config": dataclasses.asdict(checkpoint.model.config.spelled_out()),
        "files": files,
        "sources": checkpoint.sources,
    }


def serialise(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    on_cpu = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(on_cpu, metadata)


def _listed_files(folder: Path) -> set[Path]:
    """The tensor files in `folder` that its manifest names."""
    manifest = folder / MANIFEST
    listing = manifest.read_text(encoding="utf-8", errors="replace") if manifest.exists() else ""
    return {path for path in folder.glob("*.safetensors") if json.dumps(path.name) in listing}


def _write_tensors(
    folder: Path, part: str, tensors: dict[str, Tensor], borrow_from: Sequence[str]
) -> dict[str, str]:
    content = serialise(tensors)
    sha256 = digest(content)
    name = f"{part}.{sha256[:8]}.safetensors"
    for sibling in borrow_from:
        if (folder.parent / sibling / name).exists():
            return {"name": f"../{sibling}/{name}", "sha256": sha256}
    with replacing(folder / name) as file:
        file.write(content)
    return {"name": name, "sha256": sha256}

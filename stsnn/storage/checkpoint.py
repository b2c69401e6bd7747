"""Saving and loading a model as a folder of safetensors and JSON. See docs/checkpoints.md."""

import dataclasses
import inspect
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from stsnn.annotate.tagger import Tagger
from stsnn.annotate.word_forms import WordForms
from stsnn.errors import CheckpointError, UnknownRuleError
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.model.torch_state import plain_torch
from stsnn.storage.atomic import replacing
from stsnn.storage.manifest import (
    MANIFEST,
    Sources,
    digest,
    read_file,
    read_manifest,
    reading,
)
from stsnn.storage.migrations import FORMAT_VERSION, migrate_manifest, migrate_parts
from stsnn.stored import StoredModule, pack_spellings
from stsnn.tables import TABLE_TYPES
from stsnn.text.tokenizer import Tokenizer


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    model: SimilarityModel
    sources: dict[str, Sources]  # by part


@plain_torch()
def load_checkpoint(folder: Path) -> Checkpoint:
    with reading(folder):
        stored = read_manifest(folder)
        manifest = migrate_manifest(stored)
        config = Config.from_mapping(manifest["config"])
        tensors = {part: _read_tensors(folder, entry) for part, entry in stored["files"].items()}
        migrate_parts(tensors, stored["format_version"], pack_spellings)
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
        return Checkpoint(model.eval(), manifest["sources"])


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
    model = checkpoint.model
    modules = model.parts() | {"head": model.head}
    parts = {
        part: module.stored_tensors() if isinstance(module, StoredModule) else module.state_dict()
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
            "config": dataclasses.asdict(model.config.spelled_out()),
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


def _listed_files(folder: Path) -> set[Path]:
    """The tensor files in `folder` that its manifest names."""
    manifest = folder / MANIFEST
    listing = manifest.read_text(encoding="utf-8", errors="replace") if manifest.exists() else ""
    return {path for path in folder.glob("*.safetensors") if json.dumps(path.name) in listing}


def _read_tensors(folder: Path, entry: dict[str, str]) -> dict[str, Tensor]:
    content = read_file(folder, entry)
    try:
        return safetensors.torch.load(content)
    except safetensors.SafetensorError as error:
        raise ValueError(f"{entry['name']} is not a safetensors file ({error})") from error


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

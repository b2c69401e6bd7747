"""Finding a checkpoint and reading its manifest, without torch. See docs/checkpoints.md."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stsnn.errors import CheckpointError, ConfigError, UnknownRuleError
from stsnn.storage.migrations import Manifest, check_version, too_new

Sources = list[dict[str, Any]]  # what a part was built from, and on what terms

MANIFEST = "stsnn.json"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the shipped models inside the package; a checkout has them beside it.
SHIPPED = (_PACKAGE if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent) / "checkpoints"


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
    """A short digest of a checkpoint's config and tensors as stored, so no release changes it."""
    with reading(folder):
        manifest = read_manifest(folder)
        content = json.dumps([manifest["config"], manifest["files"]], sort_keys=True)
    return digest(content.encode())[:8]


@contextlib.contextmanager
def reading(folder: Path, kind: str = "checkpoint", manifest: str = MANIFEST) -> Iterator[None]:
    """Turns what goes wrong while a checkpoint is read into a `CheckpointError` of one line."""
    try:
        yield
    except OSError as error:
        raise CheckpointError(f"cannot read {error.filename}: {error.strerror}") from error
    except UnknownRuleError as error:
        raise too_new(folder, error) from error
    except KeyError as error:
        raise CheckpointError(f"{kind} {folder} is damaged: {manifest} lacks {error}") from error
    except (AttributeError, ConfigError, IndexError, RuntimeError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise CheckpointError(f"{kind} {folder} is damaged: {cause}") from error


def read_manifest(folder: Path) -> Manifest:
    """As stored, in any version that this release reads. Call it inside `reading`."""
    path = folder / MANIFEST
    if not path.exists():
        raise CheckpointError(f"{folder} is not a checkpoint: it has no {MANIFEST}")
    try:
        manifest: Manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{MANIFEST} is not JSON ({error})") from error
    check_version(manifest["format_version"], folder)
    return manifest


def digest(content: bytes | memoryview) -> str:
    return hashlib.sha256(content).hexdigest()

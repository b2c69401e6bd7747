"""One table in one safetensors file, as `stsnn build` writes it. See docs/checkpoints.md."""

import json
from pathlib import Path

import safetensors.torch

from stsnn.errors import CheckpointError, UnknownRuleError
from stsnn.storage.atomic import replacing
from stsnn.storage.checkpoint import make_part, serialise
from stsnn.storage.manifest import Sources
from stsnn.storage.migrations import FORMAT_VERSION, check_version, migrate_table, too_new
from stsnn.tables import TABLE_TYPES
from stsnn.tables.base import Table


def table_type(table: Table) -> str:
    return next(name for name, kind in TABLE_TYPES.items() if type(table) is kind)


def save_table(table: Table, sources: Sources, path: Path) -> None:
    about = {"format_version": FORMAT_VERSION, "type": table_type(table), "sources": sources}
    try:
        with replacing(path) as file:
            file.write(serialise(table.stored_tensors(), {"stsnn": json.dumps(about)}))
    except OSError as error:
        raise CheckpointError(f"cannot write {path}: {error.strerror}") from error


def load_table(path: Path) -> tuple[Table, Sources]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            about = json.loads(file.metadata()["stsnn"])
        check_version(about["format_version"], path)
        tensors = safetensors.torch.load_file(path)
        migrate_table(about, tensors)
        if isinstance(about["type"], str) and about["type"] not in TABLE_TYPES:
            raise UnknownRuleError(f"unknown table type {about['type']!r}")
        return make_part(TABLE_TYPES[about["type"]], tensors), about["sources"]
    except UnknownRuleError as error:
        raise too_new(path, error) from error
    except OSError as error:
        raise CheckpointError(f"cannot read {path}: {error}") from error
    except (safetensors.SafetensorError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise CheckpointError(f"{path} is not a whole table from stsnn build: {error}") from error

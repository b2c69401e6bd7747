"""One table in one safetensors file, as `stsnn build` writes it. See docs/checkpoints.md."""

import json
from pathlib import Path

import safetensors.torch

from stsnn.errors import CheckpointError
from stsnn.storage.atomic import replacing
from stsnn.storage.checkpoint import FORMAT_VERSION, Sources, check_version, serialise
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
        return TABLE_TYPES[about["type"]](**safetensors.torch.load_file(path)), about["sources"]  # type: ignore[arg-type]
    except OSError as error:
        raise CheckpointError(f"cannot read {path}: {error}") from error
    except (safetensors.SafetensorError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise CheckpointError(f"{path} is not a whole table from stsnn build: {error}") from error

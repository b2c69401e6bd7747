"""A temporary copy of an input, which is closed before it is deleted, as Windows requires."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

File = TypeVar("File")

_OPENED: dict[Path, list[Any]] = {}


@contextlib.contextmanager
def temporary_path() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "input")
        _OPENED[path] = []
        try:
            yield path
        finally:
            for file in _OPENED.pop(path):
                file.close()


def tracked(path: Path, file: File) -> File:
    """For a file that a generator holds open: an error's traceback keeps that generator alive."""
    _OPENED.get(path, []).append(file)
    return file

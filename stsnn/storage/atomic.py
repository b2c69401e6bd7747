"""Files that appear whole or not at all, and that one run at a time may write."""

import contextlib
import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from stsnn.errors import InputError

_IN_USE = (5, 32)  # Windows's codes on replacing a file that Excel, say, has open


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error."""
    path = _real_file(path)
    partial = partial_for(path)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        if partial.exists():
            with contextlib.suppress(OSError):
                partial.chmod(0o600)  # Windows deletes no read-only file
            partial.unlink()


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[BinaryIO]:
    """`replacing`, for an output that a user named."""
    with write_errors(path), replacing(path) as file:
        yield file


@contextlib.contextmanager
def write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_in_use = getattr(error, "winerror", None) in _IN_USE and path.is_file()
        advice = "; if another program has it open, close it there" * is_in_use
        raise InputError(f"cannot write {path}: {error.strerror or error}{advice}") from error


def partial_for(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextlib.contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Keeps other runs from `path`, and clears away what a killed one had half written."""
    with contextlib.ExitStack() as stack:
        with write_errors(path):
            target = _real_file(path)
            target.parent.stat()  # the lock would make a mistyped folder
            stack.enter_context(_locked(target.with_name(f".{target.name}.lock"), path))
            for stale in target.parent.glob(
                f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.partial"
            ):
                shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
        yield


@contextlib.contextmanager
def claiming_folder(path: Path) -> Iterator[None]:
    """Keeps other runs from a folder. The lock is inside, as its parent may be read-only."""
    with contextlib.ExitStack() as stack:
        with write_errors(path):
            target = _real(path)
            if target.is_file():
                raise InputError(f"{path} is a file; the output must be a folder")
            for folder in reversed([target, *target.parents]):
                if not folder.exists():
                    folder.mkdir(exist_ok=True)
                    stack.callback(_remove_if_empty, folder)
            stack.enter_context(_locked(target / ".stsnn.lock", path))
        yield


@contextlib.contextmanager
def _locked(lock_file: Path, output: Path) -> Iterator[None]:
    """The system drops this lock when its process dies."""
    import filelock  # slow to import, and only commands that write need it

    try:
        held = filelock.FileLock(lock_file, timeout=0).acquire()
    except filelock.Timeout:
        raise InputError(f"another run is writing {output}; wait for it, or stop it") from None
    with held:
        try:
            yield
        finally:
            # While it is held, or the next run's could go. On Windows, releasing it deletes it.
            with contextlib.suppress(OSError):
                lock_file.unlink()


def _real(path: Path) -> Path:
    """Where a link leads, so as to write through it and not over it."""
    with contextlib.suppress(FileNotFoundError):
        path.stat()  # for a loop of links, `resolve` raises no OSError
    return path.resolve()


def _real_file(path: Path) -> Path:
    target = _real(path)
    if target.is_dir() or (path.exists() and not path.is_file()):
        raise OSError(0, "it is a folder" if target.is_dir() else "it is not a regular file")
    return target


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()

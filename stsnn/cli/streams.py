"""Standard streams that are closed, full or in a narrow encoding."""

import contextlib
import errno
import io
import sys
from typing import Any, NoReturn


class _Closed(io.RawIOBase):
    def __init__(self, name: str) -> None:
        self.name = name

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def write(self, _: Any) -> NoReturn:
        raise OSError(f"{self.name} is closed")

    readinto = write


def replace_closed_streams() -> None:
    """Python leaves them as None. Only a command that needs one should fail."""
    sys.stdin = sys.stdin or io.TextIOWrapper(_Closed("standard input"), "utf-8")
    sys.stdout = sys.stdout or io.TextIOWrapper(_Closed("standard output"), "utf-8")
    sys.stderr = sys.stderr or io.StringIO()


def print_utf8() -> None:
    """As rows are printed. On Windows, a pipe or a file would get a code page that lacks words."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")


def is_broken_pipe_on_windows(error: Exception) -> bool:
    """Typer knows one only as EPIPE."""
    is_invalid = isinstance(error, OSError) and (error.errno, error.filename) == (
        errno.EINVAL,
        None,
    )
    return is_invalid and sys.platform == "win32"


def drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and report the same error a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        with contextlib.suppress(OSError):
            sys.stdout.close()

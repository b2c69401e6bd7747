"""Standard streams that are closed or full."""

import contextlib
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


def drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and report the same error a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        with contextlib.suppress(OSError):
            sys.stdout.close()

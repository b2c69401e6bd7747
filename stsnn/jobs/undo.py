"""For a job with two outputs, which must change both or neither."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from stsnn.storage.atomic import partial_for, write_errors


@contextlib.contextmanager
def undone_on_error(path: Path, write: Callable[[], object]) -> Iterator[None]:
    """Calls `write`, which replaces `path`, and puts back what was there if the block fails."""
    target = path.resolve()
    old, existed = partial_for(target), target.exists()
    try:
        if existed:
            with write_errors(path):
                shutil.copy2(target, old)
        write()
        try:
            yield
        except BaseException:
            old.replace(target) if existed else target.unlink()
            raise
    finally:
        with contextlib.suppress(OSError):
            old.unlink()

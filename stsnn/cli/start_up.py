"""What a short run would otherwise spend most of its time and memory on."""

import atexit
import gc
import os
import sys
from typing import Any


class _NoPandas:
    def find_spec(self, name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def trim_start_up() -> None:
    """For a process that will not hand Arrow a DataFrame."""
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    atexit.register(gc.freeze)  # nor need the last collection walk them all
    # Arrow's own allocator keeps some 50 MB of freed blocks.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    import pyarrow as pa

    # Arrow looks for pandas once, as it makes its first array, and imports it if it is installed.
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)

"""Read-only views of stored files, which outlive the files."""

import mmap
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Windows cannot replace or delete a mapped file, so nothing could be saved over what is loaded.
MAPS_FILES = sys.platform != "win32"


def file_content(path: Path) -> memoryview:
    with path.open("rb") as file:
        if MAPS_FILES and path.stat().st_size > 0:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return memoryview(file.read())


def npy_array(path: Path) -> NDArray[Any]:
    try:
        array = np.asarray(np.load(path, "r" if MAPS_FILES else None, allow_pickle=False))
    except (MemoryError, OSError):
        raise
    except Exception as error:  # NumPy parses the header as Python, which fails in many ways
        raise ValueError(f"{path.name} is not an array's file") from error
    array.flags.writeable = False
    return array

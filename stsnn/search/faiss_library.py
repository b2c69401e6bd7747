"""Loading FAISS so that it can share a process with PyTorch, and with `fork`."""

import contextlib
import ctypes
import functools
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


@functools.cache
def import_faiss() -> Any:
    if sys.platform == "darwin":
        allow_second_openmp()
    import faiss

    return faiss


def allow_second_openmp() -> None:
    """For macOS, where the wheels of FAISS and PyTorch each bring a copy of LLVM's OpenMP.

    The second copy to start aborts the process unless it is allowed. Even then, its threads call
    into the copy that was loaded first, and crash. FAISS starts no threads here, so PyTorch's copy
    must be the first, also for a program that imports PyTorch later.
    """
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    if (torch := importlib.util.find_spec("torch")) and torch.origin:
        for library in Path(torch.origin).parent.glob("lib/libomp.dylib"):
            ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)


@contextlib.contextmanager
def single_threaded_faiss() -> Iterator[Any]:
    """FAISS without threads of its own, which `fork` would lose. The limit is this thread's."""
    faiss = import_faiss()
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(before)

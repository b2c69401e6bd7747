"""The compiled module, which an install without a compiler lacks."""

import functools
import importlib
from typing import Any


@functools.cache
def extension() -> Any:
    """`stsnn._native`, or None."""
    try:
        return importlib.import_module("stsnn._native")
    except ImportError:
        return None

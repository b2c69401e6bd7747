"""Fast semantic similarity of English sentences, from 0 to 5.

>>> import stsnn
>>> stsnn.load().score("A man sings.", "A man sings.")
5.0
"""

from typing import TYPE_CHECKING, Any

from stsnn.errors import (
    CheckpointError,
    ConfigError,
    DependencyError,
    DeviceError,
    InputError,
    RowError,
    StsnnError,
)
from stsnn.version import VERSION

if TYPE_CHECKING:
    from stsnn.scorer import Scorer, load
    from stsnn.search.index import Index, load_index

__version__ = VERSION
__all__ = [
    "CheckpointError",
    "ConfigError",
    "DependencyError",
    "DeviceError",
    "Index",
    "InputError",
    "RowError",
    "Scorer",
    "StsnnError",
    "load",
    "load_index",
]


def __getattr__(name: str) -> Any:
    # Importing torch takes a second or more, which `stsnn --help` should not pay.
    if name in ("Scorer", "load"):
        from stsnn import scorer

        return getattr(scorer, name)
    if name in ("Index", "load_index"):
        from stsnn.search import index

        return getattr(index, name)
    raise AttributeError(f"module 'stsnn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

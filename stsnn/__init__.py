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

__version__ = VERSION
__all__ = [
    "CheckpointError",
    "ConfigError",
    "DependencyError",
    "DeviceError",
    "InputError",
    "RowError",
    "Scorer",
    "StsnnError",
    "load",
]


def __getattr__(name: str) -> Any:
    # Importing torch takes a second or more, which `stsnn --help` should not pay.
    if name in ("Scorer", "load"):
        from stsnn import scorer

        return getattr(scorer, name)
    raise AttributeError(f"module 'stsnn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

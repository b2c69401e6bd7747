"""From users' domain names to the positions that heads take."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError

Domain = str | Iterable[str | None] | None  # one for all rows, or one for each


def domain_positions(known: Sequence[str], domain: Domain, rows: int) -> NDArray[np.int64]:
    """Each row's position in `known`, or -1 for the fallback head."""
    is_one = isinstance(domain, str) or not isinstance(domain, Iterable)
    names = [domain] if is_one else list(domain)  # type: ignore[arg-type]
    if not is_one and len(names) != rows:
        raise InputError(f"there are {len(names)} domains for {rows} pairs")
    positions: dict[object, int] = {name: at for at, name in enumerate([None, *known], -1)}
    for row, name in enumerate(names):
        if not isinstance(name, str | None) or name not in positions:
            where = "" if is_one else f"row {row}: "
            raise InputError(
                f"{where}unknown domain {name!r}; this model has {', '.join(known) or 'none'}"
            )
    return np.broadcast_to(np.array([positions[name] for name in names], np.int64), rows)


def domain_position(known: Sequence[str], domain: str | None) -> int:
    """`domain_positions`, for one domain."""
    return int(domain_positions(known, domain, 1)[0])

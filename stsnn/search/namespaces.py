"""The names of namespaces: checking them, sorting texts by them, and saving their arrays."""

import itertools
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError, RowError
from stsnn.runtime.engine import Rows
from stsnn.storage.arrays import Arrays

Name = str | int | None  # None is the namespace of texts that were given none
Names = NDArray[np.object_]  # (texts,)

_LISTING = "namespaces"


def as_names(given: Any, count: int, kind: str) -> Names:
    """From one name, or one for each of `count` texts.

    A missing name among others is refused, or a tenant's text would silently become nobody's.
    """
    given = given.item() if isinstance(given, np.generic) else given
    if given is None or _is_name(given):
        return np.full(count, given, object)
    if not isinstance(given, Iterable) or isinstance(given, bytes | Mapping | Set):
        raise InputError(
            "a namespace is a string or an integer: give one, or a sequence with one for each "
            f"{kind}, not {type(given).__name__}"
        )
    names = given.to_pylist() if hasattr(given, "to_pylist") else list(given)
    if len(names) != count:
        raise InputError(f"expected one namespace, or {count}: one a {kind}, not {len(names)}")
    names = [name.item() if isinstance(name, np.generic) else name for name in names]
    for row, name in enumerate(names):
        if not _is_name(name):
            raise RowError(row, f"a namespace is a string or an integer, not {name!r}")
    return np.array(names, object)


def places_by_name(names: Names) -> dict[Name, Rows]:
    """Each name's positions, in rising order."""
    found = defaultdict(list)
    for place, name in enumerate(names.tolist()):
        found[name].append(place)
    return {name: np.array(places, np.intp) for name, places in found.items()}


def stretches(values: NDArray[Any]) -> Iterator[tuple[Any, slice]]:
    """Each run of equal values, and where it lies."""
    start = 0
    for value, run in itertools.groupby(values.tolist()):
        stop = start + len(list(run))
        yield value, slice(start, stop)
        start = stop


def packed(named: Mapping[Name, Arrays]) -> Arrays:
    """Arrays of one kind are joined, so that the number of files does not grow with the names."""
    if not named:
        return {}
    listing, parts = [], defaultdict(list)
    for name, arrays in named.items():
        listing.append([name, {kind: array.shape for kind, array in arrays.items()}])
        for kind, array in arrays.items():
            parts[kind].append(array.ravel())
    joined = {f"{_LISTING}.{kind}": np.concatenate(each) for kind, each in parts.items()}
    return {_LISTING: np.frombuffer(json.dumps(listing).encode(), np.uint8), **joined}


def unpacked(arrays: Arrays) -> Iterator[tuple[Name, Arrays]]:
    """Each namespace's arrays, as views of the packed ones."""
    ends: dict[str, int] = defaultdict(int)
    for name, shapes in json.loads(arrays[_LISTING].tobytes()) if _LISTING in arrays else ():
        own = {}
        for kind, shape in shapes.items():
            start, ends[kind] = ends[kind], ends[kind] + math.prod(shape)
            own[kind] = arrays[f"{_LISTING}.{kind}"][start : ends[kind]].reshape(shape)
        yield name, own


def _is_name(value: Any) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool)

"""Which features each group of an additive head sees. Both engines read this."""

from collections.abc import Mapping
from typing import Any


def columns_by_group(
    names: list[str], groups: Mapping[str, Mapping[str, Any]]
) -> dict[str, tuple[list[int], int]]:
    """Each group's columns, and its gate's or -1."""
    if not isinstance(groups, Mapping):
        raise ValueError("'groups' must map each group's name to its features")
    columns: dict[str, tuple[list[int], int]] = {}
    for name, group in groups.items():
        keys = set(group) if isinstance(group, Mapping) else set()
        if keys - {"gate"} != {"features"} or not group["features"]:
            raise ValueError(f"group {name!r} takes a list of 'features', and at most a 'gate'")
        gate = [group["gate"]] if "gate" in group else []
        for feature in [*gate, *group["features"]]:
            if feature not in names:
                raise ValueError(f"group {name!r}: {feature!r} is not among {', '.join(names)}")
        own = [names.index(feature) for feature in [*gate, *group["features"]]]
        columns[str(name)] = (own, own[0] if gate else -1)
    grouped = {column for own, _ in columns.values() for column in own}
    return columns | {name: ([at], -1) for at, name in enumerate(names) if at not in grouped}

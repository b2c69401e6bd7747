"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Growing:
    """Appending takes constant time on average, and leaves `values` as they were.

    A result shares its spare room with its source, so only the source's last result is valid.
    """

    def __init__(self, values: NDArray[Any], room: NDArray[Any] | None = None) -> None:
        self.values, self._room = values, values if room is None else room

    def appended(self, more: NDArray[Any]) -> "Growing":
        if len(more) == 0:  # a mapped file refuses even an empty write
            return self
        room, used, needed = self._room, len(self.values), len(self.values) + len(more)
        if needed > len(room):
            room = np.empty((max(needed, used * 3 // 2), *more.shape[1:]), self.values.dtype)
            if used:
                room[:used] = self.values
        room[used:needed] = more
        return Growing(room[:needed], room)

    def with_value(self, places: NDArray[Any], value: object) -> "Growing":
        values = self.values.copy()
        values[places] = value
        return Growing(values)

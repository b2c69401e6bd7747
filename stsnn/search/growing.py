"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Growing:
    """Appending takes constant time on average. A mapped file is copied at the first change."""

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = self._room = values

    def append(self, more: NDArray[Any]) -> None:
        used, needed = len(self.values), len(self.values) + len(more)
        if needed > len(self._room) or not self._room.flags.writeable:
            self._room = np.empty((max(needed, used * 3 // 2), *more.shape[1:]), self.values.dtype)
            if used:
                self._room[:used] = self.values
        self._room[used:needed] = more
        self.values = self._room[:needed]

    def writable(self) -> NDArray[Any]:
        self.append(self.values[:0])
        return self.values

    def truncate(self, length: int) -> None:
        self.values = self.values[:length]

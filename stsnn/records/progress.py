"""A job's progress. Stages report shares of their work, and the caller is given rows."""

from collections.abc import Callable

Advance = Callable[[float], object]


class Progress:
    def __init__(self, rows: int, advance: Callable[[int], object]) -> None:
        self._rows, self._advance, self._share, self._told = rows, advance, 0.0, 0

    def stage(self, weight: float) -> Advance:
        """The callback for a stage that makes up this share of the job."""
        return lambda share: self._reach(self._share + weight * share)

    def finish(self) -> None:
        self._reach(1)

    def _reach(self, share: float) -> None:
        self._share, rows = share, int(min(share, 1) * self._rows)
        if rows > self._told:
            self._advance(rows - self._told)
            self._told = rows


def unreported(_: float) -> None:
    pass

"""An index's locks, which neither Ctrl-C nor `fork` leaves held.

They are all plain locks in `with` statements. An interrupt could come between the steps of a
context manager that is written in Python, so the work is passed as a function.
"""

import os
import sys
import threading
import weakref
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class IndexLocks:
    """Many readers or one writer. A waiting writer holds back new readers, so it never starves."""

    def __init__(self) -> None:
        self.reset()
        _ALL.add(self)

    def reset(self) -> None:
        self.changing = threading.Lock()  # held through a whole change, which readers do not await
        self._entry = threading.Lock()
        self._readers: list[threading.Lock] = []

    def read(self, work: Callable[[], Result]) -> Result:
        own = threading.Lock()
        with own:
            with self._entry:
                self._readers = [*(reader for reader in self._readers if reader.locked()), own]
            return work()

    def write(self, work: Callable[..., Result], *arguments: object) -> Result:
        with self._entry:
            for reader in self._readers:
                with reader:  # free once that reader is done
                    pass
            return work(*arguments)


_ALL: weakref.WeakSet[IndexLocks] = weakref.WeakSet()

# Held while FAISS changes an index without the GIL, so that no child is forked with half of that.
NO_FORK = threading.RLock()


def _reset_in_child() -> None:
    """The threads that held the locks are not in the child."""
    for locks in _ALL:
        locks.reset()
    NO_FORK.release()


if sys.platform != "win32":
    os.register_at_fork(
        before=NO_FORK.acquire, after_in_parent=NO_FORK.release, after_in_child=_reset_in_child
    )

"""A lock for many readers or one writer."""

import contextlib
import threading
from collections.abc import Iterator


class ReadWriteLock:
    """A waiting writer holds back new readers, so that it is never starved."""

    def __init__(self) -> None:
        self._entry, self._left = threading.Lock(), threading.Condition()
        self._readers = 0

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        with self._entry, self._left:
            self._readers += 1
        try:
            yield
        finally:
            with self._left:
                self._readers -= 1
                self._left.notify()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with self._entry:
            with self._left:
                self._left.wait_for(lambda: self._readers == 0)
            yield

"""The scores of an unfinished run, from which the same command resumes."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.runtime.pairs import Pairs
from stsnn.storage.atomic import write_errors

Score = Callable[[Pairs], NDArray[np.float32]]


class Journal:
    """For each block, its scores and then a digest of the settings, its texts and those scores.

    So a changed input or model, or a torn write, is scored again from there on.
    """

    def __init__(self, file: BinaryIO, settings: str, score: Score, width: int) -> None:
        """`score` gives (pairs, `width`)."""
        self._file, self._settings, self._score, self._width = file, settings, score, width
        self.reused_rows = 0

    def __call__(self, pairs: Pairs) -> NDArray[np.float32]:
        texts = hashlib.sha256(self._settings.encode())
        for part in pairs.content():
            texts.update(part)
        start = self._file.tell()
        kept = self._file.read(4 * self._width * len(pairs))
        if self._file.read(texts.digest_size) == hashlib.sha256(texts.digest() + kept).digest():
            self.reused_rows += len(pairs)
            return np.frombuffer(kept, np.float32).reshape(-1, self._width)
        scores = self._score(pairs)
        self._file.seek(start)
        self._file.truncate()
        self._file.write(scores.tobytes())
        self._file.write(hashlib.sha256(texts.digest() + scores.tobytes()).digest())
        return scores


@contextlib.contextmanager
def journal_for(output: Path, settings: str, score: Score, width: int) -> Iterator[Journal]:
    """The journal beside `output`. It is deleted once the output is written.

    It is also deleted if the run that created it refuses the input.
    """
    target = output.resolve()
    path = target.with_name(f".{target.name}.resume")
    with write_errors(output):
        path.touch()
        file = path.open("r+b", buffering=0)  # so that closing it on a full disk cannot fail
    is_new = path.stat().st_size == 0
    try:
        with file:
            yield Journal(file, settings, score, width)
    except InputError as error:
        if is_new and not isinstance(error.__cause__, OSError):  # not a failed write
            path.unlink(missing_ok=True)
        raise
    path.unlink(missing_ok=True)

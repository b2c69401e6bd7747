"""The sentence vectors by which search picks the texts that are worth the full model."""

from collections.abc import Sequence

import numpy as np

from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.engines import vector_runner
from stsnn.runtime.runner import Collection, Runner


class SentenceVectors:
    """One unit vector for each row: its columns' vectors, concatenated.

    A column's vectors are cached only if its analysis is.
    """

    def __init__(self, runner: Runner, columns: Sequence[Collection]) -> None:
        self._runner, self._columns = vector_runner(runner), columns
        self._held = [
            runner.each_part(column, runner.engine.vectors)
            if self._runner is runner and column.analysis is not None
            else None
            for column in columns
        ]

    def of(self, rows: Rows) -> Floats:
        parts = [
            self._runner.vectors(column.texts.take(rows)) if held is None else held[rows]
            for column, held in zip(self._columns, self._held, strict=True)
        ]
        if len(parts) == 1:
            return parts[0]
        vectors = np.hstack(parts)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1)
        return vectors

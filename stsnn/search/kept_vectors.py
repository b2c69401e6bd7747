"""An encoder's vectors of an index's texts, kept so that none is encoded a second time."""

from typing import cast

import numpy as np
import pyarrow as pa

from stsnn.runtime.encoders import Encoder
from stsnn.runtime.engine import Floats, Rows
from stsnn.search.rows import IndexRows
from stsnn.storage.arrays import Arrays, StoredCheckpoint

_NAME = "encoder_vectors"


class KeptVectors:
    """A cache, which changes no result. It does nothing for a model without an encoder."""

    def __init__(self, model: StoredCheckpoint) -> None:
        self._encoder = cast(Encoder | None, model.fusion and model.fusion.encoder)
        self._of_text: dict[int, Floats] = {}  # by `corpus_id`

    def add(self, first_id: int, texts: pa.LargeStringArray) -> None:
        if self._encoder:
            self._of_text.update(enumerate(self._encoder.hold(texts.to_pylist()), first_id))

    def remove(self, rows: IndexRows, gone: Rows) -> None:
        for row in gone.tolist() if self._encoder else ():
            self._of_text.pop(rows.corpus_id(row), None)

    def arrays(self, rows: IndexRows) -> Arrays:
        return {_NAME: self._encoder.encode(_present(rows)[1])} if self._encoder else {}

    def restore(self, rows: IndexRows, arrays: Arrays) -> None:
        if self._encoder:
            ids, texts = _present(rows)
            self._of_text = dict(zip(ids, self._encoder.hold(texts, arrays[_NAME]), strict=True))


def _present(rows: IndexRows) -> tuple[list[int], list[str]]:
    places = np.flatnonzero(rows.is_present)
    return list(map(rows.corpus_id, places.tolist())), rows.texts.take(places).to_pylist()

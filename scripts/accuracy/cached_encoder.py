"""An encoder whose vectors are kept on disk, so that a second measurement needs no model."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from stsnn.storage.atomic import replacing


class CachedEncoder:
    def __init__(self, name: str, folder: Path, precision: str, device: str) -> None:
        self._name, self._precision, self._device = name, precision, device
        self._path = folder / f"{Path(name).name}.{precision}.parquet"
        self._vectors: dict[str, NDArray[np.float32]] = {}
        if self._path.exists():
            texts, vectors = pq.read_table(self._path).columns
            self._vectors = dict(zip(texts.to_pylist(), vectors.to_numpy(), strict=True))
        self._saved = len(self._vectors)

    @functools.cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        device, settings = self._device.replace("auto", "") or None, {"dtype": self._precision}
        return SentenceTransformer(self._name, device=device, model_kwargs=settings)

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        if new := list(dict.fromkeys(text for text in texts if text not in self._vectors)):
            self._vectors.update(zip(new, self._model.encode(new), strict=True))
        return np.array([self._vectors[text] for text in texts])

    def save(self) -> None:
        if len(self._vectors) > self._saved:
            table = pa.table({"text": list(self._vectors), "vector": list(self._vectors.values())})
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as file:
                pq.write_table(table, file)
            self._saved = len(self._vectors)

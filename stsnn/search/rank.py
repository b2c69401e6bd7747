"""Every text against every other, and one text against many."""

import numbers
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.collection import Collection, Sketches
from stsnn.runtime.domains import domain_position
from stsnn.runtime.pairs import as_texts
from stsnn.runtime.workers import scoring_mode

_CELLS_AT_ONCE = 1 << 20
_LEAST_CANDIDATES = 2000  # and at least 20 for each result


def similarity_matrix(
    model: SimilarityModel, left: Any, right: Any, domain: str | None
) -> NDArray[np.float32]:
    rows = as_texts(left, "left text")
    columns = as_texts(right, "right text")
    position = domain_position(model.domains, domain)
    scores = np.empty(len(rows) * len(columns), np.float32)
    with scoring_mode(model.device()):
        both = Collection(model, pa.concat_arrays([rows, columns]), position)
        for start in range(0, len(scores), _CELLS_AT_ONCE):
            stop = min(start + _CELLS_AT_ONCE, len(scores))
            cells = torch.arange(start, stop, device=both.device)
            found = both.scores(cells // len(columns), len(rows) + cells % len(columns))
            scores[start:stop] = found.cpu().numpy()
    return scores.reshape(len(rows), len(columns))


def rank(
    model: SimilarityModel, query: str, documents: Any, top_k: int | None, domain: str | None
) -> list[dict[str, Any]]:
    if top_k is not None and (not isinstance(top_k, numbers.Integral) or top_k < 1):
        raise InputError(f"top_k must be a positive integer or None, not {top_k!r}")
    asked, texts = as_texts([query], "query"), as_texts(documents, "document")
    position = domain_position(model.domains, domain)
    wanted = max(_LEAST_CANDIDATES, 20 * (top_k or len(texts)))
    with scoring_mode(model.device()):
        both = Collection(model, pa.concat_arrays([asked, texts]), position)
        candidates = torch.arange(len(texts), device=both.device)
        if wanted < len(texts):
            runs = Sketches(both).centroids()
            first = next(runs)
            cosines = torch.cat([first[1:] @ first[0], *(run @ first[0] for run in runs)])
            candidates = cosines.argsort(descending=True, stable=True)[:wanted].sort().values
        scores = both.scores(torch.zeros_like(candidates), candidates + 1)
        best = scores.argsort(descending=True, stable=True)[:top_k]
    return [
        {"corpus_id": row, "score": score, "text": texts[row].as_py()}
        for row, score in zip(candidates[best].tolist(), scores[best].tolist(), strict=True)
    ]

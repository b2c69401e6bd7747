"""Every text against every other, and one text against many."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.domains import domain_position
from stsnn.runtime.pairs import as_texts
from stsnn.runtime.runner import Runner
from stsnn.search.hits import as_top_k
from stsnn.search.vectors import SentenceVectors

_CELLS_AT_ONCE = 1 << 20
_VECTORS_AT_ONCE = 1 << 15
_LEAST_CANDIDATES = 2000  # and at least 20 for each result


def similarity_matrix(
    runner: Runner, left: Any, right: Any, domain: str | None
) -> NDArray[np.float32]:
    rows = as_texts(left, "left text")
    columns = as_texts(right, "right text")
    position = domain_position(runner.engine.domains, domain)
    scores = np.empty(len(rows) * len(columns), np.float32)
    both = runner.analyse(pa.concat_arrays([rows, columns]))
    for start in range(0, len(scores), _CELLS_AT_ONCE):
        cells = np.arange(start, min(start + _CELLS_AT_ONCE, len(scores)))
        row, column = np.divmod(cells, len(columns))
        scores[cells] = runner.compare(both, row, len(rows) + column, position)
    return scores.reshape(len(rows), len(columns))


def rank(
    runner: Runner, query: str, documents: Any, top_k: int | None, domain: str | None
) -> list[dict[str, Any]]:
    top_k = as_top_k(top_k)
    asked, texts = as_texts([query], "query"), as_texts(documents, "document")
    position = domain_position(runner.engine.domains, domain)
    wanted = max(_LEAST_CANDIDATES, 20 * (top_k or len(texts)))
    both = runner.collect(pa.concat_arrays([texts, asked]))
    candidates, own = np.arange(len(texts)), np.array([len(texts)])
    if wanted < len(texts):
        vectors = SentenceVectors(runner, [both])
        (direction,) = vectors.of(own)
        runs = np.split(candidates, range(_VECTORS_AT_ONCE, len(texts), _VECTORS_AT_ONCE))
        cosines = np.concatenate([np.einsum("td,d->t", vectors.of(run), direction) for run in runs])
        candidates = np.sort(np.argsort(-cosines, kind="stable")[:wanted])
    # Equal texts are scored once, as the tensor engine's last bit depends on the place in a batch.
    kinds = texts.take(candidates).dictionary_encode().indices.to_numpy()
    distinct = candidates[np.unique(kinds, return_index=True)[1]]
    scores = runner.compare(both, own.repeat(len(distinct)), distinct, position)[kinds]
    best = np.argsort(-scores, kind="stable")[:top_k]
    return [
        {"corpus_id": row, "score": score, "text": texts[row].as_py()}
        for row, score in zip(candidates[best].tolist(), scores[best].tolist(), strict=True)
    ]

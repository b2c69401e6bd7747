"""`match` beside two libraries that join texts by their spelling."""

import os
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.common import Arguments, Rows, in_own_process, many_sentences, with_costs

TEXTS = 10_000  # on each side

Join = Callable[[list[str], list[str]], Any]


def measure(arguments: Arguments) -> Rows:
    # In turns, so that a slow spell of the machine does not fall on one system alone.
    turns = [
        {system: in_own_process(_timed, system, arguments) for system in _SYSTEMS}
        for _ in range(arguments.turns)
    ]
    rows = {
        system: {cost: statistics.median(turn[system][cost] for turn in turns) for cost in own}
        for system, own in turns[0].items()
    }
    ours = rows["stsnn"]["seconds"]
    return {system: row | {"over ours": row["seconds"] / ours} for system, row in rows.items()}


def sides(data: Path) -> tuple[list[str], list[str]]:
    """The two sentences of each of STS-B's pairs are on opposite sides."""
    texts = many_sentences(data, 2 * TEXTS)
    return texts[::2], texts[1::2]


def _timed(system: str, arguments: Arguments) -> dict[str, float]:
    """From two lists of strings to each left text's best row."""
    join, (left, right) = _SYSTEMS[system](arguments), sides(arguments.data)
    join(left[:200], right[:200])
    return with_costs(lambda: join(left, right))[1]


def _ours(arguments: Arguments) -> Join:
    import stsnn

    return stsnn.load(arguments.models[0], arguments.device).match


def _tf_idf(_: Arguments) -> Join:
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    def join(left: list[str], right: list[str]) -> Any:
        grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
        offered = grams.fit_transform(right).T.tocsr()
        return sp_matmul_topn(grams.transform(left), offered, 1, n_threads=os.cpu_count())

    return join


def _edit_distance(_: Arguments) -> Join:
    import numpy as np
    from rapidfuzz.process import cdist

    return lambda left, right: cdist(left, right, dtype=np.uint8, workers=-1).argmax(axis=1)


_SYSTEMS = {
    "stsnn": _ours,
    "sparse_dot_topn, TF-IDF of character 3-grams": _tf_idf,
    "RapidFuzz, cdist by ratio": _edit_distance,
}

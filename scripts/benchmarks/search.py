"""An index: a query's time, the cost of building a large one, and what its candidates miss."""

import random
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.common import (
    Arguments,
    Rows,
    in_own_process,
    many_sentences,
    median_seconds,
    peak_megabytes,
    seconds,
    with_costs,
)
from benchmarks.peers import MINILM

_SMALL_ROWS = 10_000
_EXHAUSTIVE_ROWS = 100_000
_QUERIES = 200  # in a timed run, and against exhaustive search
_PEER = "all-MiniLM-L6-v2, encoding the query alone"


def measure(arguments: Arguments) -> Rows:
    small, middle = (min(count, arguments.rows) for count in (_SMALL_ROWS, _EXHAUSTIVE_ROWS))
    # In turns, so that a slow spell of the machine does not fall on one system alone.
    turns = [
        [in_own_process(timed, small, arguments) for timed in (_ours, _minilm)]
        for _ in range(arguments.turns)
    ]
    ours, peer = map(statistics.median, zip(*turns, strict=True))
    return {
        f"one query, {small:,} texts": {"query ms": ours, "times as quick": peer / ours},
        _PEER: {"query ms": peer},
        f"indexing {arguments.rows:,} sentences": in_own_process(_large, arguments.rows, arguments),
        f"beside exhaustive search, {middle:,} texts": in_own_process(_recall, middle, arguments),
    }


def _ours(count: int, arguments: Arguments) -> float:
    texts, queries = texts_and_queries(arguments.data, count)
    return _query_milliseconds(_scorer(arguments).index(texts).search, queries)


def _minilm(count: int, arguments: Arguments) -> float:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MINILM, device=arguments.device)
    return _query_milliseconds(model.encode, texts_and_queries(arguments.data, count)[1])


def _large(count: int, arguments: Arguments) -> dict[str, float]:
    """The peak includes the texts as Python strings. Queries go to the index that was loaded."""
    import stsnn

    texts, queries = texts_and_queries(arguments.data, count)
    scorer = _scorer(arguments)
    index, row = with_costs(lambda: scorer.index(texts))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "index")
        row["save seconds"] = seconds(index.save, folder)
        row["peak MB, saving"] = peak_megabytes()
        row["saved MB"] = sum(p.stat().st_size for p in folder.rglob("*") if p.is_file()) / 1e6
        del index
        loaded, costs = with_costs(lambda: stsnn.load_index(folder, arguments.device))
        row["load seconds"] = costs["seconds"]
        row["query ms"] = _query_milliseconds(loaded.search, queries)
    return row


def _recall(count: int, arguments: Arguments) -> dict[str, float]:
    """A first hit is the same if no text has a higher relevance."""
    import pyarrow as pa

    from stsnn.search.index import hits_of

    texts, queries = texts_and_queries(arguments.data, count)
    index, same = _scorer(arguments).index(texts), 0
    for query, hits in zip(queries, index.search(queries), strict=True):
        # As `search([query], top_k=None)`, without a dict for each text
        every = hits_of(index, pa.array([query], pa.large_string()), None, None)
        same += every.relevance[every.rows == hits[0]["corpus_id"]].item() == every.relevance.max()
    return {"queries": len(queries), "same first hit %": 100 * int(same) / len(queries)}


def _scorer(arguments: Arguments) -> Any:
    import stsnn

    return stsnn.load(arguments.models[0], arguments.device)


def _query_milliseconds(function: Callable[[list[str]], Any], queries: list[str]) -> float:
    """The median, with one query a call and none asked twice."""
    return 1e3 * median_seconds(function, ([query] for query in queries), len(queries) - 1)


def texts_and_queries(data: Path, count: int) -> tuple[list[str], list[str]]:
    """The queries are distinct, drawn from the same sentences, and none is among the texts."""
    pool = many_sentences(data, count + 10 * _QUERIES)  # to spare, as a query's copies go too
    queries = list(dict.fromkeys(random.Random(0).sample(pool, 2 * _QUERIES)))[:_QUERIES]
    held_out = set(queries)
    return [text for text in pool if text not in held_out][:count], queries

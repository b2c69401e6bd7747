"""A query's whole path in the native engine, in one call: candidates, relevance and probability.

The NumPy path in searcher.py defines the results, and serves every other engine.
"""

from typing import Any, cast

import numpy as np
import pyarrow as pa

from stsnn.runtime.engine import Rows
from stsnn.runtime.extension import extension
from stsnn.runtime.native_engine import NativeEngine
from stsnn.runtime.pairs import text_buffers, text_sizes
from stsnn.runtime.runner import Runner
from stsnn.search import rivals, words
from stsnn.search.competition import Searched
from stsnn.search.contents import Contents
from stsnn.search.hits import Hits
from stsnn.search.namespaces import Name
from stsnn.search.neighbours import ExactNeighbours
from stsnn.search.probability import TextRule
from stsnn.search.ranker import Ranker
from stsnn.search.terms import WORD, folded, term

# For one query. More go the NumPy way, which shares them among threads and heeds Ctrl-C sooner.
MOST_CANDIDATES = 512

# The analyses and terms of up to so many texts, in so many bytes, are kept from query to query.
_KEPT_TEXTS, _KEPT_BYTES = 1 << 15, 1 << 26
_QUERY_BYTES = 16  # what a candidate costs beyond the query's length
_HIT = np.dtype(
    [("queries", "i8"), ("rows", "i8")]
    + [(name, "f4") for name in ("scores", "relevance", "probability")]
    + [("is_equivalent", "?")],
    align=True,
)


class NativeSearch:
    """No result depends on which texts it has kept."""

    def __init__(self, runner: Runner, ranker: Ranker, rule: TextRule) -> None:
        self._runner, self._kept = runner, extension().PreparedTexts(_KEPT_TEXTS, _KEPT_BYTES)
        self._rules = extension().SearchRules(
            cast(NativeEngine, runner.engine).model,
            ranker.gate.tolist(),
            ranker.function_words.tolist(),
            rule.settings["choice"],
            rule.settings["sameness"],
            [term(WORD, word.encode()) for word in words.FILLERS],
        )

    def prepare(self, texts: pa.LargeStringArray) -> None:
        """Spares the first queries their analysis, as far as there is room."""

        def work(rows: Rows) -> None:
            own = text_buffers(texts[rows[0] : rows[-1] + 1])
            self._rules.prepare(self._kept, own)

        if 1 < len(texts) <= _KEPT_TEXTS:
            self._runner.each_chunk(work, text_sizes(texts))

    def search(
        self, contents: Contents, name: Name, queries: pa.LargeStringArray, count: int, most: int
    ) -> Searched:
        """The first `most` hits, of each query's `count` candidates in one namespace."""
        namespace, texts = contents.namespaces[name], queries.to_pylist()
        is_whole = count == namespace.statistics.texts
        if (known := contents.native_views.get((name, is_whole))) is None:
            known = contents.native_views[name, is_whole] = _view(contents, name, is_whole)
        collection, held = known
        by_vector = count - namespace.by_terms()

        def work(rows: Rows | range) -> Searched:
            run, near = slice(rows[0], rows[-1] + 1), held
            if held is None:
                vectors = self._runner.vectors(queries[run])
                near = namespace.near_rows(vectors, count, contents.is_findable.values)
            elif not is_whole:
                near = held[0], by_vector, held[1]
            if (kept := self._kept).is_full:
                kept = self._kept = extension().PreparedTexts(_KEPT_TEXTS, _KEPT_BYTES)
            found, answered = self._rules.search(kept, _folded, collection, texts[run], near, most)
            columns = np.frombuffer(found, _HIT)
            hits = Hits._make([columns[field] for field in Hits._fields])
            if run.start:
                hits = hits._replace(queries=hits.queries + run.start)
            return Searched(hits, np.frombuffer(answered, np.float32))

        if len(texts) == 1:
            return work(range(1))
        parts = self._runner.each_chunk(work, (text_sizes(queries) + _QUERY_BYTES) * count)
        hits, answered = zip(*parts, strict=True)
        return Searched(Hits.join(hits), np.concatenate(answered))


def _view(contents: Contents, name: Name, is_whole: bool) -> tuple[Any, Any]:
    """A namespace as the engine reads it; and all its rows, or its exact neighbours, or None."""
    namespace, is_findable = contents.namespaces[name], contents.is_findable.values
    statistics = namespace.statistics
    collection = extension().Collection(
        contents.rows.buffers(),
        is_findable,
        np.ascontiguousarray(statistics.counts),
        statistics.texts,
        statistics.mean_share(),
        statistics.mean_vector(),
        *(() if is_whole else own.runs for own in (namespace.postings, namespace.respellings)),
        namespace.by_terms(),
        len(namespace.rows.values),
    )
    if is_whole:
        return collection, namespace.findable_rows(is_findable)[None]
    if isinstance(namespace.neighbours, ExactNeighbours):
        return collection, (namespace.neighbours.coded(), namespace.centre())
    return collection, None


def _folded(text: str) -> tuple[str, str, str, int, int]:
    """The engine's `Folded`. It asks for this where a text is not ASCII."""
    own, named = words.plain_words(text)
    numerals = sum(words.is_numeral(word) << at for at, word in enumerate(own))
    whole = folded(text)
    start = whole if len(text) <= rivals.LONGEST else folded(text[: rivals.LONGEST])
    return whole, start, "".join(f"{word} " for word in own), named, numerals

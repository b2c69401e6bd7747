"""Each left text's match among the right texts. See docs/matching.md."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from stsnn.errors import InputError
from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import as_texts, emptied
from stsnn.runtime.runner import Runner
from stsnn.search.assignment import are_sure, heaviest_matching
from stsnn.search.hits import Hits, check_limits
from stsnn.search.index import Index, job_hits, reranker_of
from stsnn.search.spellings import MOST_SPELLINGS, merged_spellings
from stsnn.search.ties import tied_distances
from stsnn.storage.arrays import StoredCheckpoint

BuildIndex = Callable[[pa.LargeStringArray], Index]

QUERIES_AT_ONCE = 4096
_CANDIDATES = 8  # for each left text in the first round; four times as many in each later one
_MOST_PAIRS = 1 << 20  # up to which a later round widens the search
_ROUNDS = 8
_COPIES_OFFERED = 4  # of a repeated right text, to one left row
_UNIT = 1 << 16  # the weight of a relevance of 1
_TIE_STEPS = 32  # within one of those units, by how far apart two texts are as written


def index_builder(model: StoredCheckpoint, runner: Runner, domain: str | None) -> BuildIndex:
    """Its indexes share `runner`. They end with the match, so they need no copy of the model."""

    def build(texts: pa.LargeStringArray) -> Index:
        index = Index(model, runner, domain)
        index.add(texts)
        return index

    return build


def check_one_to_one(top_k: Any, one_to_one: bool) -> None:
    if one_to_one and top_k != 1:
        raise InputError(f"one-to-one gives a row one match, so top_k must be 1, not {top_k!r}")


def match(
    build: BuildIndex,
    left: Any,
    right: Any,
    top_k: int,
    min_score: float | None,
    one_to_one: bool,
    *,
    min_probability: float | None = None,
    skip_errors: bool = False,
) -> list[list[dict[str, Any]]]:
    """With `skip_errors`, a missing or over-long text has no hits, and is none."""
    check_one_to_one(top_k, one_to_one)
    check_limits(min_score, min_probability)
    queries, _ = emptied(as_texts(left, "left text", skip_errors))
    texts, _ = emptied(as_texts(right, "right text", skip_errors))
    if one_to_one:
        hits = assign(build, queries, texts, min_score)
    else:
        batches = [(np.arange(len(queries)), top_k)]
        hits = job_hits(build(texts), queries, batches).passing(min_score, None)
    return hits.passing(None, min_probability).as_lists(len(queries), texts)


def assign(
    build: BuildIndex,
    left: pa.LargeStringArray,
    right: pa.LargeStringArray,
    min_score: float | None,
    advance: Callable[[int], object] = lambda _: None,
) -> Hits:
    """At most one hit for each left and each right row. `advance` is told of left rows searched.

    Equal texts are searched as one, or they would fill each other's lists of candidates. Rows that
    lose all their candidates are taken back from `advance`, and are searched again among the right
    rows that are still free.

    A candidate under `min_score` is never taken. Nor does a row reach past it for a less relevant
    one, until another row has taken it.
    """
    check_limits(min_score, None)
    if len(left) + len(right) <= MOST_SPELLINGS:
        return _in_rounds(build, left, right, min_score, advance)
    reranker = reranker_of(build(right[:0]))
    _held = reranker.runner.hold([left, right])
    asking, offered = merged_spellings(left, right, reranker.identities)
    pairs = _in_rounds(build, asking.texts, offered.texts, min_score, advance)
    replaced = np.flatnonzero(asking.is_replaced[pairs.queries] | offered.is_replaced[pairs.rows])
    pairs = pairs._replace(queries=asking.rows[pairs.queries], rows=offered.rows[pairs.rows])
    own = pairs.take(replaced)  # letter case can change a score, as in an acronym
    pairs.scores[replaced] = reranker.scores(left.take(own.queries), right.take(own.rows))
    return pairs.take(pairs.queries.argsort()).passing(min_score, None)


def _in_rounds(
    build: BuildIndex,
    left: pa.LargeStringArray,
    right: pa.LargeStringArray,
    min_score: float | None,
    advance: Callable[[int], object],
) -> Hits:
    asking, offered = _Copies.of(left), _Copies.of(right)
    wanted, free = asking.counts(), offered.counts()  # (distinct texts,): rows not yet paired
    rounds: list[Hits] = []
    while not rounds or (len(rounds) < _ROUNDS and wanted.any() and free.any()):
        if rounds:
            advance(-int(wanted.sum()))
        queries, texts = np.flatnonzero(wanted), np.flatnonzero(free)
        widest = max(_CANDIDATES, _MOST_PAIRS // max(1, int(wanted.sum())))
        width = min(_CANDIDATES * 4 ** len(rounds), widest)
        asked, searched = asking.texts.take(queries), offered.texts.take(texts)
        hits = _candidates(build(searched), asked, wanted[queries], width, advance)
        passes = hits.scores >= (0 if min_score is None else min_score)
        firsts = hits.queries.searchsorted(hits.queries)  # (hits,): the best of the same query
        hopeless = np.delete(queries, hits.queries[passes])
        barred = hits.take(~passes & (firsts == np.arange(len(firsts))))
        failed = np.append(0, (~passes).cumsum())  # (hits + 1,): earlier hits that do not pass
        hits = hits.take(failed[1:] == failed[firsts])
        weights = _weights(hits, tied_distances(hits, asked, searched))
        pairs = hits.take(pair_up(hits, weights, wanted[queries], free[texts], width))
        rounds.append(pairs._replace(queries=queries[pairs.queries], rows=texts[pairs.rows]))
        np.subtract.at(wanted, rounds[-1].queries, 1)
        np.subtract.at(free, rounds[-1].rows, 1)
        wanted[hopeless] = 0
        wanted[queries[barred.queries[free[texts[barred.rows]] > 0]]] = 0
    pairs = Hits.join(rounds)
    pairs = pairs._replace(queries=asking.deal(pairs.queries))
    pairs = pairs.take(pairs.queries.argsort())
    return pairs._replace(rows=offered.deal(pairs.rows))


@dataclasses.dataclass(frozen=True)
class _Copies:
    texts: pa.LargeStringArray  # the distinct ones
    of_row: Rows  # (rows,): which of those it holds

    @classmethod
    def of(cls, texts: pa.LargeStringArray) -> "_Copies":
        encoded = texts.dictionary_encode()
        return cls(encoded.dictionary, encoded.indices.to_numpy().astype(np.intp))

    def counts(self) -> Rows:
        return np.bincount(self.of_row, minlength=len(self.texts))

    def deal(self, texts: Rows) -> Rows:
        """A row for each use of a text: its first row for its first use, and so on."""
        rows = self.of_row.argsort(kind="stable")
        return np.asarray(rows[_starts(self.counts())[texts] + _turns(texts)])


def _candidates(
    index: Index,
    texts: pa.LargeStringArray,
    copies: Rows,
    width: int,
    advance: Callable[[int], object],
) -> Hits:
    """`width` for each text, and at least one more for each further copy of it."""
    extra = (1 << np.ceil(np.log2(copies)).astype(np.intp)) - 1  # rounded up, for few batches

    def batches() -> Iterator[tuple[Rows, int]]:
        for more in np.unique(extra).tolist():
            alike = np.flatnonzero(extra == more)
            for batch in np.split(alike, range(QUERIES_AT_ONCE, len(alike), QUERIES_AT_ONCE)):
                yield batch, width + more
                advance(int(copies[batch].sum()))

    return job_hits(index, texts, batches())


def _weights(hits: Hits, distances: Rows) -> Rows:
    """Relevance is squared, so that one good match outweighs two middling ones.

    Equivalent texts outweigh any one pair that is not, and identical texts any two.
    """
    relevance = hits.relevance.astype(np.float64)
    units = np.rint(_UNIT * (relevance**2 + hits.is_equivalent + 3 * (relevance == 1)))
    steps = np.rint(4 * np.log2(1 + distances)).clip(max=_TIE_STEPS - 1)
    return np.asarray((units + 1) * _TIE_STEPS - steps, np.intp)


def pair_up(hits: Hits, weights: Rows, wanted: Rows, free: Rows, width: int) -> Rows:
    """The chosen hits, best first. One is there as often as it pairs copies of its two texts."""
    pairs = np.minimum(wanted[hits.queries], free[hits.rows])
    pairs *= (pairs > 1) & are_sure(hits.queries, hits.rows, weights)  # spares the solver copies
    sure, wanted, free = _repeated(pairs)[0], wanted.copy(), free.copy()
    np.subtract.at(wanted, hits.queries, pairs)
    np.subtract.at(free, hits.rows, pairs)
    rest = np.flatnonzero(free[hits.rows] > 0)
    solved = rest[_solved(hits.take(rest), weights[rest], wanted, free, width)]
    chosen = np.sort(np.append(sure, solved))
    return np.asarray(chosen[np.argsort(-weights[chosen], kind="stable")])


def _solved(hits: Hits, weights: Rows, wanted: Rows, free: Rows, width: int) -> Rows:
    # A text's nth copy is offered `width` hits, from the one that holds its nth best right row.
    counts = np.bincount(hits.queries, minlength=len(wanted))
    text, nth = _repeated(wanted)
    before = np.append(0, free[hits.rows].cumsum())  # (hits + 1,): right rows in earlier hits
    first = np.searchsorted(before, before[_starts(counts)[text]] + nth, "right") - 1
    left, choice = _repeated(np.clip(counts.cumsum()[text] - first, 0, width))
    hit = first[left] + choice

    # Those who want a repeated right text take turns at its copies, first choices first.
    order = np.lexsort((-weights[hit], choice))
    left, hit = left[order], hit[order]
    text = hits.rows[hit]
    edge, step = _repeated(np.minimum(free[text], _COPIES_OFFERED))
    right = _starts(free)[text[edge]] + (_turns(text)[edge] + step) % free[text[edge]]
    return np.asarray(hit[edge[heaviest_matching(left[edge], right, weights[hit[edge]])]])


def _starts(counts: Rows) -> Rows:
    return np.asarray(counts.cumsum() - counts)


def _repeated(counts: Rows) -> tuple[Rows, Rows]:
    """Each position as often as its count, and beside it 0, 1, 2 and so on."""
    positions = np.arange(len(counts)).repeat(counts)
    return positions, np.arange(len(positions)) - _starts(counts)[positions]


def _turns(values: Rows) -> Rows:
    """How often each value has come before."""
    turns = np.empty_like(values)
    turns[values.argsort(kind="stable")] = _repeated(np.bincount(values))[1]
    return turns

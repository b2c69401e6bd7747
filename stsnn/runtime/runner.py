"""Running an engine over any number of texts and pairs, in bounded memory."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import DeviceError, InputError
from stsnn.runtime.chunks import LONG_TEXT_BYTES, ROW_BYTES, chunk_ends
from stsnn.runtime.domains import Domain, domain_positions
from stsnn.runtime.engine import Analysis, Engine, Floats, ModuleEngine, Output, Rows
from stsnn.runtime.fingerprints import COLUMNS
from stsnn.runtime.pairs import Pairs, emptied, text_sizes, unusable_texts

Result = TypeVar("Result")

# `collect` holds the analysis, 1.5 kB or more a text, of up to so many texts and bytes.
_HELD_TEXTS = 2**15
_HELD_BYTES = 2**22
_CONTRAST = -1  # the equivalence by rule of two texts that differ in a number or a negation


@dataclasses.dataclass(frozen=True)
class Collection:
    """Texts of which any two can be compared. Without an analysis, they are analysed each time."""

    texts: pa.LargeStringArray
    sizes: NDArray[np.int64]  # (texts,): in bytes
    analysis: Analysis = None
    held: object = None  # from `Runner.hold`


def _bare(collection: Collection) -> Collection:
    """For another engine, which cannot read this one's analysis."""
    return Collection(collection.texts, collection.sizes)


class Runner:
    """Cuts work into chunks, runs them side by side, and halves one that runs out of memory."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def hold(self, columns: Sequence[pa.LargeStringArray], *rows: Rows) -> object:
        """A runner with an encoder gives it these texts, or these rows of them, all at once.

        None of them is encoded again while the caller keeps the result.
        """
        return None

    def scores(
        self,
        pairs: Pairs,
        batch_size: int | None = None,
        domain: Domain = None,
        skip_errors: bool = False,
    ) -> Floats:
        """(pairs,), with NaN for a skipped row."""
        return self.run(pairs, "scores", batch_size, domain, skip_errors)

    def scores_and_equivalence(
        self,
        pairs: Pairs,
        batch_size: int | None = None,
        domain: Domain = None,
        skip_errors: bool = False,
    ) -> Floats:
        """(pairs, 2): the score, then the equivalence."""
        both = self._with_equivalence(
            lambda output: self.run(pairs, output, batch_size, domain, skip_errors),
            lambda check: check.run(pairs, "head_inputs", batch_size, None, skip_errors),
        )
        both[:, 1].clip(min=0, out=both[:, 1])
        return both

    def _with_equivalence(
        self, own: Callable[[Output], Floats], checked: Callable[["Runner"], Floats]
    ) -> Floats:
        """Without an equivalence head, it is `_CONTRAST` or what the score has above 4."""
        if self.engine.has_equivalence:
            return own("equivalence")
        scores, has_contrast = (
            own("scores"),
            (checked(self._contrast_check)[:, :-2] > 0).any(axis=1),
        )
        by_rule = np.where(has_contrast, _CONTRAST, np.clip(scores - 4, 0, 1))
        return np.column_stack([scores, by_rule])

    @functools.cached_property
    def _contrast_check(self) -> "Runner":
        return Runner(cast(ModuleEngine, self.engine).contrast_check())

    def features(
        self, pairs: Pairs, batch_size: int | None = None, skip_errors: bool = False
    ) -> Floats:
        """(pairs, features), with NaN for a skipped row."""
        return self.run(pairs, "head_inputs", batch_size, None, skip_errors)[:, :-2].copy()

    def run(
        self,
        pairs: Pairs,
        output: Output,
        batch_size: int | None = None,
        domain: Domain = None,
        skip_errors: bool = False,
    ) -> Floats:
        """Both steps, a chunk at a time, so that no analysis outlives its chunk."""
        domains = domain_positions(self.engine.domains, domain, len(pairs))
        if batch_size is not None and (
            not isinstance(batch_size, int | np.integer) or batch_size < 1
        ):
            raise InputError(f"batch_size must be a positive integer or None, not {batch_size!r}")
        sizes = pairs.sizes()
        is_unusable = pairs.unusable(sizes)
        if not skip_errors and is_unusable.any():
            pairs.check()
        results = self._blank(len(pairs), output)
        _held = self.hold([pairs.left, pairs.right], (~is_unusable).nonzero()[0])

        def fill(rows: Rows) -> None:
            chunk, left = pairs.take(rows), np.arange(len(rows))
            analysis = self.engine.analyse([chunk.left, chunk.right])
            results[rows] = self.engine.compare(
                analysis, left, left + len(rows), domains[rows], output, int(batch_size or 0)
            )

        self.each_pair_chunk(fill, sizes, ~is_unusable)
        return results

    def analyse(self, texts: pa.LargeStringArray) -> Collection:
        held = self.hold([texts])
        parts = self.each_analysis(texts, lambda analysis, _: analysis)
        with self.engine.running():
            analysis = parts[0] if len(parts) == 1 else self.engine.join(parts)
        return Collection(texts, text_sizes(texts), analysis, held)

    def collect(self, texts: pa.LargeStringArray) -> Collection:
        """With an analysis only if that is small."""
        sizes = text_sizes(texts)
        is_small = len(texts) <= _HELD_TEXTS and sizes.sum() <= _HELD_BYTES
        return (
            self.analyse(texts) if is_small else Collection(texts, sizes, None, self.hold([texts]))
        )

    def each_analysis(
        self, texts: pa.LargeStringArray, work: Callable[[Analysis, slice], Result]
    ) -> list[Result]:
        """What `work` makes of each chunk's analysis and rows. No texts make one empty chunk."""

        def analysed(rows: Rows) -> Result:
            run = slice(rows[0], rows[-1] + 1) if len(rows) else slice(0, 0)
            return work(self.engine.analyse([texts[run]], reused=True), run)

        rows, _held = np.arange(len(texts)), self.hold([texts])
        if len(rows) <= 1:
            with self.engine.running():
                return self._halving(analysed, rows)
        return self.each_chunk(analysed, text_sizes(texts))

    def vectors(self, texts: pa.LargeStringArray, skip_errors: bool = False) -> Floats:
        """(texts, dimensions), with NaN for a skipped text. The engine `has_search_vectors`."""
        if skip_errors and (is_skipped := unusable_texts(texts)).any():
            vectors = self.vectors(emptied(texts)[0])
            vectors[is_skipped] = np.nan
            return vectors
        (none,) = self.each_analysis(texts[:0], lambda analysis, _: self.engine.vectors(analysis))
        vectors = np.empty((len(texts), none.shape[1]), np.float32)
        self.each_analysis(
            texts, lambda analysis, rows: np.copyto(vectors[rows], self.engine.vectors(analysis))
        )
        return vectors

    def fingerprints(self, texts: pa.LargeStringArray) -> NDArray[np.int64]:
        if not self.engine.has_equivalence:
            return np.zeros((len(texts), COLUMNS), np.int64)
        return self.each_part(Collection(texts, text_sizes(texts)), self.engine.fingerprints)

    def each_part(
        self, collection: Collection, work: Callable[[Analysis], NDArray[Any]]
    ) -> NDArray[Any]:
        """What `work` gives for each text, from the analysis that is held or a chunk at a time."""
        if collection.analysis is None:
            return np.concatenate(self.each_analysis(collection.texts, lambda part, _: work(part)))
        with self.engine.running():
            return work(collection.analysis)

    def search_keys(self, collection: Collection, min_equivalence: float) -> NDArray[np.int64]:
        """(texts,): `Engine.search_keys`, or zeros if other numbers reach `min_equivalence`."""
        if not self.engine.has_equivalence:
            check = self._contrast_check
            return check.each_part(_bare(collection), check.engine.search_keys)
        if min_equivalence <= math.exp(-self.engine.decisive_cost):
            return np.zeros(len(collection.texts), np.int64)
        return self.each_part(collection, self.engine.search_keys)

    def compare(
        self,
        collection: Collection,
        left: Rows,
        right: Rows,
        domain: int = -1,
        output: Output = "scores",
    ) -> Floats:
        """Of the texts at these positions."""
        results = self._blank(len(left), output)
        _held = collection.analysis is None and self.hold([collection.texts], left, right)

        def fill(rows: Rows) -> None:
            analysis, sides = collection.analysis, np.concatenate([left[rows], right[rows]])
            if analysis is None:
                texts, sides = np.unique(sides, return_inverse=True)
                analysis = self.engine.analyse([collection.texts.take(texts)], reused=True)
            count = len(rows)
            results[rows] = self.engine.compare(
                analysis, sides[:count], sides[count:], np.full(count, domain), output, 0
            )

        sizes = np.stack([collection.sizes[left], collection.sizes[right]])
        self.each_pair_chunk(fill, sizes)
        return results

    def compare_both(
        self, collection: Collection, left: Rows, right: Rows, domain: int = -1
    ) -> Floats:
        """(pairs, 2): the score, then the equivalence. By rule, a contrast puts that below 0."""
        return self._with_equivalence(
            lambda output: self.compare(collection, left, right, domain, output),
            lambda check: check.compare(_bare(collection), left, right, output="head_inputs"),
        )

    def _blank(self, pairs: int, output: Output) -> Floats:
        widths = {
            "scores": [],
            "equivalence": [2],
            "head_inputs": [len(self.engine.feature_names) + 2],
        }
        return np.full((pairs, *widths[output]), np.nan, np.float32)

    def each_pair_chunk(
        self,
        work: Callable[[Rows], Result],
        sizes: NDArray[np.int64],
        usable: NDArray[np.bool_] | bool = True,
    ) -> list[Result]:
        """What `work` makes of each chunk's rows. `sizes` is (2, pairs)."""
        is_long, results = sizes.max(axis=0, initial=0) > LONG_TEXT_BYTES, []
        for chosen, workers in ((~is_long, self.engine.limits().workers), (is_long, 1)):
            if len(rows := (usable & chosen).nonzero()[0]):
                results += self._each_chunk(work, rows, sizes.sum(axis=0)[rows], workers)
        return results

    def each_chunk(self, work: Callable[[Rows], Result], sizes: NDArray[np.int64]) -> list[Result]:
        """What `work` makes of each run of rows, which are at least one. `sizes` are in bytes."""
        return self._each_chunk(work, np.arange(len(sizes)), sizes, self.engine.limits().workers)

    def _each_chunk(
        self, work: Callable[[Rows], Result], rows: Rows, sizes: NDArray[np.int64], workers: int
    ) -> list[Result]:
        totals, chunks = (sizes + ROW_BYTES).cumsum(), [rows]
        limits = self.engine.limits()
        ends = chunk_ends(int(totals[-1]), limits.chunk_bytes, workers if limits.shares_work else 1)
        if len(ends) > 2:
            bounds = np.unique(np.append(0, totals).searchsorted(ends))
            chunks = [rows[start:stop] for start, stop in itertools.pairwise(bounds)]
        workers = min(workers, len(chunks))
        threads = max(1, self.engine.threads() // workers) if workers > 1 else None

        def run(chunk: Rows) -> list[Result]:
            with self.engine.running(threads):
                return self._halving(work, chunk)

        if workers == 1:
            return [result for chunk in chunks for result in run(chunk)]
        pool = ThreadPoolExecutor(workers, "stsnn")
        try:
            return list(itertools.chain.from_iterable(pool.map(run, chunks)))
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C waits only for the chunks under way

    def _halving(self, work: Callable[[Rows], Result], rows: Rows) -> list[Result]:
        try:
            return [work(rows)]
        except self.engine.memory_errors as error:
            if len(rows) <= 1:
                cause = f"{self.engine.device} has too little free memory"
                raise DeviceError(f"row {rows[0]}: {cause}" if len(rows) else cause) from error
        # Outside the handler, whose traceback holds on to the memory.
        return [result for half in np.array_split(rows, 2) for result in self._halving(work, half)]

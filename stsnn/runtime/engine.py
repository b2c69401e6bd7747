"""What the runner asks of an engine: analyse texts, then compare them by row number."""

import contextlib
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Floats = NDArray[np.float32]
Analysis = Any  # each engine's own
# "scores" is (pairs,). "equivalence" is (pairs, 2): the score, then the equivalence, for an engine
# that `has_equivalence`. "head_inputs" is (pairs, features + 2): the features, the mean number of
# words, and 1 where the head decides the score, and no rule for empty or identical texts.
Output = Literal["scores", "equivalence", "head_inputs"]


class Limits(NamedTuple):
    chunk_bytes: int
    workers: int  # chunks that may run side by side
    shares_work: bool = True  # they compute at once, so even a small call is split among them


class Engine(Protocol):
    """Its methods may be called from several threads, each inside `running`."""

    name: str
    domains: list[str]
    feature_names: list[str]
    has_search_vectors: bool
    has_equivalence: bool
    decisive_cost: float  # texts whose search keys differ have an equivalence of at most exp(-this)
    highest_score: float  # of a pair that no rule scores
    memory_errors: tuple[type[BaseException], ...]  # after which a smaller chunk may succeed

    @property
    def device(self) -> str: ...

    def limits(self) -> Limits: ...

    def running(self, threads: int | None = None) -> contextlib.AbstractContextManager[object]:
        """Prepare the calling thread. A worker passes its share of `threads()`."""

    def threads(self) -> int: ...

    def analyse(self, columns: Sequence[pa.LargeStringArray], reused: bool = False) -> Analysis:
        """The texts of each column in turn. `join` and `vectors` need them to be `reused`."""

    def join(self, parts: Sequence[Analysis]) -> Analysis: ...

    def compare(
        self,
        analysis: Analysis,
        left: Rows,
        right: Rows,
        domains: Rows,
        output: Output,
        batch_size: int,
    ) -> Floats:
        """`domains` are positions in `self.domains`, or -1. `batch_size` 0 is no limit."""

    def identities(self, analysis: Analysis) -> NDArray[np.int64]:
        """(texts,): equal for identical texts, and 0 for an empty one."""

    def search_keys(self, analysis: Analysis) -> NDArray[np.int64]:
        """(texts,): blocking keys, which differ if the texts have different numbers.

        They also differ if one text spells a number as part of a word, as in `threefold`.
        """

    def fingerprints(self, analysis: Analysis) -> NDArray[np.int64]:
        """(texts, `fingerprints.COLUMNS`), and zeros unless it `has_equivalence`."""

    def vectors(self, analysis: Analysis) -> Floats:
        """(texts, dimensions): unit sentence vectors, and zeros for a text without words."""


class ModuleEngine(Engine, Protocol):
    """An engine that runs any config, including models with z-scores or no equivalence head."""

    def contrast_check(self) -> Engine:
        """An engine whose features are 1 where two texts differ in a number or a negation."""

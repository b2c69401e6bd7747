"""Either engine, with a sentence encoder beside it. Every job gets the encoder through this."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.encoders import Encoder
from stsnn.runtime.engine import Analysis, Engine, Floats, Limits, ModuleEngine, Output, Rows
from stsnn.runtime.fusion import FEATURE, Fusion
from stsnn.runtime.runner import Runner
from stsnn.storage.fusion import StoredFusion

_PAIRS_AT_ONCE = 4096


class _Analysis(NamedTuple):
    own: Analysis
    vectors: Floats  # (texts, dimensions): the encoder's, centred


class FusedEngine:
    has_search_vectors = True

    def __init__(self, engine: Engine, stored: StoredFusion) -> None:
        """`stored` has its encoder."""
        self.inner, self.encoder = engine, cast(Encoder, stored.encoder)
        self.fusion = Fusion(stored, engine.feature_names, engine.highest_score)
        self.feature_names = [*engine.feature_names, FEATURE]
        self.name, self.domains, self.memory_errors = (
            engine.name,
            engine.domains,
            engine.memory_errors,
        )
        self.has_equivalence, self.decisive_cost = engine.has_equivalence, engine.decisive_cost
        self.highest_score = engine.highest_score

    @property
    def device(self) -> str:
        return self.inner.device

    def limits(self) -> Limits:
        return self.inner.limits()

    def running(self, threads: int | None = None) -> contextlib.AbstractContextManager[object]:
        return self.inner.running(threads)

    def threads(self) -> int:
        return self.inner.threads()

    def contrast_check(self) -> Engine:
        return cast(ModuleEngine, self.inner).contrast_check()

    def analyse(self, columns: Sequence[pa.LargeStringArray], reused: bool = False) -> _Analysis:
        """Always as if `reused`, since each pair is compared twice."""
        vectors = self.encoder.encode(text for column in columns for text in column.to_pylist())
        return _Analysis(self.inner.analyse(columns, reused=True), self.fusion.centred(vectors))

    def join(self, parts: Sequence[_Analysis]) -> _Analysis:
        own, vectors = zip(*parts, strict=True)
        return _Analysis(self.inner.join(own), np.concatenate(vectors))

    def compare(
        self,
        analysis: _Analysis,
        left: Rows,
        right: Rows,
        domains: Rows,
        output: Output,
        batch_size: int,
    ) -> Floats:
        cosines = np.empty(len(left), np.float32)
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            run = slice(start, start + _PAIRS_AT_ONCE)
            sides = analysis.vectors[left[run]], analysis.vectors[right[run]]
            cosines[run] = np.einsum("pd,pd->p", *sides)
        inputs = self.inner.compare(analysis.own, left, right, domains, "head_inputs", batch_size)
        if output == "head_inputs":
            return np.insert(inputs, -2, cosines, axis=1)
        results = self.inner.compare(analysis.own, left, right, domains, output, batch_size)
        scores = results if output == "scores" else results[:, 0]
        scores[:] = self.fusion.scores(scores, self.fusion.opinion(cosines, inputs))
        return results

    def identities(self, analysis: _Analysis) -> NDArray[np.int64]:
        return self.inner.identities(analysis.own)

    def search_keys(self, analysis: _Analysis) -> NDArray[np.int64]:
        return self.inner.search_keys(analysis.own)

    def fingerprints(self, analysis: _Analysis) -> NDArray[np.int64]:
        return self.inner.fingerprints(analysis.own)

    def vectors(self, analysis: _Analysis) -> Floats:
        own = self.inner.vectors(analysis.own) if self.inner.has_search_vectors else None
        return self.fusion.joined(own, analysis.vectors)


class FusedRunner(Runner):
    engine: FusedEngine

    def hold(self, columns: Sequence[pa.LargeStringArray], *rows: Rows) -> list[Floats]:
        if rows:
            columns = [column.take(np.unique(np.concatenate(rows))) for column in columns]
        return self.engine.encoder.hold(text for column in columns for text in column.to_pylist())


def fused(runner: Runner, stored: StoredFusion | None) -> Runner:
    return runner if stored is None else FusedRunner(FusedEngine(runner.engine, stored))

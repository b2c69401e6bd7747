"""The C++ engine, for `default`'s kind of model on a CPU. Nothing here imports torch."""

import contextlib
import os
import sys
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Analysis, Floats, Limits, Output, Rows
from stsnn.runtime.extension import extension
from stsnn.runtime.fingerprints import COLUMNS
from stsnn.runtime.pairs import text_buffers
from stsnn.storage.arrays import Arrays

CHUNK_BYTES = 2**18  # Ctrl-C waits for no more than one
_MOST_WORKERS = 32  # each holds the GIL for a few percent of its time


class NativeEngine:
    name = "native"
    device = "cpu"
    has_search_vectors = has_equivalence = True
    memory_errors: tuple[type[BaseException], ...] = (MemoryError,)

    def __init__(
        self, arrays: Arrays, feature_names: list[str], kernels: str | None = None
    ) -> None:
        """`kernels` is "portable", "avx2" or "avx512"; by default, the best that the CPU has."""
        self.arrays, self.feature_names = arrays, feature_names
        self.domains: list[str] = []
        self.decisive_cost = float(arrays["settings.decisive_cost"][0])
        self.highest_score = float(arrays["settings.highest_score"][0])
        self.model = extension().Model(arrays, kernels)

    def limits(self) -> Limits:
        return Limits(CHUNK_BYTES, min(self.threads(), _MOST_WORKERS))

    def threads(self) -> int:
        """torch's limit where a program has imported it, and otherwise `OMP_NUM_THREADS`."""
        if torch_limit := getattr(sys.modules.get("torch"), "get_num_threads", None):
            return int(torch_limit())
        cores = (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
        limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
        return (int(limit) if limit.isdecimal() else 0) or cores

    def running(self, threads: int | None = None) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()

    def analyse(self, columns: Sequence[pa.LargeStringArray], reused: bool = False) -> Analysis:
        """Texts that are not `reused` wait for `compare`, which analyses them pair by pair."""
        buffers = [text_buffers(column) for column in columns]
        return self.model.analyse(buffers) if reused else buffers

    def join(self, parts: Sequence[Analysis]) -> Analysis:
        return self.model.join(list(parts))

    def compare(
        self,
        analysis: Analysis,
        left: Rows,
        right: Rows,
        domains: Rows,
        output: Output,
        batch_size: int,
    ) -> Floats:
        width = {"scores": 1, "equivalence": 2, "head_inputs": len(self.feature_names) + 2}[output]
        results = np.empty((len(left), width), np.float32)
        self.model.compare(analysis, left, right, results)
        return results[:, 0] if output == "scores" else results

    def identities(self, analysis: Analysis) -> NDArray[np.int64]:
        analysis.identities(hashes := np.empty(len(analysis), np.int64))
        return hashes

    def search_keys(self, analysis: Analysis) -> NDArray[np.int64]:
        analysis.number_hashes(hashes := np.empty(len(analysis), np.int64))
        return hashes

    def fingerprints(self, analysis: Analysis) -> NDArray[np.int64]:
        self.model.fingerprints(analysis, found := np.empty((len(analysis), COLUMNS), np.int64))
        return found

    def vectors(self, analysis: Analysis) -> Floats:
        vectors = np.empty((len(analysis), self.model.dimensions), np.float32)
        self.model.copy_vectors(analysis, np.arange(len(analysis)), vectors)
        return vectors

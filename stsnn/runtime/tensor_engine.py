"""The tensor modules as an engine, on a CPU or a GPU."""

import contextlib
import functools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.nn import functional

from stsnn.model.analysis import Analysis
from stsnn.model.planning import plan_batches
from stsnn.model.similarity import SimilarityModel, is_decided
from stsnn.model.torch_state import plain_torch
from stsnn.runtime import chunks
from stsnn.runtime.contrast_check import contrast_check
from stsnn.runtime.engine import Floats, Limits, Output, Rows
from stsnn.runtime.fingerprints import COLUMNS
from stsnn.runtime.pairs import Pairs, text_buffers, text_sizes
from stsnn.runtime.runner import Runner
from stsnn.runtime.tensor_fingerprints import fingerprints_of
from stsnn.runtime.transfers import download, upload
from stsnn.spelling.numbers import number_hashes
from stsnn.tables.spellings import spelling_details
from stsnn.text import ragged

# A chunk's operations are too small to share among cores, but they release the GIL. Each worker
# holds it about a fifth of the time, and holds a chunk's memory.
_MOST_WORKERS = 4


class TensorEngine:
    name = "tensor"
    memory_errors: tuple[type[BaseException], ...] = (torch.OutOfMemoryError,)

    def __init__(self, model: SimilarityModel) -> None:
        self.model = model
        self.domains, self.feature_names = model.domains, model.feature_names
        self._searched = [(at, item.table) for at, item in model.features() if item.serves_search]
        self.has_search_vectors = bool(self._searched)
        self.has_equivalence = model.equivalence is not None
        self.decisive_cost = 0.0 if model.equivalence is None else model.equivalence.decisive_cost
        self.highest_score = 5.0 if model.spelling is None else model.spelling.highest_score

    @property
    def device(self) -> str:
        return str(self.model.device())

    def contrast_check(self) -> "TensorEngine":
        return TensorEngine(contrast_check(self.model))

    def limits(self) -> Limits:
        if (device := self.model.device()).type == "cuda":
            memory = torch.cuda.get_device_properties(device).total_memory
            # One chunk is gathered and copied while the other is scored.
            return Limits(int(chunks.GPU_CHUNK_BYTES * memory / 16e9), 2, shares_work=False)
        workers = min(self.threads(), _MOST_WORKERS) if torch.backends.openmp.is_available() else 1
        return Limits(chunks.CPU_CHUNK_BYTES, workers)

    def threads(self) -> int:
        return torch.get_num_threads()

    @contextlib.contextmanager
    def running(self, threads: int | None = None) -> Iterator[None]:
        if threads is not None:
            # `torch.set_num_threads` would also set the count of all threads to come.
            torch.get_num_threads()  # a thread's first call takes up the default
            _openmp().limit(limits=threads)
        with plain_torch(), torch.inference_mode(), contextlib.ExitStack() as stack:
            if (device := self.model.device()).type == "cuda":
                # Leaving a stream selects the earlier one's device, and opens a context there.
                stack.enter_context(torch.cuda.device(device))
                # Every thread queues on one stream, so that any may read another's analysis.
                stack.enter_context(torch.cuda.stream(torch.cuda.default_stream(device)))
            yield

    def analyse(self, columns: Sequence[pa.LargeStringArray], reused: bool = False) -> Analysis:
        device = self.model.device()
        data = upload([text_buffers(column)[0] for column in columns], torch.uint8, device)
        sizes = upload([text_sizes(column) for column in columns], torch.int64, device)
        found = self.model.analyse(self.model.tokenizer(data, ragged.offsets_of(sizes)))
        return self.model.with_vectors(found) if reused else found

    def join(self, parts: Sequence[Analysis]) -> Analysis:
        return self.model.join(parts)

    def compare(
        self,
        analysis: Analysis,
        left: Rows,
        right: Rows,
        domains: Rows,
        output: Output,
        batch_size: int,
    ) -> Floats:
        rows = upload([left, right, domains], torch.int64, self.model.device()).view(3, len(left))
        found = self.model.compare_texts(
            analysis, rows[0], rows[1], batch_size, 0.0, output == "equivalence"
        )
        if output != "head_inputs":
            scores = self.model.score(found, rows[2])
            both = scores if output == "scores" else torch.stack([scores, found.equivalence], 1)
            return download(both)
        return download(torch.column_stack([found.features, found.lengths, is_decided(found)]))

    def identities(self, analysis: Analysis) -> NDArray[np.int64]:
        return download((analysis.hashes | 1).masked_fill(analysis.is_blank, 0))

    def search_keys(self, analysis: Analysis) -> NDArray[np.int64]:
        if (tokens := analysis.views[0].tokens) is not None:
            return download(number_hashes(*tokens, analysis.views[0].words.word_offsets))
        keys = torch.zeros_like(analysis.hashes)
        texts = torch.arange(len(keys), device=keys.device)
        for view, own in zip(self.model.views, analysis.views, strict=True):
            for rows, _ in plan_batches(own.extents, texts, texts, 0):
                batch = self.model.batch(own, rows, rows, [], 0.0)
                for feature in view.features:
                    if (found := feature.search_keys(batch.left, batch)) is not None:
                        keys[rows] += found
        return download(keys)

    def fingerprints(self, analysis: Analysis) -> NDArray[np.int64]:
        view, spelling = analysis.views[0], self.model.spelling
        if not self.has_equivalence or spelling is None or view.tokens is None:
            return np.zeros((len(analysis.hashes), COLUMNS), np.int64)
        details = spelling_details(view.entries[spelling.table])
        return download(fingerprints_of(view.words, view.ids, view.tokens, details))

    def vectors(self, analysis: Analysis) -> Floats:
        """Each table that serves search counts alike."""
        each = [
            functional.normalize(analysis.views[at].vectors[name]) for at, name in self._searched
        ]
        return download(torch.cat(each, 1).div_(len(each) ** 0.5))


def tensor_runner(model: SimilarityModel) -> Runner:
    return Runner(TensorEngine(model))


def pair_tensors(pairs: Pairs, device: torch.device) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The arguments of `SimilarityModel`."""
    buffers = (*text_buffers(pairs.left), *text_buffers(pairs.right))
    data, offsets, other_data, other_offsets = (torch.tensor(b, device=device) for b in buffers)
    return data, offsets, other_data, other_offsets


@functools.cache
def _openmp() -> ThreadpoolController:
    """The runtimes whose limit is the calling thread's own."""
    return ThreadpoolController().select(prefix=["libgomp", "libiomp", "libomp"])

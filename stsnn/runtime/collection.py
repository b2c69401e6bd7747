"""Many texts, each analysed once, of which any two can then be scored."""

import itertools
from collections.abc import Iterator

import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features.contrast import flags_of, has
from stsnn.features.numbers import quantities
from stsnn.model import analysis, batching
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import LONG_TEXT_BYTES, Pairs, chunk_bytes, text_tensors
from stsnn.runtime.workers import run_each, worker_count
from stsnn.storage.checkpoint import SHIPPED, load_checkpoint
from stsnn.tables import cue_flags
from stsnn.tables.cues import Cues
from stsnn.tables.vectors import WordVectors
from stsnn.text import ragged
from stsnn.text.hashing import scramble


class Collection:
    def __init__(self, model: SimilarityModel, texts: pa.LargeStringArray, domain: int) -> None:
        self.model, self.texts, self.domain, self.device = model, texts, domain, model.device()
        chunks = [chunk.left for chunk in Pairs(texts, texts).chunks(self.device)] or [texts]
        tensors = (text_tensors(chunk, self.device) for chunk in chunks)
        self.analysis = analysis.join(
            [model.analyse(model.tokenizer(data, ends)) for data, ends in tensors]
        )
        self.sizes = torch.tensor(Pairs(texts, texts).sizes()[0], device=self.device)
        self.workers = 1 if (self.sizes > LONG_TEXT_BYTES).any() else worker_count(self.device)

    def scores(self, left: Tensor, right: Tensor) -> Tensor:
        """Of the texts at these positions: (pairs,)."""
        scores = torch.empty(len(left), device=self.device)

        def fill(rows: slice) -> None:
            texts, places = torch.cat([left[rows], right[rows]]).unique(return_inverse=True)
            compared = self.model.compare_texts(analysis.take(self.analysis, texts), places, 0, 0.0)
            scores[rows] = self.model.score(compared, torch.full_like(left[rows], self.domain))

        chunks = self.chunks(self.sizes[left] + self.sizes[right], self.workers)
        run_each(fill, chunks, self.device, self.workers)
        return scores

    def chunks(self, sizes: Tensor, workers: int = 1) -> list[slice]:
        offsets = ragged.offsets_of(sizes)
        bounds = batching.chunk_bounds(offsets, chunk_bytes(self.device), workers)
        return list(itertools.starmap(slice, itertools.pairwise(bounds)))


class Sketches:
    """What picks candidates cheaply. A model without the tables for it borrows `default`'s."""

    def __init__(self, collection: Collection) -> None:
        if _sketching_parts(collection.model) is None:
            default = load_checkpoint(SHIPPED / "default").model.to(collection.device)
            collection = Collection(default, collection.texts, -1)
        self._collection = collection
        self._view, self._vectors, self._cues = _sketching_parts(collection.model) or (0, "", "")

    def centroids(self) -> Iterator[Tensor]:
        """Unit vectors, a run of texts at a time: (texts, dimensions)."""
        for prepared in self._prepared(self._vectors):
            entries, ids = prepared.entries[self._vectors], prepared.ids
            starts, weights = prepared.extents.word_starts, entries.weights[ids]
            yield functional.normalize(
                functional.embedding_bag(
                    ids, entries.vectors, starts, mode="sum", per_sample_weights=weights
                )
            )

    def facts(self) -> Tensor:
        """(texts,): equal for texts with the same numbers and as many negations."""
        found = []
        for prepared in self._prepared(self._cues):
            entries, extents = prepared.entries[self._cues], prepared.extents
            facts = torch.zeros_like(extents.word_starts, dtype=torch.int64)
            twice = batching.Extents(*(column.repeat(2) for column in extents))
            for rows in batching.plan_batches(twice, 0):
                side = batching.make_batch(prepared._replace(extents=twice), rows, 0.0).left
                negations = has(flags_of(side, entries), cue_flags.NEGATOR | cue_flags.AFFIXED)
                numbers = quantities(side, entries)
                # Rounded as `Numbers` compares them: 1.1 million is 1,100,000.
                keys = scramble(((numbers.values.view(torch.int64) + 2) >> 2) + 1)
                facts[rows] = negations.sum(0).index_add_(0, numbers.pairs, keys)
            found.append(facts)
        return torch.cat(found)

    def _prepared(self, table: str) -> Iterator[batching.Prepared]:
        collection = self._collection
        for rows in collection.chunks(collection.sizes):
            texts = torch.arange(rows.start, rows.stop, device=collection.device)
            words = analysis.take(collection.analysis, texts).words[self._view]
            yield collection.model.prepare(words, texts - rows.start, [table], False)


def _sketching_parts(model: SimilarityModel) -> tuple[int, str, str] | None:
    """The view of all surface words, and the names of the first vector and cue tables."""
    names = {type(table): name for name, table in reversed(model.tables.items())}
    plain = [index for index, view in enumerate(model.views) if view.choice.is_plain]
    if plain and {WordVectors, Cues} <= set(names):
        return plain[0], names[WordVectors], names[Cues]
    return None

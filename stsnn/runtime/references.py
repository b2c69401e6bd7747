"""Choosing the sentences that z-scores are measured against."""

import numpy as np
import pyarrow as pa
from torch.nn import functional

from stsnn.errors import InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.engine import Engine
from stsnn.runtime.fused_engine import FusedEngine
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.tensor_engine import TensorEngine, tensor_runner

STORED_REFERENCES = 256
WITHIN_FILE_ROWS = 2048
_NO_Z_SCORES = "this model has no z-scores, so --within-file would change nothing"


def refer_engine_within_file(engine: Engine, pairs: Pairs) -> None:
    engine = engine.inner if isinstance(engine, FusedEngine) else engine
    if not isinstance(engine, TensorEngine):
        raise InputError(_NO_Z_SCORES)
    refer_within_file(engine.model, pairs)


def store_references(model: SimilarityModel, pairs: Pairs) -> None:
    """A fixed sample of the sentences of `pairs`, the same for both sides of any later pair."""
    rows = np.random.default_rng(0).permutation(len(pairs))[: STORED_REFERENCES // 2]
    _adopt(model, pairs.take(rows), sides=1)


def refer_within_file(model: SimilarityModel, pairs: Pairs) -> None:
    """As KLUE does: each first text against the file's second texts, and the reverse."""
    if not model.z_scores():
        raise InputError(_NO_Z_SCORES)
    _adopt(model, pairs.take(np.flatnonzero(~pairs.unusable())[:WITHIN_FILE_ROWS]), sides=2)


def _adopt(model: SimilarityModel, pairs: Pairs, sides: int) -> None:
    analysis = tensor_runner(model).analyse(pa.concat_arrays([pairs.left, pairs.right])).analysis
    for at, feature in model.features():
        if feature.has_references:
            sums = analysis.views[at].vectors[feature.table]
            by_side = functional.normalize(sums).view(sides, len(sums) // sides, sums.size(1))
            feature.references = by_side.flip(0)

"""Choosing the sentences that z-scores are measured against."""

import numpy as np
import torch
from torch.nn import functional

from stsnn.errors import InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import Pairs
from stsnn.text.lexicon import index_words

STORED_REFERENCES = 256
WITHIN_FILE_ROWS = 2048


def store_references(model: SimilarityModel, pairs: Pairs) -> None:
    """A fixed sample of the sentences of `pairs`, the same for both sides of any later pair."""
    rows = np.random.default_rng(0).permutation(len(pairs))[: STORED_REFERENCES // 2]
    _adopt(model, pairs.take(rows), sides=1)


def refer_within_file(model: SimilarityModel, pairs: Pairs) -> None:
    """As KLUE does: each first text against the file's second texts, and the reverse."""
    if not model.z_scores():
        raise InputError("this model has no z-scores, so --within-file would change nothing")
    _adopt(model, pairs.take(np.flatnonzero(~pairs.unusable())[:WITHIN_FILE_ROWS]), sides=2)


@torch.no_grad()
def _adopt(model: SimilarityModel, pairs: Pairs, sides: int) -> None:
    annotation = model.annotate(model.read(*pairs.tensors(model.device())), model.forms)
    for view, feature in model.z_scores().values():
        words = view.words(annotation)
        lexicon, ids = index_words(words)
        entries = model.tables[feature.table](lexicon)
        weighted = entries.vectors * entries.weights.unsqueeze(1)
        sums = functional.embedding_bag(ids.long(), weighted, words.word_offsets[:-1], mode="sum")
        centroids = functional.normalize(sums).view(sides, 2 * len(pairs) // sides, sums.size(1))
        feature.references = centroids.flip(0)

"""Drawing the forms of a word together, as a teacher holds "slices" and "slicing" well apart."""

import torch
from torch.nn import functional

from stsnn.tables import quantising
from stsnn.tables.integer_vectors import IntegerVectors
from stsnn.tables.spellings import Spellings

_LEAST_COSINE = 0.45  # a form that is further from its lemma is mostly another word: left, leave


def join_inflections(table: IntegerVectors, spellings: Spellings, pull: float) -> None:
    """Adds to each vector `pull` times the mean direction of all the forms of its lemma."""
    lemmas, words = spellings.lemmas_by_word(), table.vocabulary.words()
    rows = {word: row for row, word in enumerate(words)}
    groups = torch.tensor([rows.get(lemmas.get(word, word), row) for word, row in rows.items()])
    vectors = functional.normalize(table.vectors)
    is_close = (vectors * vectors[groups]).sum(1) >= _LEAST_COSINE
    groups = torch.where(is_close, groups, torch.arange(len(words)))
    means = functional.normalize(torch.zeros_like(vectors).index_add_(0, groups, vectors))
    table.vectors.data = quantising.unpack(quantising.quantise(vectors + pull * means[groups])[0])

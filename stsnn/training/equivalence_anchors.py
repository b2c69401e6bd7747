"""Pairs of the kinds that labels seldom cover, on which a fitted equivalence follows its parent."""

import itertools

import numpy as np

from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import Pairs, as_pairs
from stsnn.training.splitting import text_numbers

_TEXTS = 400  # of the user's, and as many random ones
_OWN_WORDS = 30  # the rest of a long text would cost time and add nothing
_RANDOM_WORDS = 7


def edited_and_unrelated(
    model: SimilarityModel, pairs: Pairs, generator: np.random.Generator
) -> tuple[Pairs, Pairs]:
    """Texts against themselves with one word lost or changed, and against each other."""
    distinct, _ = text_numbers(pairs)
    chosen = distinct.take(generator.permutation(len(distinct))[:_TEXTS]).to_pylist()
    own = [words[:_OWN_WORDS] for text in chosen if (words := text.split())]
    edited, unrelated = [], []
    for words, others in itertools.pairwise(own + _random_texts(model, generator)):
        at = generator.integers(len(words))
        new = [others[generator.integers(len(others))]] if generator.random() < 0.5 else []
        edited.append((" ".join(words), " ".join(words[:at] + new + words[at + 1 :])))
        unrelated.append((" ".join(words), " ".join(others)))
    return as_pairs(edited), as_pairs(unrelated)


def _random_texts(model: SimilarityModel, generator: np.random.Generator) -> list[list[str]]:
    """Short runs of English words, which stand in for texts from outside the user's field."""
    assert model.equivalence is not None
    table = model.tables[model.equivalence.spellings]
    words = table.synonyms.vocabulary.words()
    rows = np.flatnonzero(np.fromiter(map(str.isalpha, words), bool))
    # Zipf's law over the classes, which are a few broad ones and then the commonest words in order
    classes = table.classes.cpu().numpy()[rows]
    _, ranks, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    chances = 1 / ((ranks + 3) * sizes[ranks])
    drawn = generator.choice(rows, (_TEXTS, _RANDOM_WORDS), p=chances / chances.sum())
    lengths = generator.integers(2, _RANDOM_WORDS + 1, _TEXTS)
    return [[words[row] for row in text[:size]] for text, size in zip(drawn, lengths, strict=True)]

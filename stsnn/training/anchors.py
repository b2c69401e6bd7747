"""Unlabelled pairs, made from the user's own texts, on which a fit keeps its parent's scores."""

import dataclasses

import numpy as np
import pyarrow as pa

from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.engines import vector_runner
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.training.labelled import Labelled
from stsnn.training.splitting import text_numbers

_MOST_SEARCHED = 2048  # texts among which neighbours are found
_RANKS = np.array([1, 2, 3, 4, 6, 8, 16, 32])
# Random pairs of one user's texts still share a subject, a style and a length.
_OTHER_SUBJECTS = [
    "Good night.",
    "Thanks, see you soon!",
    "Why is the sky blue?",
    "It has not rained since May.",
    "A child is feeding the ducks.",
    "Two women are carrying a ladder.",
    "A man in a black coat waits for the bus.",
    "The cat sat on a white chair by the window.",
    "Could you turn the music down a little?",
    "I can't remember where I left my keys.",
    "How much does it cost to rent a small flat?",
    "Add 200 g of flour and stir until smooth.",
    "Floods close 14 schools in the north",
    "Minister resigns after vote on budget",
    "stainless steel garden fork with ash handle",
    "wool socks grey size 42 pack of 3",
    "the act of moving something from one place to another",
    "The file could not be opened because the disk is full.",
    "She switched on the radio and picked up the phone.",
    "Shares fell 2.5 percent on Tuesday after the company lowered its forecast.",
    "The committee will meet again next spring to decide whether the old bridge can be saved.",
    "Although the river froze early that year, the villagers kept crossing it by boat, and "
    "nobody who was there at the time seems to have thought that this was unusual or unwise.",
]


def random_pairs(labelled: Labelled, count: int, generator: np.random.Generator) -> Labelled:
    texts, sides = text_numbers(labelled.pairs)
    rows = generator.integers(len(labelled), size=count)
    own, others = (
        sides[generator.integers(2, size=count), rows],
        generator.choice(len(texts), count),
    )
    return _unlabelled(Pairs(texts.take(own), texts.take(others)), labelled, rows)


def unrelated_pairs(labelled: Labelled, count: int, generator: np.random.Generator) -> Labelled:
    """A text against one on another subject. A third share a word, as the worst do by chance."""
    drawn = random_pairs(labelled, count, generator)
    others = [_OTHER_SUBJECTS[at] for at in generator.choice(len(_OTHER_SUBJECTS), count)]
    for at in range(0, count, 3):
        words = drawn.pairs.left[at].as_py().split() or [""]
        others[at] = f"{words[generator.integers(len(words))][:40]} {others[at]}"
    pairs = Pairs(drawn.pairs.left, pa.array(others, pa.large_string()))
    return dataclasses.replace(drawn, pairs=pairs)


def related_pairs(
    model: SimilarityModel, labelled: Labelled, count: int, generator: np.random.Generator
) -> Labelled:
    """A text against a near neighbour, or against itself with some words left out."""
    rows = generator.permutation(len(labelled))[: _MOST_SEARCHED // 2]
    texts, sides = text_numbers(labelled.pairs.take(rows))
    vectors = vector_runner(tensor_runner(model)).vectors(texts)
    by_likeness = np.argsort(-vectors @ vectors.T, axis=1, kind="stable")
    picks = generator.integers(len(rows), size=count)
    own = sides[generator.integers(2, size=count), picks]
    ranks = generator.choice(_RANKS, count).clip(max=len(texts) - 1)
    others = texts.take(by_likeness[own, ranks]).to_pylist()
    for at in range(0, count, 3):
        words = texts[own[at]].as_py().split()
        is_kept = generator.random(len(words)) > generator.uniform(0.1, 0.5)
        others[at] = " ".join(word for word, keeps in zip(words, is_kept, strict=True) if keeps)
    pairs = Pairs(texts.take(own), pa.array(others, pa.large_string()))
    return _unlabelled(pairs, labelled, rows[picks])


def _unlabelled(pairs: Pairs, labelled: Labelled, rows: np.typing.NDArray[np.intp]) -> Labelled:
    return Labelled(pairs, np.zeros(len(pairs), np.float32), labelled.domains[rows])

"""Small models and seeded texts that many tests share."""

import functools
import random

import pytest
import torch

from stsnn.io.pairs import as_pairs
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.tables.vectors import WordVectors
from stsnn.tables.vocabulary import pack_spellings
from stsnn.text.folding import Folding
from stsnn.text.unicode import build_fold_table

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

KNOWN = ["a", "the", "man", "dog", "sings", "runs", "is", "not", "3.5", "creme", "€", "'s"]
UNKNOWN = ["zorblat", "quindled", "x", "Łódź", "東", "京", "λόγος", "1,500", "🙂"]
SPELLINGS = [*KNOWN, *UNKNOWN, "The", "Crème", "isn't", "dog's", "runs.", "?"]

EDGE_PAIRS = [
    ("", ""),
    ("", "a man sings"),
    ("   ", "dog"),
    ("???", "$$"),
    ("Go", "Go"),
    ("Snow fell", "Snow fell"),
    ("a a a a a a", "a a"),
    ("a the a the a", "the a the"),
    ("man dog runs", "the is not"),
    ("Zorblat quindled", "Frumwick sploofed"),
    ("\u0301", "\0"),
    *(("ab" * 31 + "c" * extra, "ba" * 40 + "c") for extra in (0, 1, 62, 63)),
]


@functools.cache
def fold_table():
    return build_fold_table()


def make_folding():
    return Folding(**fold_table())


def make_table(dimensions=8, buckets=64):
    generator = torch.Generator().manual_seed(0)

    def normal(*shape):
        return torch.randn(shape, generator=generator)

    return WordVectors(
        spellings=pack_spellings(KNOWN),
        vectors=normal(len(KNOWN), dimensions),
        log_weights=normal(len(KNOWN) + 1) / 2,
        piece_vectors=normal(buckets, dimensions),
        piece_weights=normal(buckets).abs(),
    )


def make_model(features):
    config = Config({"vectors": {"type": "word_vectors"}}, features, {"type": "linear"})
    return SimilarityModel(config, make_folding(), {"vectors": make_table()})


def random_pairs(count, seed=0, max_words=14):
    """Pairs over a few words, so that repeats and shared n-grams are common."""
    generator = random.Random(seed)
    pairs = []
    for _ in range(count):
        words = generator.sample(SPELLINGS, generator.randint(2, 12))
        left = generator.choices(words, k=generator.randint(0, max_words))
        right = generator.choices(words, k=generator.randint(0, max_words))
        if generator.random() < 0.5:  # an edited copy
            cut = generator.randint(0, len(left))
            right = left[:cut] + right[:2] + left[cut + generator.randint(0, 2) :]
        pairs.append((" ".join(left), " ".join(right)))
    return pairs


def tensors(pairs, device="cpu"):
    return as_pairs(pairs).tensors(torch.device(device))

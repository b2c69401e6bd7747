"""Small models and seeded texts that many tests share."""

import copy
import functools
import random

import pytest
import torch
from scipy import sparse

import stsnn
from stsnn.annotate.tagger import Tagger
from stsnn.annotate.word_forms import WordForms
from stsnn.builders.distributional import reduce_to_table
from stsnn.io.pairs import as_pairs
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.tables.affect import Affect
from stsnn.tables.contexts import Contexts
from stsnn.tables.vectors import WordVectors
from stsnn.tables.vocabulary import pack_spellings
from stsnn.tables.word_pairs import WordPairs
from stsnn.tables.wordnet import WordNet
from stsnn.tasks.references import store_references
from stsnn.text.folding import Folding
from stsnn.text.unicode import build_fold_table

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

KNOWN = [
    "a",
    "the",
    "man",
    "dog",
    "sings",
    "runs",
    "is",
    "not",
    "3.5",
    "creme",
    "€",
    "'s",
    "run",
    "old",
    "good",
    "quickly",
]
UNKNOWN = ["zorblat", "quindled", "x", "Łódź", "東", "京", "λόγος", "1,500", "🙂"]
SPELLINGS = [
    *KNOWN,
    *UNKNOWN,
    "The",
    "Crème",
    "isn't",
    "dog's",
    "runs.",
    "?",
    "ran",
    "better",
    "often",
]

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
REFERENCE_PAIRS = [("a man sings", "the old dog"), ("good creme", "run quickly"), ("3.5 €", "man")]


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


def make_distributional(generator):
    words = [*KNOWN, "man/n", "dog/n", "run/v", "old/a"]
    matrix = sparse.csr_array(torch.randn(len(words), 6, generator=generator).numpy())
    table = reduce_to_table(words, matrix, dimensions=5)
    table.composite.copy_(torch.tensor([-0.2, -0.03, -0.03, 0.02, -0.04, 1.05]))
    return table


def make_tables():
    """One of each type, named after it."""
    generator = torch.Generator().manual_seed(1)
    words, spellings = len(KNOWN), pack_spellings(KNOWN)
    levels = torch.randint(-80, 256, (words, words), generator=generator).clamp(min=0).triu(1)
    sizes, columns = levels.count_nonzero(1), levels.nonzero()[:, 1]
    return {
        "word_vectors": make_table(),
        "word_pairs": WordPairs(spellings, sizes, columns, levels[levels > 0].to(torch.uint8)),
        "contexts": Contexts(spellings, torch.randint(256, (words, 3), generator=generator).byte()),
        "distributional": make_distributional(generator),
        "wordnet": WordNet(**shipped_tensors("klue", "table.wordnet")),
        "affect": Affect(spellings, torch.rand(words, 2, generator=generator) * 2 - 1),
    }


@functools.cache
def shipped_tensors(model, part):
    return stsnn.load(model, "cpu").module.parts()[part].stored_tensors()


def make_parts():
    """Small tables, with the shipped tagger, word forms and WordNet. A test may change them."""
    return copy.deepcopy(_parts())


@functools.cache
def _parts():
    parts = {
        "folding": make_folding(),
        "tagger": Tagger(**shipped_tensors("deeppurple", "tagger")),
        "word_forms": WordForms(**shipped_tensors("deeppurple", "word_forms")),
    }
    return parts | {f"table.{name}": table for name, table in make_tables().items()}


def make_model(features, head=None, **settings):
    tables = {spec["table"]: {"type": spec["table"]} for spec in features if "table" in spec}
    if any("form" in spec or "words" in spec for spec in features):
        settings.setdefault("annotator", {"type": "tensor"})
    config = Config(tables, features, head or {"type": "linear"}, **settings)
    model = SimilarityModel(config, make_parts())
    if model.z_scores():
        store_references(model, as_pairs(REFERENCE_PAIRS))
    return model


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

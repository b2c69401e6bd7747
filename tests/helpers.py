"""Small models and seeded texts that many tests share."""

import contextlib
import copy
import functools
import inspect
import random

import pytest
import torch
from scipy import sparse

import stsnn
from stsnn.annotate.tagger import Tagger
from stsnn.annotate.word_forms import WordForms
from stsnn.builders.tables.distributional import reduce_to_table
from stsnn.features import FEATURE_TYPES, word_network
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import as_pairs
from stsnn.runtime.references import store_references
from stsnn.runtime.tensor_engine import pair_tensors
from stsnn.storage.table_file import table_type
from stsnn.stored import pack_spellings
from stsnn.tables import cue_flags
from stsnn.tables.affect import Affect
from stsnn.tables.contexts import Contexts
from stsnn.tables.contextual import ContextualVectors, stored_window
from stsnn.tables.cues import Cues
from stsnn.tables.integer_vectors import IntegerVectors
from stsnn.tables.networks import WordNetworkWeights
from stsnn.tables.pooling import Window
from stsnn.tables.vectors import WordVectors
from stsnn.tables.word_pairs import WordPairs
from stsnn.tables.wordnet import WordNet
from stsnn.text.tokenizer import build_tokenizer

needs_cuda = pytest.mark.cuda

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
def _tokenizer():
    return build_tokenizer()


def make_tokenizer():
    return copy.deepcopy(_tokenizer())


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


def make_contextual_vectors(table=None, classes=7, inputs=3, units=5):
    """`table`, with a random window layer."""
    stored, generator = (table or make_table()).stored_tensors(), torch.Generator().manual_seed(5)
    words, dimensions = stored["vectors"].shape
    shapes = [(3 * classes, units), (inputs, units), (units,), (units,), (units, dimensions)]
    weights = [torch.randn(shape, generator=generator) / units**0.5 for shape in shapes]
    window = Window(torch.randint(1, classes, [words + 1], generator=generator), *weights)
    return ContextualVectors(**stored | stored_window(window))


def make_integer_vectors(words=KNOWN):
    generator = torch.Generator().manual_seed(3)
    return IntegerVectors(
        spellings=pack_spellings(words),
        vectors=torch.randn(len(words), 8, generator=generator),
        log_weights=torch.randn(len(words) + 1, generator=generator) / 2,
        piece_vectors=torch.randint(-127, 128, (64, 8), generator=generator).to(torch.int8),
        unknown_scale=torch.tensor([0.9]),
    )


def make_network(words=KNOWN, dimensions=3, units=6):
    generator = torch.Generator().manual_seed(4)
    inputs = word_network.INPUTS + 2 * dimensions
    shapes = [(len(words) + 1, dimensions), (units, inputs), (units,), (4, units), (4,)]
    weights = (torch.randn(shape, generator=generator) / 2 for shape in shapes)
    return WordNetworkWeights(pack_spellings(words), *weights)


def make_distributional(generator):
    words = [*KNOWN, "man/n", "dog/n", "run/v", "old/a"]
    matrix = sparse.csr_array(torch.randn(len(words), 6, generator=generator).numpy())
    table = reduce_to_table(words, matrix, dimensions=5)
    table.composite.copy_(torch.tensor([-0.2, -0.03, -0.03, 0.02, -0.04, 1.05]))
    return table


def make_cues():
    """Flags on words that they do not suit, so that seeded texts meet every rule."""
    flags = {
        "not": cue_flags.NEGATOR,
        "dog": cue_flags.NEGATOR,
        "old": cue_flags.NEGATIVE,
        "€": cue_flags.NEGATIVE | cue_flags.AFFIXED,
        "good": cue_flags.NUMBER_WORD,
        "run": cue_flags.NUMBER_WORD,
        "sings": cue_flags.PARTICIPLE,
        "runs": cue_flags.PARTICIPLE,
        "creme": cue_flags.SCALE,
        "quickly": cue_flags.SCALE,
        "the": cue_flags.AND | cue_flags.SYMMETRIC | cue_flags.FUNCTION,
        "is": cue_flags.BE | cue_flags.FUNCTION,
        "a": cue_flags.BY,
        "man": cue_flags.NUMBER_WORD,
    }
    values = {"good": 20, "run": 3.5, "man": 3.5, "creme": 100, "quickly": 1000}
    listed = make_word_pairs(torch.Generator().manual_seed(2)).stored_tensors()
    return Cues(
        flags=torch.tensor([flags.get(word, 0) | cue_flags.HAS_ANTONYM for word in KNOWN]).short(),
        values=torch.tensor(
            [values[word] for word in KNOWN if word in values], dtype=torch.float64
        ),
        **listed,
    )


def make_word_pairs(generator):
    levels = torch.randint(-80, 256, (len(KNOWN),) * 2, generator=generator).clamp(min=0).triu(1)
    sizes, columns = levels.count_nonzero(1), levels.nonzero()[:, 1]
    return WordPairs(pack_spellings(KNOWN), sizes, columns, levels[levels > 0].to(torch.uint8))


def make_tables():
    """One of each type that a feature reads, named after it or as the feature expects."""
    generator = torch.Generator().manual_seed(1)
    words, spellings = len(KNOWN), pack_spellings(KNOWN)
    return {
        "word_vectors": make_table(),
        "contextual_vectors": make_contextual_vectors(),
        "word_pairs": make_word_pairs(generator),
        "cues": make_cues(),
        "contexts": Contexts(spellings, torch.randint(256, (words, 3), generator=generator).byte()),
        "distributional": make_distributional(generator),
        "wordnet": WordNet(**shipped_tensors("klue", "table.wordnet")),
        "affect": Affect(spellings, torch.rand(words, 2, generator=generator) * 2 - 1),
        "integer_vectors": make_integer_vectors(),
        "network": make_network(),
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
        "folding": make_tokenizer(),
        "tagger": Tagger(**shipped_tensors("deeppurple", "tagger")),
        "word_forms": WordForms(**shipped_tensors("deeppurple", "word_forms")),
    }
    return parts | {f"table.{name}": table for name, table in make_tables().items()}


def make_model(features, head=None, parts=None, names=(), **settings):
    """With the tables that the features read and those in `names`, from `parts` or `make_parts`."""
    parts = parts or make_parts()
    names = [*(spec["table"] for spec in features if "table" in spec), *names]
    for spec in features:  # a table that a feature names by default, such as `cues`
        for parameter in inspect.signature(FEATURE_TYPES[spec["type"]]).parameters.values():
            if isinstance(name := parameter.default, str) and f"table.{name}" in parts:
                names.append(name)
    tables = {name: {"type": table_type(parts[f"table.{name}"])} for name in names}
    if any("form" in spec or "words" in spec for spec in features):
        settings.setdefault("annotator", {"type": "tensor"})
    config = Config(tables, features, head or {"type": "linear"}, **settings)
    model = SimilarityModel(config, parts)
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


def shuffled_pairs(count, seed=0):
    """Distinct words in two orders, one of them sometimes with the marks of a passive."""
    generator = random.Random(seed)
    pairs = []
    for _ in range(count):
        words = [*generator.sample(["man", "dog", "old", "the", "good", "run"], 5), "sings"]
        left, right = (generator.sample(words, 6) for _ in range(2))
        right[0] = generator.choice([right[0], "creme", "zorblat", "quickly"])
        verb = generator.choice(["sings", "sings", "is sings a", "sings a"])
        pairs.append((" ".join(left), " ".join(right).replace("sings", verb)))
    return pairs


@contextlib.contextmanager
def default_dtype(dtype):
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def tensors(pairs, device="cpu"):
    return pair_tensors(as_pairs(pairs), torch.device(device))

"""A small model that sees through spelling, and seeded pairs that meet each of its rules."""

import copy
import functools
import itertools
import random

import torch

from stsnn.equivalence import costs
from stsnn.runtime.contrast_check import FIXED_CUES
from stsnn.storage.table_file import load_table
from stsnn.stored import pack_spellings
from stsnn.tables import spelling_flags as flag
from stsnn.tables.networks import WordCosts
from stsnn.tables.spellings import Spellings
from stsnn.text.tokenizer import build_tokenizer
from tests.helpers import (
    make_contextual_vectors,
    make_integer_vectors,
    make_model,
    make_network,
    make_table,
    tensors,
)

# Each line's phrases are respellings of one another, or nearly so.
_PHRASES = """
colour | color | colours | colors
web site | website | web-site | webs ite
mother in law | motherinlaw | mother-in-law | mil | ml
mum | mother | mother in law | dog bites man and dog is not hot | dog bites man | mother in
a part | apart | the part
department | dept | dpt | depa | dprtmnt | dapt | dt | dept dpt
maximum | max | mx | mix
human resources | HR | H.R. | hot rain | human
date of birth | DOB | db | date of the birth | date of of of of of of of of birth
cannot | can not | can't | cant | never
Feb | February | fév | u | you
chapter V | chapter 5 | chapter five | chapter 05 | chapter 5th
two hundred and five | 205 | two hundred five | 2 hundred | one | 1
3.10 | 3.1 | 1.2.3 | 2.5 thousand | 2500 | -4
5 kg | 5kg | 5 kilograms | kg | 5 m | 5 meter | $5 | 5 dollars
x > y | y > x | x < y | x>y | x - y | (x)
web/color | web/colro | web/colour | color/web | web /?
site: | (site) | site :) | site :( | site - part
cafe | café | cafè | papa | papá | pàpa | cafe part
Norway | Norwya | Norwey | Sweden | Holland | Netherlands
under the site | below the site | on the site | in a site | to site | from site
from web to site | to web from site | from site to web
dog bites man | man bites dog | man is bitten by dog | dog is bitten by man | man and dog
not hot | hot not | cold | hot | warm | failed
why | when | how | is | ?
counterrevolutionariness | counterrevolutionarinesses | counterrevolutionarines
not able | notable | no table
Norway, OR | Norway, Oregon | or | Oregon | Norway or Sweden | Norway
A.N. Zorblat | an Zorblat | Zorblat | A. Zorblat | I.N. Zorblat | A.N.Zorblat
Zörblat | Zorblat | zörblat | Zòrblat | nórway | norway | Йод | Иод
site #8 | site 8 | site number 8 | x# 8 | site # | site number
hi how hot? | hi how hot | hi dog how hot | hi hi is hot | hi dog is hot? | hi dog is hot
St dog St | St dog Street | Saint dog St | St dog hot Street | Street dog St
on Sat | on Saturday | dog sat | dog Saturday | Sat 5 | Saturday 5
zorblat | quindled | 東 | 🙂
"""
GROUPS = [line.split(" | ") for line in _PHRASES.strip().splitlines()]

_FLAGGED = {
    flag.WORD: """colour color colours colors web site website mother in law a part apart the
        department maximum max mix human resources hr hot rain date of birth cannot can ca not never
        feb february you chapter five two hundred and one thousand kg kilograms meter dollars cafe
        papa norway sweden holland netherlands under below on to from dog bites man is bitten by
        cold warm failed why when how counterrevolutionariness counterrevolutionarinesses
        able notable or oregon an hi number st street saint sat saturday""",
    0: "5 cant mum",
    flag.SHORT: "max",
    flag.INITIALS: "hr",
    flag.NAME: "norway sweden holland netherlands",
    flag.UNIT: "kg kilograms meter dollars $",
    flag.DECISIVE: "under below why when how february $ st sat",
    flag.PREPOSITION: "under below on in to from of by",
    flag.ARTICLE: "a an the",
    flag.FUNCTION: "a the of and in",
    flag.OPENER: "why when how is can",
    flag.ACCENTED: "cafe",
    flag.SIGN: "> < /",
    flag.SOFT_SIGN: "( ) : -",
    flag.QUESTION_MARK: "?",
    flag.LETTER: "x y m u v",
    flag.LOOSE_NUMBER: "one",
    flag.SOLID: "notable",
    flag.AFTER_NAME: "or sat",
    flag.LEAD_IN: "hi #",
}
WORDS = sorted(set(" ".join(_FLAGGED.values()).split()))
_STANDARDS = {
    "colour": "color",
    "colours": "colors",
    "kg": "kilograms",
    "$": "dollars",
    "ca": "can",
    "an": "a",
}
_LEMMAS = {"colours": "color", "colors": "color", "bitten": "bites"}
_LONG_FORMS = [
    *("feb february", "cannot can not", "cant can not", "u you", "v 5", "m meter"),
    *(
        "mum mother",
        "y why",
        "or oregon",
        "st street",
        "st saint",
        "sat saturday",
        "# number",
        "mum mother in law",
        "mum dog bites man and dog is not hot",
    ),
]
_SYNONYMS = {"below under": 255, "holland netherlands": 255, "never not": 255, "hot warm": 200}
_CLASSES = 7

# Small, so that short texts meet the limits
SPELLING = {"type": "respelling-1", "reach": 8, "respelling_reach": 4, "question_words": 6}
EQUIVALENCE = {"type": "equivalence-1", "table": "integer_vectors"}


def _make_spellings():
    row = WORDS.index
    cells = torch.tensor(
        sorted([*map(row, pair.split()), level] for pair, level in _SYNONYMS.items())
    )
    flags = [sum(bit for bit, words in _FLAGGED.items() if word in words.split()) for word in WORDS]
    return Spellings(
        spellings=pack_spellings(WORDS),
        flags=torch.tensor(flags).int(),
        classes=(torch.arange(len(WORDS)) % (_CLASSES - 1) + 1).short(),
        standards=torch.tensor([row(_STANDARDS.get(word, word)) for word in WORDS]).int(),
        lemmas=torch.tensor([row(_LEMMAS.get(word, word)) for word in WORDS]).int(),
        long_forms=torch.tensor(
            [[*map(row, words.split()), *[-1] * 7][:9] for words in _LONG_FORMS]
        ).int(),
        row_sizes=torch.bincount(cells[:, 0], minlength=len(WORDS)),
        columns=cells[:, 1],
        levels=cells[:, 2].byte(),
    )


def _make_costs(dimensions=2, units=6):
    generator = torch.Generator().manual_seed(5)
    shapes = {
        "class_vectors": (_CLASSES, dimensions),
        "hidden_weights": (costs.INPUTS + 4 * dimensions, units),
        "hidden_biases": (units,),
        "output_weights": (units,),
        "output_biases": (1,),
    }
    return WordCosts(
        **{name: torch.randn(shape, generator=generator) / 2 for name, shape in shapes.items()}
    )


@functools.cache
def sign_tokenizer():
    return build_tokenizer(reads_signs=True)


@functools.cache
def _parts():
    return {
        "folding": sign_tokenizer(),
        "table.cues": load_table(FIXED_CUES)[0],
        "table.spellings": _make_spellings(),
        "table.costs": _make_costs(),
        "table.word_vectors": make_table(),
        "table.contextual_vectors": make_contextual_vectors(),
        "table.integer_vectors": make_integer_vectors(WORDS),
        "table.network": make_network(WORDS[::2]),
    }


def make_spelled_model(features=({"type": "signs"},), with_equivalence=False, **spelling):
    return make_model(
        list(features),
        parts=copy.deepcopy(_parts()),
        names=["spellings", "cues", *["integer_vectors", "costs"] * with_equivalence],
        spelling=SPELLING | spelling,
        equivalence=EQUIVALENCE if with_equivalence else None,
    )


def batch_of(model, pairs):
    """All of the pairs in one batch, in their order."""
    analysis, left = model.analyse(model.read(*tensors(pairs))), torch.arange(len(pairs))
    tables = model.views[0].matrix_tables
    return model.batch(analysis.views[0], left, left + len(pairs), tables, 0.0)


def _mistyped(phrase, generator):
    at, letter = generator.randrange(len(phrase)), generator.choice("aert")
    start, rest = phrase[:at], phrase[at:]
    slips = [rest[1:], letter + rest, letter + rest[1:], rest[:2][::-1] + rest[2:]]
    return start + generator.choice(slips)


def phrase_pairs():
    """Each phrase against each other of its line."""
    return [pair for group in GROUPS for pair in itertools.combinations(group, 2)]


def spelled_pairs(count, seed=0, max_phrases=6):
    """Phrases, and a copy in which some are respelled, mistyped, replaced, lost or moved."""
    generator = random.Random(seed)
    pairs = []
    for _ in range(count):
        groups = generator.choices(GROUPS, k=generator.randint(1, max_phrases))
        left, right = [generator.choice(group) for group in groups], []
        for phrase, group in zip(left, groups, strict=True):
            edits = [phrase, generator.choice(group), _mistyped(phrase, generator), ""]
            edits.append(generator.choice(generator.choice(GROUPS)))
            right += generator.choices(edits, [8, 8, 2, 1, 1])
        if generator.random() < 0.3:
            generator.shuffle(right)
        opening = generator.choice(["", "", "", "how "])
        texts = [opening + " ".join(side) + generator.choice("   ?") for side in (left, right)]
        pairs.append(tuple(generator.sample(texts, 2)))
    return pairs

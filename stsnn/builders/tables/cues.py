"""The cue table, from WordNet and the closed word classes."""

import collections
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch.nn import functional

from stsnn.builders.tables import closed_classes
from stsnn.stored import pack_spellings
from stsnn.tables import cue_flags
from stsnn.tables.cues import Cues
from stsnn.tables.vectors import WordVectors

Lemma = tuple[str, str]  # spelling and part of speech

DIRECT = 255  # the level of WordNet's own antonyms, and of negating prefixes
_THROUGH_SYNONYMS = 170
_COMMON_SENSES = 3  # rarer senses would make almost any two adjectives antonyms
_LEAST_COSINE = 0.2  # true antonyms occur in like contexts, which weeds out the indirect ones
_PREFIXES = ("un", "non", "dis", "in", "im", "il", "ir", "anti", "mis")


def build_cues(wordnet: Any, vectors: WordVectors) -> Cues:
    """Antonyms are listed for the inflected forms that `vectors` knows, and for affixed words."""
    known = vectors.vocabulary.words()
    antonyms = _antonym_levels(wordnet, vectors)
    flags: dict[str, int] = collections.defaultdict(int)
    marked = [
        *closed_classes.FLAGGED.items(),
        (cue_flags.NUMBER_WORD, closed_classes.NUMBER_WORDS),
        (cue_flags.SCALE, closed_classes.SCALES),
        (cue_flags.HAS_ANTONYM, itertools.chain.from_iterable(antonyms)),
        (
            cue_flags.NEGATIVE | cue_flags.AFFIXED,
            (word for pair in antonyms for word in _negated_one(*pair)),
        ),
        (cue_flags.PARTICIPLE, (word for word in known if _is_participle(word, wordnet))),
    ]
    for flag, group in marked:
        for word in group:
            flags[word] |= flag

    words = sorted(flags)
    rows = {word: row for row, word in enumerate(words)}
    cells = torch.tensor(
        sorted((rows[first], rows[second], level) for (first, second), level in antonyms.items()),
        dtype=torch.int64,
    ).view(-1, 3)
    values = closed_classes.NUMBER_WORDS | closed_classes.SCALES
    return Cues(
        spellings=pack_spellings(words),
        flags=torch.tensor([flags[word] for word in words], dtype=torch.int16),
        values=torch.tensor(
            [values[word] for word in words if word in values], dtype=torch.float64
        ),
        row_sizes=torch.bincount(cells[:, 0], minlength=len(words)),
        columns=cells[:, 1],
        levels=cells[:, 2].to(torch.uint8),
    )


def _antonym_levels(wordnet: Any, vectors: WordVectors) -> dict[tuple[str, str], int]:
    """By two words in alphabetical order."""
    rows = {word: row for row, word in enumerate(vectors.vocabulary.words())}
    directions = functional.normalize(vectors.vectors).numpy()
    closed = {*closed_classes.FLAGGED[cue_flags.NEGATOR], *closed_classes.FLAGGED[cue_flags.BE]}
    closed |= {*closed_classes.NUMBER_WORDS, "have", "has", "had", "do", "does", "did"}
    forms: dict[Lemma, list[str]] = collections.defaultdict(list)
    for word, pos in itertools.product(rows, "nvar"):
        for lemma in wordnet._morphy(word, pos) if word not in closed else []:
            forms[lemma, pos].append(word)

    levels: dict[tuple[str, str], int] = {}
    for first, second, level in _opposed_lemmas(wordnet, forms):
        if first[0] == second[0] or (level < DIRECT and _are_synonyms(wordnet, first, second)):
            continue
        sides = [forms.get(lemma, []) for lemma in (first, second)]
        if level == DIRECT and _negated_one(first[0], second[0]):  # these are often rare words
            sides = [forms.get(lemma, []) + _regular_forms(*lemma) for lemma in (first, second)]
        for one, other in itertools.product(*sides):
            cosine = 1 if level == DIRECT else directions[rows[one]] @ directions[rows[other]]
            if one != other and cosine >= _LEAST_COSINE:
                key = min(one, other), max(one, other)
                levels[key] = max(level, levels.get(key, 0))
    for word in rows:  # WordNet lacks many of these
        for prefix in ("un", "non"):
            stem = word.removeprefix(prefix)
            if 3 < len(stem) < len(word) and stem in rows and wordnet.synsets(stem, "a"):
                levels[min(word, stem), max(word, stem)] = DIRECT
    return levels | {(min(pair), max(pair)): DIRECT for pair in closed_classes.OPPOSITES}


def _opposed_lemmas(
    wordnet: Any, known: dict[Lemma, list[str]]
) -> Iterator[tuple[Lemma, Lemma, int]]:
    @functools.cache
    def common_names(synset: Any, pos: str) -> list[Lemma]:
        """The words that often mean `synset`, or an adjective or a verb close under it."""
        return [
            (name, pos)
            for member in [synset, *(synset.hyponyms() if pos == "v" else synset.similar_tos())]
            for name in member.lemma_names()
            if (name, pos) in known and member in wordnet.synsets(name, pos)[:_COMMON_SENSES]
        ]

    for synset in wordnet.all_synsets():
        pos = synset.pos().replace("s", "a")
        for lemma in synset.lemmas():
            # Every number is in the cluster of "cardinal" or of "ordinal".
            for antonym in lemma.antonyms() if lemma.name() not in ("cardinal", "ordinal") else []:
                yield (lemma.name(), pos), (antonym.name(), pos), DIRECT
                ours = [(lemma.name(), pos), *common_names(synset, pos)]
                for first, second in itertools.product(ours, common_names(antonym.synset(), pos)):
                    yield first, second, _THROUGH_SYNONYMS


def _regular_forms(lemma: str, pos: str) -> list[str]:
    if not (lemma.isalpha() and lemma.islower()):
        return []
    stem = lemma.removesuffix("e")
    return [lemma, f"{lemma}s", f"{stem}ed", f"{stem}ing"] if pos == "v" else [lemma]


def _are_synonyms(wordnet: Any, first: Lemma, second: Lemma) -> bool:
    return not set(wordnet.synsets(*first)).isdisjoint(wordnet.synsets(*second))


def _negated_one(first: str, second: str) -> list[str]:
    """Of two antonyms, the one that is the other with a negating affix."""
    return [
        word
        for word, other in ((first, second), (second, first))
        if word in (prefix + other for prefix in _PREFIXES)
        or (word.endswith("less") and len(word) > len("bless") and not other.endswith("less"))
    ]


def _is_participle(word: str, wordnet: Any) -> bool:
    """Simple pasts pass too, which does no harm before "by"."""
    return not word.endswith(("ing", "s")) and bool(set(wordnet._morphy(word, "v")) - {word})

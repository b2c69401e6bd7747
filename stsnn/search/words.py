"""Which words of one text the other lacks, after allowing for typos, short forms and acronyms.

Shared terms say how alike two names are. What is left over says whether they are two things: a name
with one more word is often the same thing, and a name with one word replaced seldom is.
"""

import operator
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import distance, process

from stsnn.runtime.engine import Floats, Rows
from stsnn.search.network import stacked
from stsnn.search.terms import WORD, term

# Places among the features of `Words.lacking`
SHARE, COUNT, RAREST, IN_QUALIFIER, FIRST, LAST, NUMERAL, SHORT = range(8)

_LONGEST, _MOST_WORDS = 160, 16  # characters and words of a text that are read
_DROPPED = re.compile("['\u2019\u0300-\u036f]|(?<!\\d)\\.")
_SPACED_INITIALS = re.compile(r"(?<=\b[a-z]) (?=[a-z]\b)")
_WORD = re.compile(r"[^\W_]+")
_QUALIFIER = re.compile(r"(?<=.)[(,]")  # starts "(band)" or ", Texas" after a name
_NUMERAL = re.compile(r".*\d|[ivx]+$")
FILLERS = frozenset(
    {"the", "and", "of", "company", "corporation", "incorporated", "limited", "co", "corp", "inc"}
    | {"llc", "llp", "lp", "ltd", "plc", "pte", "pty", "pvt", "ab", "ag", "bv", "gmbh", "kg", "kk"}
    | {"ltda", "nv", "oy", "sa", "sarl", "sas", "spa", "srl"}
)
# How much of a word is lacking where the other text has it in another form
_AS_FILLER, _AS_PART, _AS_ACRONYM, _AS_PREFIX, _AS_INITIAL = 0.2, 0.15, 0.3, 0.2, 0.5


class Words:
    """Of some texts, without case, accents or punctuation. Arrays by word have a 0 for padding."""

    def __init__(self, texts: Iterable[str]) -> None:
        read, places = list(map(plain_words, texts)), {"": 0}
        counts = np.array([len(words) for words, _ in read], np.intp)
        self._ids = np.zeros((len(read), counts.max(initial=1)), np.int32)  # (texts, words)
        turns = np.arange(self._ids.shape[1])
        self._ids[turns < counts[:, None]] = [
            places.setdefault(word, len(places)) for words, _ in read for word in words
        ]
        self.counts = counts
        self.letters = np.array(["".join(words) for words, _ in read], object)
        self.names = np.array(["".join(words[:named]) for words, named in read], object)
        self._initials = np.array(["".join([w[0] for w in words]) for words, _ in read], object)
        self._named = np.array([named for _, named in read], np.intp)

        self._words = np.array(list(places), object)
        about = np.array([(0, 0, 0, 0, 0, 0), *map(_about, self._words[1:])], np.intp).T
        self._terms, self._lengths, self._starts, self._ends = about[:4]
        self._is_numeral, self._is_filler = about[4:] > 0

    def terms(self, texts: Rows) -> Rows:
        """(..., words): each word's term, as an index counts it."""
        return np.asarray(self._terms[self._ids[texts]])

    def lacking(self, first: Rows, second: Rows, weights: Floats) -> Floats:
        """(pairs, 2, features): the first text's words that the second lacks, and the reverse.

        `weights` is (pairs, 2, words), from 0 to 1.
        """
        texts = np.column_stack([first, second])
        ids = self._ids[texts][..., : self.counts[texts].max(initial=1)]
        is_filler, turns = self._is_filler[ids], np.arange(ids.shape[2])
        lacks = self._lacks(texts.ravel(), ids.reshape(-1, len(turns))).reshape(ids.shape)
        lacks[is_filler] *= _AS_FILLER
        is_word = (ids > 0) & ~is_filler
        weights, in_name = weights[..., turns] * is_word, turns < self._named[texts][..., None]
        before = (is_word & in_name).cumsum(axis=2) * (is_word & in_name)
        is_last = (before > 0) & (before == before.max(axis=2, keepdims=True))
        is_short = is_word & (self._lengths[ids] < 3)
        kinds = weights * in_name, ~in_name, before == 1, is_last, self._is_numeral[ids], is_short
        return stacked(
            (weights * lacks).sum(axis=2) / (weights.sum(axis=2) + 0.05),
            np.log1p(lacks.sum(axis=2)),
            *(np.array(kinds, np.float32) * lacks).max(axis=3),
        )

    def _lacks(self, texts: Rows, ids: NDArray[np.int32]) -> Floats:
        """(texts, words), from 0 to 1. Texts stand in pairs: a text's partner is at `place ^ 1`."""
        partners = np.arange(len(texts)) ^ 1
        is_open = (ids > 0) & (ids[:, :, None] != ids[partners][:, None]).all(axis=2)
        lacks, (owners, turns) = is_open.astype(np.float32), is_open.nonzero()
        own, others = ids[is_open], texts[owners ^ 1]
        words, lengths = self._words[own], self._lengths[own]

        is_part = np.fromiter(map(operator.contains, self.letters[others], words), bool)
        starts = np.fromiter(map(str.find, self._initials[others], words), np.intp)
        is_acronym = (starts >= 0) & (lengths > 1)
        lacks[is_open] = np.where(is_part & (lengths > 3) & ~self._is_numeral[own], _AS_PART, 1)
        for at in is_acronym.nonzero()[0].tolist():
            spelled_out = lacks[owners[at] ^ 1, starts[at] : starts[at] + lengths[at]]
            spelled_out.clip(max=_AS_ACRONYM, out=spelled_out)
            lacks[owners[at], turns[at]] = min(lacks[owners[at], turns[at]], _AS_ACRONYM)

        # A typo seldom changes both a word's first letter and its last.
        offered = (ids * is_open)[owners ^ 1]
        may_fit = (self._starts[offered] == self._starts[own, None]) | (
            self._ends[offered] == self._ends[own, None]
        )
        which, places = (may_fit & ~self._is_numeral[own, None]).nonzero()
        other = offered[which, places]
        sides, shorter = (
            (words[which], self._words[other]),
            self._lengths[other].clip(max=lengths[which]),
        )
        apart = process.cpdist(*sides, scorer=distance.Indel.normalized_distance)
        is_prefix = process.cpdist(*sides, scorer=distance.Prefix.similarity) == shorter
        as_prefix = np.where(is_prefix, np.where(shorter > 2, _AS_PREFIX, _AS_INITIAL), 1)
        found = np.minimum((2.2 * apart - 0.1).clip(min=0.05), as_prefix).astype(np.float32)
        np.minimum.at(lacks, (owners[which], turns[which]), found)
        return np.asarray(lacks)


def rarity(counts: NDArray[np.integer], total: int | Floats) -> Floats:
    """Of terms that so many of `total` texts hold, as `terms.overlap` weighs them."""
    found = 1 - np.log(np.maximum(counts, 1)) / np.log(total + 1)
    return np.asarray(np.maximum(found, 0) ** 2, np.float32)


def plain_words(text: str) -> tuple[list[str], int]:
    """Its words, and how many of them come before any qualifier."""
    text = text[:_LONGEST]
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text)[:_LONGEST]
    text = _SPACED_INITIALS.sub("", _DROPPED.sub("", " ".join(text.lower().split())))
    words = _WORD.findall(text)[:_MOST_WORDS]
    found = _QUALIFIER.search(text)
    return words, len(_WORD.findall(text, 0, found.start())) if found else len(words)


def is_numeral(word: str) -> bool:
    return bool(_NUMERAL.match(word))


def _about(word: str) -> tuple[int, int, int, int, bool, bool]:
    own = term(WORD, word.encode())
    return own, len(word), ord(word[0]), ord(word[-1]), is_numeral(word), word in FILLERS

"""How a corpus writes each word: how often, with capitals, with accents, and in two parts."""

import collections
import dataclasses
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

_WORD = re.compile(r"[^\W\d_]+")
_NEIGHBOURS = re.compile(r"\b([a-z]+)([ -])(?=([a-z]+)\b)")


def _counter() -> collections.Counter[Any]:
    return collections.Counter()


@dataclasses.dataclass
class WordUsage:
    """By ASCII word in lower case. `cased` and the next two count where its case is its own."""

    counts: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    accented: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    cased: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    capitalised: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    upper_case: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    # By two neighbours that the corpus also writes as one word
    spaced: collections.Counter[tuple[str, str]] = dataclasses.field(default_factory=_counter)
    hyphenated: collections.Counter[tuple[str, str]] = dataclasses.field(default_factory=_counter)


def count_usage(sentences: Iterable[str]) -> WordUsage:
    usage, sentences = WordUsage(), list(sentences)
    for sentence in sentences:
        written = _WORD.findall(sentence)
        # Neither a title nor all in lower case
        has_case = sentence[:1].isupper() and 2 * sum(map(str.islower, written)) > len(written)
        for at, word in enumerate(written):
            plain = word.lower()
            if not plain.isascii():
                parts = unicodedata.normalize("NFD", plain)
                plain = "".join(part for part in parts if not unicodedata.combining(part))
                if not (plain.isascii() and plain.isalpha()):
                    continue
                usage.accented[plain] += 1
            usage.counts[plain] += 1
            if has_case and at > 0:
                usage.cased[plain] += 1
                if not word.islower():
                    usage.capitalised[plain] += 1
                    usage.upper_case[plain] += word.isupper()
    for sentence in sentences:
        for first, gap, second in _NEIGHBOURS.findall(sentence.lower()):
            if first + second in usage.counts:
                (usage.spaced if gap == " " else usage.hyphenated)[first, second] += 1
    return usage

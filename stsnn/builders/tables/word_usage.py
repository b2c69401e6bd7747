"""How a corpus writes each word: how often, with capitals, and with accents."""

import collections
import dataclasses
import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+")


def _counter() -> collections.Counter[str]:
    return collections.Counter()


@dataclasses.dataclass
class WordUsage:
    """By ASCII word in lower case. The last three count only where a word's case is its own."""

    counts: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    accented: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    cased: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    capitalised: collections.Counter[str] = dataclasses.field(default_factory=_counter)
    upper_case: collections.Counter[str] = dataclasses.field(default_factory=_counter)


def count_usage(sentences: Iterable[str]) -> WordUsage:
    usage = WordUsage()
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
    return usage

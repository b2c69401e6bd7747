"""Which known words are also written as two: `login` is, but `notable` is not."""

import collections
import re
from typing import Any

from stsnn.builders.tables.word_usage import WordUsage


def _words(text: str) -> set[str]:
    return set(text.split())


# Parts that are no words by themselves, so that they have no other reading
_PREFIXES = _words("""
anti auto bi bio co counter de e eco ex hyper inter macro mega micro mid mini multi neo non post
pre pro re semi sub tele tri ultra un
""")
_SUFFIXES = {"fold", "wide"}
_PARTICLES = _words("""
up out off in on down back over away through
""")
# A phrase with one of these reads as a phrase: in active, now here, may be
_GRAMMAR = _PARTICLES | _words("""
a i an the no not now so as at be by do go he her here him his how if is it its me my of or our she
some any all every each other to too us we what when where who there them then for with can may
must will was are am and but less more most ever under after one
""")
_JOINED = _words("""
online offline onsite offsite onboard inbox inline upfront login logon logout signup wifi
nevertheless nonetheless
database software hardware download upload uptime downtime update upgrade outdoor indoor overnight
""")
# Apart, these mean something else, whatever the corpus and WordNet suggest.
_SOLID = _words("""
anyone everyone someone anybody everybody somebody nobody anyway everyday sometime sometimes
anymore maybe into onto within without upon whatever whenever wherever whoever however itself
another overall overtime indeed insight resign recover recreation recreate reform resent resort
repress relay release reserve remark resolve restrain retreat refuse repair research coop unionized
greenhouse blackbird blackboard bluebird highway breakfast
""")


class Compounds:
    def __init__(self, wordnet: Any, usage: WordUsage) -> None:
        self._wordnet, self._usage = wordnet, usage
        # WordNet's phrases, by their letters: their words, and a sense
        self._phrases: dict[str, list[tuple[list[str], Any]]] = collections.defaultdict(list)
        for sense in wordnet.all_synsets():
            for name in sense.lemma_names():
                if len(parts := re.split("[_-]", name.lower())) > 1:
                    self._phrases["".join(parts)].append((parts, sense))

    def is_solid(self, word: str, base: str, in_wordnet: bool) -> bool:
        """Whether it differs from any words run together. `base` is its dictionary form."""
        if {word, base} & _SOLID:
            return True
        if (
            not in_wordnet or {word, base} & _JOINED
        ):  # outside WordNet, mostly brands and new compounds
            return False
        return not any(map(self._is_written_apart, {word, base}))

    def _is_written_apart(self, word: str) -> bool:
        if any(word in map(str.lower, sense.lemma_names()) for _, sense in self._phrases[word]):
            return True
        return any(self._is_compound(word[:at], word[at:]) for at in range(1, len(word) - 1))

    def _is_compound(self, first: str, second: str) -> bool:
        usage, word = self._usage, first + second
        if first in _PREFIXES:
            return len(second) > 3 and self._commonest_part(second) != ""
        opposites = (other for sense in self._wordnet.lemmas(word) for other in sense.antonyms())
        if any(other.name() == second for other in opposites):  # apart, it no longer negates
            return False
        hyphens, spaces = usage.hyphenated[first, second], usage.spaced[first, second]
        if hyphens >= max(2, 0.01 * usage.counts[word]):
            return True
        if first in _GRAMMAR or len(first) < 3:
            return False
        is_phrase = any(parts == [first, second] for parts, _ in self._phrases[word])
        if second in _GRAMMAR:  # a verb and its particle: set up
            return second in _PARTICLES and is_phrase
        if len(second) < 3 or not self._commonest_part(second):
            return False
        part = self._commonest_part(first)
        if part and (second in _SUFFIXES or hyphens > 0):
            return True
        # An adjective and its noun are a phrase of their own: a green house
        is_seen = is_phrase or spaces >= max(2, 0.02 * usage.counts[word])
        return part in ("n", "v") and (is_seen or self._is_defined_by(word, {first, second}))

    def _commonest_part(self, word: str) -> str:
        """Its commonest part of speech, or "" if WordNet lacks the word."""
        counts: collections.Counter[str] = collections.Counter()
        for part in "nvar":
            for base in self._wordnet._morphy(word, part):
                counts[part] += len(self._wordnet._lemma_pos_offset_map[base][part])
        return max(counts, key=counts.__getitem__, default="")

    def _is_defined_by(self, word: str, parts: set[str]) -> bool:
        """A toothbrush is a brush, but a carpet is no pet."""
        senses = self._wordnet.synsets(word, "n")[:2]
        kinds = [kind for sense in senses for kind in (sense, *sense.hypernyms())]
        texts = [sense.definition() for sense in senses]
        texts += [name for kind in kinds for name in kind.lemma_names()]
        used = re.findall("[a-z]+", " ".join(texts).lower())
        return bool({one.rstrip("s") for one in used} & {part.rstrip("s") for part in parts})

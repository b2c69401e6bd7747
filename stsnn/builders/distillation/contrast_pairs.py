"""Rules that change corpus sentences, to teach the head what a contrast costs.

A rule either turns a sentence's meaning or rewords it without doing so. Its label is the rule's
own figure, so these pairs are model-labelled.
"""

import itertools
import random
from collections.abc import Callable, Mapping

from stsnn.builders.tables import closed_classes
from stsnn.builders.tables.cues import DIRECT
from stsnn.tables import cue_flags
from stsnn.tables.cues import Cues

Sentence = tuple[str, ...]  # folded words

_AUXILIARIES = frozenset(("is", "are", "was", "were", "has", "have", "will", "can", "would"))
_ARTICLES = ("a", "an", "the")
_GREETINGS = ("hi", "hello", "hey", "hi there", "please", "kindly", "hello please")
_THANKS = ("please", "thanks", "thank you")
# No word of a group means what another does.
_ALTERNATIVES = [
    group.split("/")
    for group in (
        "i/you/he/she/we/they me/him/us/them him/her my/your/his/her/our/their must/may/will "
        "should/can must/can all/some/most/few always/sometimes/often and/or is/was are/were "
        "will/did this/last/next if/because more/less"
    ).split()
]
_RELATIONS = frozenset(word for pair in closed_classes.OPPOSITES for word in pair)


class Rules:
    """Each public method is a rule, which gives None for a sentence that it does not fit."""

    def __init__(self, cues: Cues, lemmas: Mapping[str, str], seed: int) -> None:
        words = cues.antonyms.vocabulary.words()
        self.flags = dict(zip(words, cues.flags.tolist(), strict=True))
        self.antonyms = {
            word: direct
            for word, levels in cues.antonyms.by_word().items()
            if (direct := [other for other, level in levels.items() if level == DIRECT])
        }
        self.spelled = {str(value): word for word, value in closed_classes.CARDINALS.items()}
        self.spelled |= {word: digits for digits, word in self.spelled.items() if word != "one"}
        self.lemmas = lemmas
        self.third_persons = {
            lemma: word for word, lemma in lemmas.items() if word != lemma and word.endswith("s")
        }
        self.random = random.Random(seed)
        self.previous: Sentence = ()

    def negation(self, words: Sentence) -> Sentence | None:
        if negators := self._places(words, lambda word: word in ("not", "never")):
            return _replaced(words, negators[0])
        for at in self._places(words, _AUXILIARIES.__contains__)[:1]:
            return _replaced(words, at, words[at], self.random.choice(["not", "not", "never"]))
        return None

    def antonym(self, words: Sentence) -> Sentence | None:
        for at in self._places(words, self.antonyms.__contains__)[:1]:
            return _replaced(words, at, self.random.choice(self.antonyms[words[at]]))
        return None

    def number(self, words: Sentence) -> Sentence | None:
        for at in self._places(words, lambda word: word.isdecimal() or word in self.spelled)[:1]:
            if words[at].isdecimal():
                return _replaced(words, at, str(int(words[at]) + self.random.randint(1, 30)))
            others = [word for word in closed_classes.CARDINALS if word != words[at]]
            return _replaced(words, at, self.random.choice(others[1:12]))
        return None

    def roles(self, words: Sentence) -> Sentence | None:
        """Two nouns, each after an article, trade places around a content word."""
        nouns = [at for at in range(1, len(words)) if words[at - 1] in _ARTICLES]
        for first, second in itertools.pairwise(nouns):
            between = words[first + 1 : second - 1]
            has_pivot = any(not self._has(word, cue_flags.FUNCTION) for word in between)
            if has_pivot and len(between) < 4 and not {"and", "or"} & set(between):
                swapped = _replaced(_replaced(words, first, words[second]), second, words[first])
                return swapped if swapped != words else None
        return None

    def respelled_number(self, words: Sentence) -> Sentence | None:
        for at in self._places(words, self.spelled.__contains__)[:1]:
            return _replaced(words, at, self.spelled[words[at]])
        return None

    def negated_antonym(self, words: Sentence) -> Sentence | None:
        """From "is open" to "is not closed"."""
        for at in self._places(words, self.antonyms.__contains__):
            if at > 0 and words[at - 1] in _AUXILIARIES:
                return _replaced(words, at, "not", self.random.choice(self.antonyms[words[at]]))
        return None

    def converse(self, words: Sentence) -> Sentence | None:
        """From "A is taller than B" to "B is shorter than A"."""
        swapped = self.roles(words) or words
        moved = [at for at, word in enumerate(words) if word != swapped[at]]
        for at in range(moved[0] + 1, moved[1]) if moved else []:
            if words[at] in self.antonyms and (words[at + 1] == "than" or words[at] in _RELATIONS):
                return _replaced(swapped, at, self.antonyms[words[at]][0])
        return None

    def passive(self, words: Sentence) -> Sentence | None:
        for at in range(2, min(4, len(words) - 2)):
            is_verb = self._has(words[at], cue_flags.PARTICIPLE) and words[at].endswith("ed")
            is_active = not self._has(words[at - 1], cue_flags.FUNCTION)
            if is_verb and is_active and words[at + 1] in _ARTICLES and len(words) < at + 5:
                return (*words[at + 1 :], "was", words[at], "by", *words[:at])
        return None

    def aspect(self, words: Sentence) -> Sentence | None:
        """From "is walking" to "walks", and from "are walking" to "walk"."""
        for at in self._places(words[:-1], ("is", "are").__contains__):
            verb = words[at + 1]
            lemma = self.lemmas.get(verb, verb)
            is_verb = verb.endswith("ing") and verb not in (lemma, "being", "going")
            if at > 0 and is_verb and lemma in self.third_persons:
                simple = self.third_persons[lemma] if words[at] == "is" else lemma
                return (*words[:at], simple, *words[at + 2 :])
        return None

    def fronted(self, words: Sentence) -> Sentence | None:
        """A closing phrase moves to the front."""
        for at in range(max(3, len(words) - 4), len(words) - 1):
            if words[at] in ("in", "on", "at", "during"):
                return words[at:] + words[:at]
        return None

    def sign(self, words: Sentence) -> Sentence | None:
        """A letter or an operator is added, which the meaning would turn on."""
        added = self.random.choice([*"bcdfpqz+<>=/", "?"])
        at = len(words) if added == "?" else self.random.randint(1, len(words))
        return (*words[:at], added, *words[at:]) if added not in words else None

    def alternative(self, words: Sentence) -> Sentence | None:
        """Another pronoun, modal, quantifier, conjunction or tense."""
        groups = [group for group in _ALTERNATIVES if not set(group).isdisjoint(words)]
        for group in self.random.sample(groups, min(1, len(groups))):
            at = self._places(words, group.__contains__)[0]
            return _replaced(words, at, self.random.choice([w for w in group if w != words[at]]))
        return None

    def other_word(self, words: Sentence) -> Sentence | None:
        """A content word gives way to a word of the sentence before."""
        others, self.previous = [word for word in self.previous if word not in words], words
        places = self._places(words, lambda word: not self._has(word, cue_flags.FUNCTION))
        return (
            _replaced(words, places[0], self.random.choice(others)) if places and others else None
        )

    def swapped_neighbours(self, words: Sentence) -> Sentence | None:
        """From "chocolate milk" to "milk chocolate"."""
        for at in self._places(words[:-1], lambda word: word.isalpha()):
            first, second = words[at : at + 2]
            is_content = not self._has(first, cue_flags.FUNCTION) and not self._has(
                second, cue_flags.FUNCTION
            )
            if (
                at > 0
                and words[at - 1] in _ARTICLES
                and is_content
                and second.isalpha()
                and first != second
            ):
                return (*words[:at], second, first, *words[at + 2 :])
        return None

    def conjuncts(self, words: Sentence) -> Sentence | None:
        """From "cats and dogs" to "dogs and cats"."""
        for at in self._places(words[:-1], ("and", "or").__contains__):
            ends = at + 2 == len(words) or self._has(words[at + 2], cue_flags.FUNCTION)
            if at > 1 and ends and self._has(words[at - 2], cue_flags.FUNCTION):
                return (*words[: at - 1], words[at + 1], words[at], words[at - 1], *words[at + 2 :])
        return None

    def currency(self, words: Sentence) -> Sentence | None:
        """From "$5" to "5 dollars"."""
        for at in self._places(words[:-1], "$".__eq__):
            if words[at + 1].isdecimal():
                return (*words[:at], words[at + 1], "dollars", *words[at + 2 :])
        return None

    def courtesy(self, words: Sentence) -> Sentence | None:
        """A greeting goes before, or thanks after."""
        if self.random.random() < 0.6:
            return (*self.random.choice(_GREETINGS).split(), *words)
        return (*words, *self.random.choice(_THANKS).split())

    def article(self, words: Sentence) -> Sentence | None:
        """One before a content word is left out, or gives way to the other."""
        for at in self._places(words[:-1], _ARTICLES.__contains__)[:1]:
            if words[at + 1].isalpha() and not self._has(words[at + 1], cue_flags.FUNCTION):
                other = "a" if words[at] == "the" else "the"
                return _replaced(words, at, *self.random.choice([[], [other]]))
        return None

    def _places(self, words: Sentence, wanted: Callable[[str], bool]) -> list[int]:
        """In random order."""
        places = [at for at, word in enumerate(words) if wanted(word)]
        return self.random.sample(places, len(places))

    def _has(self, word: str, flag: int) -> bool:
        return bool(self.flags.get(word, 0) & flag)


def _replaced(words: Sentence, at: int, *new: str) -> Sentence:
    return words[:at] + new + words[at + 1 :]

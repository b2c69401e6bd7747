"""The text front end in plain Python: a regular expression over folded characters."""

import functools
import re

from stsnn.text import kinds
from stsnn.text.unicode import fold_character, kind_of

# The patterns see letters outside ASCII as "x", digits as "0", symbols as "$" and punctuation
# as "!", so that ASCII classes suffice.
_STAND_INS = {
    kinds.LETTER: "x",
    kinds.DIGIT: "0",
    kinds.SYMBOL: "$",
    kinds.PUNCTUATION: "!",
    kinds.SPACE: " ",
}
_DROPPED = r"(?<=\d),(?=\d{3}(?!\d))|(?<![a-z\d][a-z])(?<=[a-z])\.(?=[a-z](?![a-z\d]))"
_ENDING = r"'(?:s|d|m|re|ve|ll)(?![a-z\d])"
_KEPT = rf"{_ENDING}|(?<=\d)[.:](?=\d)|(?<![^ (])[-.](?=\d)|(?<=[a-z\d])'(?=[a-z])"
_NEGATION = r"n't(?![a-z\d])"
_PART = rf"(?:[a-z\d]|{_KEPT}|{_DROPPED})"
WORD = re.compile(rf"\$|{_PART}(?:(?!{_NEGATION}|{_ENDING}){_PART})*(?<!\.)")


def stand_in(character):
    kind = kind_of(character)
    return character if character.isascii() and kind != kinds.SYMBOL else _STAND_INS[kind]


def word_places(text):
    """The first and the last position of each word in the folded text."""
    shape = "".join(stand_in(part) for character in text for part in fold_character(character))
    matches = list(WORD.finditer(shape)) or re.finditer("[^ ]", shape)
    return [(match.start(), match.end() - 1) for match in matches]


def spelled_characters(folded):
    """What each folded character adds to its word's spelling."""
    characters = list(folded)
    shape = "".join(map(stand_in, characters))
    for match in re.finditer(_NEGATION, shape):
        characters[match.start() + 1] = "o"
    for match in re.finditer(_DROPPED, shape):
        characters[match.start()] = ""
    return characters


def located_words(text):
    """(word, start, end) for each word, where text[start:end] is its original form."""
    folded = [(part, at) for at, character in enumerate(text) for part in fold_character(character)]
    characters = spelled_characters(part for part, _ in folded)
    found = []
    for first, last in word_places(text):
        end = next((at for _, at in folded if at > folded[last][1]), len(text))
        found.append(("".join(characters[first : last + 1]), folded[first][1], end))
    return found


def words(text):
    return list(_words(text))


@functools.cache
def _words(text):
    return tuple(word for word, _, _ in located_words(text))

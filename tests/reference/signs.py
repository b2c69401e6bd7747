"""The front end of a tokenizer that reads signs, digit breaks and accents, in plain Python."""

import itertools
import re
import unicodedata
import zlib
from typing import NamedTuple

from stsnn.text import kinds
from stsnn.text.unicode import fold_character, kind_of
from tests.reference import text as plain
from tests.reference.tables import MASK, word_hash

# A mark that no word takes in is a word of its own, by the first of these that fits.
SIGNS = {
    "range": r"(?<=\d)-(?=\d)",
    "subtraction": r"(?<![a-z\d][a-z])(?<=[a-z])-(?=[a-z](?![a-z\d]))",
    "exponent or offset": r"(?:(?<=\de)|(?<=(?<![a-z])(?:utc|gmt|[ecmp][sd]t|cet)))-(?=\d)",
    "variable": r"(?<=(?<![a-z])[nxy])-(?=\d)|(?<=\d)-(?=[nxy](?![a-z\d]))",
    "letter less a digit": r"(?<=(?<![a-z\d])[a-z])-(?=\d(?![a-z\d]))",
    "minus": r"(?<=[a-z\d])-(?![a-z\d])",
    "loose hyphen": r"(?<![a-z\d])-",
    "path": r"\.(?=\.?/)",
    "opening period": r"(?<!\.)\.(?=[a-z\d])",
    "two periods": r"(?<=\d\.)\.(?=\d)",
    "not": r"!(?=[a-z\d=(])|(?<=\d)!",
    "feet": r"(?<=\d)'|'(?=\()",
    "inches": r'(?<=\d)"(?= {0,3}[^ ])',
    "any other": r"""[^-.!'", a-z\d$=\x00-\x1f]""",
}
_DIGIT_BREAK = re.compile(r"(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])(?!(?:st|nd|rd|th)(?![a-z\d]))")


class Word(NamedTuple):
    spelling: str
    start: int  # text[start:end] is its original form
    end: int
    accents: list  # each with the position of its letter in `spelling`
    rule: str  # that made it a word, if not the plain ones

    def mark(self):
        """Each accent's key at its letter's place, as `word_hash` weighs a character there."""
        return MASK & sum(
            ((zlib.crc32(accent.encode()) >> 8) | 1) * word_hash("\0" * (at % 64) + "\1")
            for at, accent in self.accents
        )


def accents_of(character):
    return [
        part.lower()
        for part in unicodedata.normalize("NFD", character)
        if part.lower() in "øłđħ"
        or (
            unicodedata.category(part).startswith("M")
            and not fold_character(part)
            and "VARIATION SELECTOR" not in unicodedata.name(part, "")
        )
    ]


def _pieces(characters):
    """The start, the end and the rule of each word in the folded text."""
    shape = "".join(map(plain.stand_in, characters))
    # Unlike the plain rules, these tell "=" from other symbols, and "!" from other marks.
    others = {kinds.PUNCTUATION: "?", kinds.LETTER: "q"}  # nor is every foreign letter an x
    finer = "".join(
        "=" if own == "=" else others.get(kind_of(own), seen) if own > "\x7f" else seen
        for own, seen in zip(characters, shape, strict=True)
    )
    pieces, breaks = [], [match.start() for match in _DIGIT_BREAK.finditer(shape)]
    for start, end in (match.span() for match in plain.WORD.finditer(shape)):
        cuts = [at for at in breaks if start < at < end]
        rule = "digit break" if cuts else ""
        pieces += [(*span, rule) for span in itertools.pairwise([start, *cuts, end])]
    taken = {at for start, end, _ in pieces for at in range(start, end)}
    taken |= {at for at, part in enumerate(plain.spelled_characters(characters)) if not part}
    for rule, pattern in SIGNS.items():
        found = {match.start() for match in re.finditer(pattern, finer, re.DOTALL)} - taken
        pieces += [(at, at + 1, rule) for at in found]
        taken |= found
    return sorted(pieces) or [(*match.span(), "wordless") for match in re.finditer("[^ ]", shape)]


def located_words(text):
    characters, origins, accents = [], [], []
    for at, character in enumerate(text):
        for part in fold_character(character):
            characters.append(part)
            origins.append(at)
        accents += [(len(characters) - 1, accent) for accent in accents_of(character)]
    spelled = plain.spelled_characters(characters)
    return [
        Word(
            "\u2212" if rule == "minus" else "".join(spelled[start:end]),
            origins[start],
            next((at for at in origins if at > origins[end - 1]), len(text)),
            [
                (len("".join(spelled[start:at])), accent)
                for at, accent in accents
                if start <= at < end and spelled[at]
            ],
            rule,
        )
        for start, end, rule in _pieces(characters)
    ]

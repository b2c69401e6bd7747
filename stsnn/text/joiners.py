"""The punctuation that belongs to a word: `3.5`, `1,500`, `-4`, `10:30`, `U.S.`, `o'clock`.

Checkpoints select these rules by name, so a rule never changes: add one under a new name.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.text import kinds, selection
from stsnn.text.ragged import take

JOINER_RULES = (
    "decimal_point",
    "minus",
    "clock",
    "thousands",
    "initials",
    "apostrophe",
    "negation",
)


class Joiners(NamedTuple):
    """(marks,) each."""

    places: Tensor  # in the folded text
    is_kept: Tensor  # a character of its word
    is_dropped: Tensor  # inside a word whose spelling leaves it out
    is_clitic: Tensor  # it starts a word of its own
    is_negation: Tensor  # the apostrophe of n't, which is a word of its own


class Rare(NamedTuple):
    """The characters that are neither letters nor spaces. Only they need a closer look."""

    places: Tensor
    codes: Tensor
    following: Tensor  # the next code, even if it is of another text; at the very end, its own


def find_rare(codes: Tensor) -> Rare:
    is_rare = (codes >> 21).to(torch.uint8).sub_(kinds.PUNCTUATION >> 21)  # wraps below 0
    is_rare.lt_((kinds.LETTER - kinds.PUNCTUATION) >> 21)
    places = is_rare.nonzero().squeeze(1)
    following = take(codes, (places + 1).clamp_(max=codes.size(0) - 1))
    return Rare(places, take(codes, places), following)


def find_joiners(
    codes: Tensor, offsets: Tensor, rare: Rare, rules: list[str], endings: list[str]
) -> Joiners:
    # Only a mark before a digit or a letter can join, and few are.
    is_mark = (rare.codes >= kinds.APOSTROPHE) & (rare.codes <= kinds.COLON)
    places = take(rare.places, selection.narrow(is_mark & (rare.following >= kinds.DIGIT)))

    # (7, marks): two characters before each mark, the mark, and four after it
    window = window_at(codes, offsets, places, -2, 5)
    before, mark, after = window[1], window[2], window[3:]
    wordy = window >= kinds.DIGIT
    letter = window >= kinds.LETTER
    digit = wordy & ~letter

    in_number = digit[1] & digit[3]
    opens_number = digit[3] & ((before < kinds.PUNCTUATION) | (before == kinds.OPEN_BRACKET))
    decimal_point = (mark == kinds.PERIOD) & (in_number | opens_number)
    minus = (mark == kinds.HYPHEN) & opens_number
    clock = (mark == kinds.COLON) & in_number
    thousands = (mark == kinds.COMMA) & in_number & digit[4] & digit[5] & ~digit[6]
    initials = (mark == kinds.PERIOD) & ~wordy[0] & letter[1] & letter[3] & ~wordy[4]

    apostrophe = (mark == kinds.APOSTROPHE) & letter[3]
    negation = apostrophe & (before == (kinds.LETTER | ord("n"))) & spells(after, "t")
    if "negation" not in rules:
        negation = torch.zeros_like(negation)
    clitic = torch.zeros_like(apostrophe)
    for ending in endings:
        clitic = clitic | (apostrophe & spells(after, ending))
    kept = {
        "decimal_point": decimal_point,
        "minus": minus,
        "clock": clock,
        "apostrophe": apostrophe & wordy[1],
    }
    return Joiners(
        places=places,
        is_kept=clitic | negation | _by_rules(kept, rules, places),
        is_dropped=_by_rules({"thousands": thousands, "initials": initials}, rules, places),
        is_clitic=clitic,
        is_negation=negation,
    )


def window_at(codes: Tensor, offsets: Tensor, places: Tensor, start: int, stop: int) -> Tensor:
    """(stop - start, places): the lower-case codes around each place; spaces beyond its text."""
    around = places + torch.arange(start, stop, device=codes.device).unsqueeze(1)
    text = torch.searchsorted(offsets, places, right=True)
    outside = (around < take(offsets, text - 1)) | (around >= take(offsets, text))
    window = take(codes, around.clamp_(0, codes.size(0) - 1)).masked_fill_(outside, kinds.SPACE)
    return torch.where(window >= kinds.CAPITAL, window - (kinds.CAPITAL - kinds.LETTER), window)


def _by_rules(found: dict[str, Tensor], rules: list[str], places: Tensor) -> Tensor:
    """(marks,): one of `rules` has found the mark."""
    chosen = torch.zeros_like(places, dtype=torch.bool)
    for name, marks in found.items():
        if name in rules:
            chosen = chosen | marks
    return chosen


def spells(window: Tensor, ending: str) -> Tensor:
    """Whether each column of (characters, marks) is `ending` and then the end of the word."""
    matches = window[len(ending)] < kinds.DIGIT
    for index in range(len(ending)):
        matches = matches & (window[index] == (kinds.LETTER | ord(ending[index])))
    return matches

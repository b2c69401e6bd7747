"""What each Unicode character folds to. Runs when a model is built; checkpoints store the table."""

import sys
import unicodedata
import zlib

import torch
from torch import Tensor

from stsnn.text import kinds
from stsnn.text.scripts import UNSPACED_SCRIPTS

# Foldings that Unicode's decompositions do not give.
_PLAIN_FORMS = str.maketrans(
    dict.fromkeys("`\u00b4\u02bc\u2018\u2019\u201a\u201b\u2032", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("«»“”„‟", '"')
    | {"æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h"}
    | {"\u0131": "i"}
    | {"\0": "\1"}  # code point 0 marks padding
)
_NEGATING_STROKE = "\u0338"  # not an accent: dropping it would turn ≠ into =
_STROKED = "øłđħ"  # a stroke is an accent that Unicode does not decompose
_INVISIBLE_NAMES = ("VARIATION SELECTOR", "COMBINING")


def fold_character(character: str) -> str:
    """The character in lower case without accents, never longer than its UTF-8 form.

    >>> [fold_character(character) for character in "ÉßŁﬁ“"]
    ['e', 'ss', 'l', 'fi', '"']
    """
    return "".join(map(_fold_decomposed, unicodedata.normalize("NFD", character)))


def kind_of(character: str) -> int:
    """The kind of a folded character."""
    category = unicodedata.category(character)
    if character.isspace():
        return kinds.SPACE
    if category == "Nd":
        return kinds.DIGIT
    if character in "%&#" or category[0] in "SN" or category in ("Cn", "Co"):
        return kinds.SYMBOL
    if category[0] in "PC" or character == _NEGATING_STROKE:
        return kinds.PUNCTUATION
    return kinds.SYMBOL if unicodedata.name(character, "").startswith("CJK") else kinds.LETTER


def is_capital(character: str) -> bool:
    """The same for a composed character as for its base letter."""
    return unicodedata.normalize("NFD", character)[0].isupper()


def mark_key(character: str) -> int:
    """The sum of a key for each accent that folding drops, so composing them changes nothing."""
    return sum(
        (zlib.crc32(part.lower().encode()) >> 8) | 1
        for part in unicodedata.normalize("NFD", character)
        if part.lower() in _STROKED or _is_accent(part)
    )


def build_fold_table(last: int = sys.maxunicode, with_marks: bool = False) -> dict[str, Tensor]:
    """The tensors of a `Folding`, covering code points up to `last`."""
    starts: list[int] = []
    rows: list[list[int]] = []
    for code_point in range(last + 1):
        row = [*_table_row(chr(code_point)), mark_key(chr(code_point)) if with_marks else 0]
        if not rows or row != rows[-1]:
            starts.append(code_point)
            rows.append(row)
    table = torch.tensor(rows, dtype=torch.int32)
    return {
        "range_starts": torch.tensor(starts, dtype=torch.int32),
        "range_codes": table[:, :4].contiguous(),
        "range_marks": table[: len(rows) * with_marks, 4].contiguous(),
    }


def by_character(starts: Tensor, codes: Tensor, marks: Tensor) -> dict[str, Tensor]:
    """A copy of a fold table, in which each letter of a script without spaces is a word."""
    edges = starts.new_tensor([edge for low, high in UNSPACED_SCRIPTS for edge in (low, high + 1)])
    new_starts = torch.cat([starts, edges]).unique()
    rows = torch.searchsorted(starts, new_starts, right=True) - 1
    is_inside = torch.searchsorted(edges, new_starts, right=True) % 2 == 1
    is_letter = is_inside.unsqueeze(1) & (codes[rows] >= kinds.LETTER)
    alone = (codes[rows] & kinds.CODE_POINT) | kinds.SYMBOL
    return {
        "range_starts": new_starts,
        "range_codes": torch.where(is_letter, alone, codes[rows]),
        "range_marks": marks[rows],
    }


def _table_row(character: str) -> list[int]:
    if unicodedata.category(character) in ("Cn", "Co", "Cs"):
        return [kinds.SYMBOL, 0, 0, 0]
    if character.isspace():
        return [kinds.SPACE | ord(" ")] * 4
    folded = fold_character(character)
    if folded == character:
        return [kind_of(character), 0, 0, 0]
    codes = [kind_of(part) | ord(part) for part in folded]
    if is_capital(character):
        raised = kinds.CAPITAL - kinds.LETTER
        codes = [code + raised if code >= kinds.LETTER else code for code in codes]
    return codes + [kinds.SILENT] * (4 - len(codes))


def _fold_decomposed(character: str) -> str:
    if character.isspace():
        return " "
    if _is_silent(character):
        return ""
    # Symbols keep their form: "10²" is not "102", nor "Acme™" "acmetm".
    is_wide = unicodedata.decomposition(character).startswith("<wide>")
    expands = is_wide or unicodedata.category(character).startswith(("L", "P", "Nd", "Nl"))
    for form in ("NFKD" if expands else "NFD", "NFD"):
        lowered = unicodedata.normalize("NFD", unicodedata.normalize(form, character).casefold())
        folded = "".join(part for part in lowered if not _is_silent(part)).translate(_PLAIN_FORMS)
        if " " not in folded and len(folded) <= len(character.encode()):
            return folded
    return character


def _is_accent(character: str) -> bool:
    is_mark = unicodedata.category(character)[0] == "M" and _is_silent(character)
    return is_mark and "VARIATION SELECTOR" not in unicodedata.name(character, "")


def _is_silent(character: str) -> bool:
    category = unicodedata.category(character)
    if category[0] != "M" or character == _NEGATING_STROKE:
        return category == "Cf"
    name = unicodedata.name(character, "")
    return unicodedata.combining(character) != 0 or name.startswith(_INVISIBLE_NAMES)

"""Which columns hold the texts and the labels. Where that is not clear, the user is asked."""

import re
from collections.abc import Sequence

from stsnn.files.gold import is_semeval_input
from stsnn.files.source import InputFile

_TEXT_NAMES = [
    *(
        (stem + first, stem + second)
        for stem in ("sentence", "sent", "text", "question", "s", "q")
        for first, second in ("12", "ab")
    ),
    ("a", "b"),
    ("left", "right"),
    ("premise", "hypothesis"),
]
_SINGLE_TEXT_NAMES = {"text", "texts", "sentence", "sentences", "question", "questions"}
_LABEL_NAMES = {
    "gold",
    "goldscore",
    "label",
    "rating",
    "relatednessscore",
    "score",
    "similarity",
    "similarityscore",
}
# STS Benchmark files have no header: genre, source, year, id, score, text, text.
_STSB_LABEL, _STSB_TEXTS = 4, (5, 6)


def plain(name: str) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def usual_text_columns(names: Sequence[str]) -> list[tuple[int, int]]:
    """Every pair of columns with names such as `sentence1` and `sentence2`."""
    plain_names = list(map(plain, names))
    return [
        (left, right)
        for first, second in _TEXT_NAMES
        for left, left_name in enumerate(plain_names)
        if left_name == first
        for right, right_name in enumerate(plain_names)
        if right_name == second
    ]


def usual_text_column(names: Sequence[str]) -> list[int]:
    """Every column with a name such as `text`."""
    return [column for column, name in enumerate(names) if plain(name) in _SINGLE_TEXT_NAMES]


def text_column(source: InputFile) -> int:
    """For a file with one text in a row."""
    if source.options.columns:
        return _requested_text(source, source.options.columns[0])
    for found in (usual_text_column(source.schema.names), source.text_like):
        if len(found) == 1:
            return found[0]
    raise source.error(f"choose the text column with --column; {_listing(source)}")


def text_columns(source: InputFile) -> tuple[int, int]:
    if source.options.columns:
        left, right = (_requested_text(source, choice) for choice in source.options.columns)
        if left == right:
            raise source.error("--columns names the same column twice")
        return left, right
    usual = usual_text_columns(source.schema.names)
    if len(usual) == 1:
        return usual[0]
    if _is_stsb(source):
        return _STSB_TEXTS
    if len(source.text_like) == 2 or (is_semeval_input(source.name) and source.text_like[1:]):
        return source.text_like[0], source.text_like[1]
    if len(source.schema) == 1:
        raise source.error("found one column; two are needed (a .tsv file is split at tabs only)")
    raise source.error(f"choose the two text columns with --columns A B; {_listing(source)}")


def label_column(source: InputFile) -> int:
    if source.options.label is not None:
        return named_column(source, source.options.label)
    if _is_stsb(source):
        return _STSB_LABEL
    found = source.number_like
    if source.has_header:
        found = [n for n, name in enumerate(source.schema.names) if plain(name) in _LABEL_NAMES]
    if len(found) != 1:
        advice = "name a file of gold scores with --gold, or choose their column with --label"
        raise source.error(f"{advice}; {_listing(source)}")
    return found[0]


def _is_stsb(source: InputFile) -> bool:
    has_numbers = {3, _STSB_LABEL} <= set(source.number_like)
    return not source.has_header and has_numbers and {0, 1, *_STSB_TEXTS} <= set(source.text_like)


def _requested_text(source: InputFile, choice: str) -> int:
    column = named_column(source, choice)
    if column in source.number_like and plain(choice) != plain(source.schema.names[column]):
        raise source.error(f"column {choice} holds numbers, not text; positions count from 1")
    return column


def named_column(source: InputFile, choice: str) -> int:
    """The column with this name, or at this position from 1."""
    names = source.schema.names
    found = [n for n, name in enumerate(names) if name == choice]
    found = found or [n for n, name in enumerate(names) if plain(name) == plain(choice)]
    if len(found) == 1:
        return found[0]
    if not found and choice.isdecimal() and 1 <= int(choice) <= len(names):
        return int(choice) - 1
    problem = "more than one column is named" if found else "no column"
    raise source.error(f"{problem} {choice!r}; {_listing(source)}")


def _listing(source: InputFile) -> str:
    if not source.has_header:
        return f"there is no header, and the columns are numbered 1 to {len(source.schema)}"
    return "the columns are " + ", ".join(map(repr, source.schema.names))

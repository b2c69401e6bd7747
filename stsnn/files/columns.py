"""Which columns hold the texts and the labels. Where that is not clear, the user is asked."""

import re
from collections.abc import Sequence
from pathlib import Path

from stsnn.files.source import InputFile, ReadOptions

_STEMS = ("sentence", "sent", "text", "question", "word", "s", "q")
_TEXT_NAMES = {(stem + first, stem + second) for stem in _STEMS for first, second in ("12", "ab")}
_TEXT_NAMES |= {("a", "b"), ("left", "right"), ("premise", "hypothesis")}
_SINGLE_TEXT_NAMES = {"text", "texts", "sentence", "sentences", "question", "questions"}
RECORD_NAMES = {"id", "name", "firstname", "lastname", "fullname", "title", "description", "brand"}
RECORD_NAMES |= {"company", "companyname", "customer", "supplier", "vendor", "product", "email"}
RECORD_NAMES |= {"address", "street", "city", "country", "postcode", "zip", "phone"}
LABEL_NAMES = {"gold", "label", "rating", "score", "similarity"}
LABEL_NAMES |= {"goldscore", "relatednessscore", "similarityscore"}
# STS Benchmark files have no header: genre, source, year, id, score, text, text.
_STSB_LABEL, _STSB_TEXTS = 4, (5, 6)


def plain(name: str) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def is_semeval_input(name: str) -> bool:
    return bool(re.match(r"(?i)STS.*\.input\.", Path(name).name))


def has_usual_names(names: Sequence[str], options: ReadOptions) -> bool:
    return bool(_usual_columns(names, options))


def _usual_columns(names: Sequence[str], options: ReadOptions) -> list[tuple[int, ...]]:
    """Every column with a name such as `text`, or pair with names such as `text1` and `text2`.

    The names of the other file's text columns come before those.
    """
    found = list(enumerate(map(plain, names)))
    same = [[at for at, name in found if name == plain(wanted)] for wanted in options.same_as]
    if same and all(len(columns) == 1 for columns in same):
        return [tuple(column for (column,) in same)]
    if options.texts_in_a_row == 1:
        return [(at,) for at, name in found if name in _SINGLE_TEXT_NAMES]
    firsts = [(at, second) for at, name in found for first, second in _TEXT_NAMES if name == first]
    return [(left, right) for left, second in firsts for right, name in found if name == second]


def text_columns(source: InputFile, *apart_from: int) -> tuple[int, ...]:
    """One column or two, as the options' `texts_in_a_row` says; or as many as were named.

    The columns `apart_from` have another use, and are never guessed.
    """
    texts, choices = source.options.texts_in_a_row, source.options.columns
    usual = _usual_columns(source.schema.names, source.options)
    usual = [columns for columns in usual if set(columns).isdisjoint(apart_from)]
    text_like = [at for at in source.text_like if at not in apart_from]
    if choices:
        found = tuple(_requested_text(source, choice) for choice in choices)
    elif len(usual) == 1:
        found = usual[0]
    elif texts == 2 and _is_stsb(source):
        found = _STSB_TEXTS
    elif len(text_like) == texts or (is_semeval_input(source.name) and text_like[1:]):
        found = tuple(text_like[:texts])
    elif len(source.schema) < texts:
        raise source.error("found one column, but two are needed; name the --delimiter")
    else:
        found = ()
    is_guess = not choices and found not in usual
    is_id = is_guess and "id" in (plain(source.schema.names[at]) for at in found)
    if not found or is_id or len(found) < len(source.options.same_as):
        raise source.error(f"{_how_to_choose(source.options)}; {_listing(source)}")
    if len(set(found)) < len(found):
        raise source.error(f"--column{'s' * (texts - 1)} names the same column twice")
    for column in set(found) & set(source.nested):
        raise source.error(f"{source.schema.names[column]!r} holds an object or a list, not text")
    return found


def _how_to_choose(options: ReadOptions) -> str:
    if options.role == "against":
        names = " and ".join(map(repr, options.same_as or ["text"]))
        return f"name the text column{'s' * (len(options.same_as) > 1)} {names} in its header"
    if options.role == "match":
        return "choose each file's text column with --columns A B"
    wanted = "column with --column" if options.texts_in_a_row == 1 else "columns with --columns A B"
    return f"choose the text {wanted}"


def label_column(source: InputFile) -> int:
    if source.options.label is not None:
        return named_column(source, source.options.label)
    if _is_stsb(source):
        return _STSB_LABEL
    found = source.number_like
    if source.has_header:
        found = [n for n, name in enumerate(source.schema.names) if plain(name) in LABEL_NAMES]
    if len(found) != 1 or _may_not_be_gold(source, found[0]):
        advice = "name a file of gold scores with --gold, or choose their column with --label"
        raise source.error(f"{advice}; {_listing(source)}")
    return found[0]


def _may_not_be_gold(source: InputFile, column: int) -> bool:
    """Whether a column could be the scores that stsnn added, or row numbers or ids."""
    field = source.schema.field(column)
    cells = [str(cell) for cell in next(source.blocks([column])).columns[0].drop_null().tolist()]
    are_ours = 2 * sum(bool(re.fullmatch(r"[0-5]\.\d{6}", cell)) for cell in cells) > len(cells)
    if source.has_header:
        others = set(source.number_like) - {0, column}  # the first is usually an id
        return field.name == "similarity" and bool(are_ours or field.type == "float" or others)
    ids = [int(cell) for cell in cells if cell.isdecimal()]
    _, top = source.options.label_range or (0, 5)
    return are_ours or (1 < len(set(ids)) == len(cells) and (ids == sorted(ids) or max(ids) > top))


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

"""The review file: pairs of rows that a person marks in a spreadsheet. See docs/matching.md.

Only `correct` and `pair_id` decide anything. A spreadsheet may respell every other cell.
"""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from stsnn.errors import InputError
from stsnn.files import writing
from stsnn.files.cells import without_formulas
from stsnn.files.columns import named_column, plain
from stsnn.files.reading import STANDARD_INPUT, open_source, with_advice
from stsnn.files.row_keys import KEY_DIGITS
from stsnn.files.source import ReadOptions, format_of
from stsnn.files.tables import HeldFile, Table

LEFT_ROW, RIGHT_ROW = "left_row", "right_row"
CORRECT, PROBABILITY, PAIR_ID = "correct", "probability", "pair_id"
OWN_COLUMNS = LEFT_ROW, CORRECT, PROBABILITY, RIGHT_ROW, PAIR_ID

_TYPES = {LEFT_ROW: pa.int64(), RIGHT_ROW: pa.int64(), PROBABILITY: pa.float64()}
_ANSWERS = {
    **dict.fromkeys(["yes", "y", "true", "1", "1.0", "x"], True),
    **dict.fromkeys(["no", "n", "false", "0", "0.0"], False),
}
_SIDE = rf"(\d{{1,12}})-([0-9a-f]{{{KEY_DIGITS}}})"
_PAIR_ID = re.compile(f"l{_SIDE}-r{_SIDE}")
# What spreadsheets save. Answers and ids are ASCII, so a wrong guess cannot change one.
_ENCODINGS = "utf-8", "utf-16", "cp1252", "latin-1"
_ADVICE = "; save the review file as xlsx, or as CSV in UTF-8, with its header"


class Pair(NamedTuple):
    left_place: int  # when the review file was written
    left_key: str
    right_place: int
    right_key: str

    def __str__(self) -> str:
        """It starts with a letter, so that no spreadsheet reads a number in it."""
        return f"l{self.left_place}-{self.left_key}-r{self.right_place}-{self.right_key}"


class Line(NamedTuple):
    place: int
    pair: Pair | None  # None for a line that the person added
    answer: bool | None
    cells: dict[str, str]  # those that are not empty, apart from `OWN_COLUMNS`


@dataclasses.dataclass(frozen=True)
class Review:
    name: str = ""
    lines: Sequence[Line] = ()
    place_word: str = "line"
    delimiter: str = ","

    def where(self, *lines: Line) -> str:
        places = [str(line.place) for line in lines[:5]] + ["others"] * (len(lines) > 5)
        listed = " and ".join(filter(None, [", ".join(places[:-1]), places[-1]]))
        return f"{self.name}, {self.place_word}{'s' * (len(lines) > 1)} {listed}"

    def answered(self) -> list[Line]:
        return [line for line in self.lines if line.answer is not None]


def read_review(path: Path) -> Review:
    if path == STANDARD_INPUT:
        raise InputError("--reviewed takes a file, not standard input")
    options = ReadOptions(header=True, texts_in_a_row=1, quoting="csv", same_as=(CORRECT, PAIR_ID))
    encodings = list(_ENCODINGS)
    while True:
        try:
            with open_source(path, dataclasses.replace(options, encoding=encodings.pop(0))) as file:
                table = Table(file)
            return Review(file.name, _lines(table), file.place_word, file.delimiter)
        except InputError as error:
            if not (encodings and isinstance(error.__cause__, UnicodeError)):
                raise with_advice(error, _ADVICE) from error


def write_review(
    path: Path, shown: Sequence[str], lines: Sequence[dict[str, Any]], delimiter: str
) -> None:
    """`shown` names the columns of the two inputs. Any further ones, such as notes, follow them."""
    further = (name for line in lines for name in line if name not in OWN_COLUMNS)
    names = list(dict.fromkeys([*OWN_COLUMNS[:3], *shown, *further, *OWN_COLUMNS[3:]]))
    columns = [
        pa.array([line.get(name) for line in lines], _TYPES.get(name, pa.large_string()))
        for name in names
    ]
    if format_of(path) in (".csv", ".tsv", ".txt"):
        names = without_formulas(pa.array(names, pa.large_string())).to_pylist()
        columns = [without_formulas(x) if x.type == pa.large_string() else x for x in columns]
    held = HeldFile(path, dict(zip(names, columns, strict=True)))
    held.has_mark, held.delimiter = True, delimiter
    writing.write_rows(held, [], ((block, []) for block in held.blocks(range(len(names)))), path)


def _lines(table: Table) -> list[Line]:
    source, names = table.source, table.source.schema.names
    if not names:
        return []
    known = list(map(plain, names))
    for name in (CORRECT, PAIR_ID):
        if plain(name) not in known:
            raise source.error(f"it has no {name!r} column, which a review file must keep")
    own = {name: named_column(source, name) for name in OWN_COLUMNS if plain(name) in known}
    others = [at for at in range(len(names)) if at not in own.values()]
    # A header that is like a formula was written with an apostrophe before it.
    labels = [re.sub(r"^'(?=\s*[=+@-])", "", names[at]) or f"column{at + 1}" for at in others]
    labels = [field.name for field in free_fields(labels)]
    rows = zip(*(table.texts(at).to_pylist() for at in range(len(names))), strict=True)
    lines = []
    for place, row in zip(table.rows.places, rows, strict=True):
        cells = {name: row[at].strip() for name, at in own.items()}
        if plain(cells[PAIR_ID]) == plain(PAIR_ID):  # where two files were pasted together
            continue
        try:
            answer = _answer(cells[CORRECT])
            pair = _pair(cells, answer is not None)
        except ValueError as error:
            raise source.error(str(error), place) from None
        filled = {name: row[at] for name, at in zip(labels, others, strict=True) if row[at]}
        lines.append(Line(place, pair, answer, filled))
    return lines


def free_fields(names: Sequence[str]) -> list[pa.Field]:
    """With a number after each name that repeats, or that the review file needs for itself."""
    own = HeldFile(Path(), dict.fromkeys(OWN_COLUMNS, pa.nulls(0)))
    return writing.with_free_names(own, [pa.field(name, pa.null()) for name in names])[0]


def _answer(cell: str) -> bool | None:
    if cell and cell.lower() not in _ANSWERS:
        raise ValueError(
            f"column {CORRECT!r} has {cell[:60]!r}; write yes or no, or leave it empty"
        )
    return _ANSWERS.get(cell.lower())


def _pair(cells: dict[str, str], is_answered: bool) -> Pair | None:
    if not (found := _PAIR_ID.fullmatch(cells[PAIR_ID].lower())):
        if is_answered:
            reason = "was changed" if cells[PAIR_ID] else "is empty"
            raise ValueError(f"column {PAIR_ID!r} {reason}, so the answer is for no known pair")
        return None
    pair = Pair(int(found[1]), found[2], int(found[3]), found[4])
    for name, place in ((LEFT_ROW, pair.left_place), (RIGHT_ROW, pair.right_place)):
        digits = re.sub(r"[.,]0{1,2}$|\D", "", cells.get(name, ""))
        if is_answered and digits and digits != str(place):
            reason = f"column {name!r} has {cells[name][:60]}, but {PAIR_ID!r} is for row {place}"
            raise ValueError(f"{reason}; a line's pair cannot be changed, so sort whole lines only")
    return pair

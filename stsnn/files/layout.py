"""Reading a delimited file's layout from its first rows: the delimiter and the header."""

import collections
import re
from collections.abc import Sequence

from stsnn.files.columns import plain, usual_text_column, usual_text_columns
from stsnn.files.csv_rows import CsvRows
from stsnn.files.source import ReadOptions, parse_number

Row = list[str]

_NAME = re.compile(r"[\w.-]*")
_NAME_WITH_SPACES = re.compile(
    r"(\w+ ){0,2}(text|sentence|question|answer|title|description|name|column)( \w+)?", re.I
)


def find_delimiter(lines: Sequence[str]) -> str:
    """Tabs where most lines have one, as in STS-B's `.csv`; else what splits rows most evenly."""
    lines = [line for line in lines if line.strip("\r\n")]
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "\t"

    def evenness(delimiter: str) -> tuple[bool, int, int]:
        rows = list(CsvRows(lines, delimiter))
        width = usual_width(rows)
        even_rows = sum(len(row) == width for row in rows) if width > 1 else 0
        return any(map(usual_text_columns, rows[:10])), even_rows, width

    return max(",;\t", key=evenness)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in the rows that have several; the least, on a tie."""
    counts = collections.Counter(len(row) for row in rows if len(row) > 1)
    return min(counts, key=lambda width: (-counts[width], width), default=min(len(rows), 1))


def number_columns(rows: Sequence[Row], width: int, texts: int) -> list[int]:
    """The columns whose filled cells are mostly numbers, unless all must hold the `texts`."""
    if width <= texts:
        return []
    filled = [filled_cells(rows, column) for column in range(width)]
    return [
        column
        for column, cells in enumerate(filled)
        if 2 * sum(parse_number(cell) is not None for cell in cells) > len(cells)
    ]


def filled_cells(rows: Sequence[Row], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and row[column].strip()]


def find_header(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """The position of the header, which may stand under a title; None if no row shows as one."""
    if options.header is False or not rows:
        return None
    choices = [*(options.columns or ()), options.label or "1"]
    wanted = {plain(choice) for choice in choices if not choice.isdecimal()}
    texts = options.texts_in_a_row
    is_table = texts == 2 or 2 * sum(sum(map(bool, row)) > 1 for row in rows) > len(rows)
    for position, row in enumerate(rows[:10]):
        is_title = sum(bool(cell.strip()) for cell in row) <= is_table
        if not is_title:
            is_named = has_usual_names(row, options) or bool(wanted & set(map(plain, row)))
            below = rows[position + 1] if position + 1 < len(rows) else []
            if not is_named and "" in row and has_usual_names(below, options):
                return position + 1  # under a row that names groups of columns
            if is_named or labels_numbers(rows[position:], texts) or options.header:
                return position
            break
    return 0 if wanted else None


def has_usual_names(row: Row, options: ReadOptions) -> bool:
    return bool((usual_text_columns if options.texts_in_a_row == 2 else usual_text_column)(row))


def labels_numbers(rows: Sequence[Row], texts: int) -> bool:
    """Whether the first row is only short labels, one of them above a column of numbers."""
    return (
        bool(rows)
        and _heads_numbers(rows[0], rows[1:], texts)
        and not any(map(_is_sentence, rows[0]))
    )


def may_be_header(rows: Sequence[Row], texts: int) -> bool:
    """Whether a first row that `find_header` passed over could still be column names."""
    if rows and _heads_numbers(rows[0], rows[1:], texts):
        return True
    if len(rows) < 2 or not _looks_like_names(rows[0], texts):
        return False
    numbers = number_columns(rows, usual_width(rows), texts)
    below = [cell for row in rows[1:] for n, cell in enumerate(row) if n not in numbers]
    is_labelled = bool(numbers) and all(filled_cells(rows[:1], column) for column in numbers)
    return not is_labelled and 2 * sum(" " in cell.strip() for cell in below) > len(below)


def _heads_numbers(row: Row, below: Sequence[Row], texts: int) -> bool:
    """Whether `row` has no number, but a word above a column of numbers."""
    if any(parse_number(cell) is not None for cell in row):
        return False
    heads = [row[column].strip() for column in number_columns(below, len(row), texts)]
    return any(head and plain(head) not in ("na", "nan", "null") for head in heads)


def _is_sentence(cell: str) -> bool:
    return len(cell.split()) > 3 or cell.strip().endswith((".", "?", "!"))


def _looks_like_names(row: Row, texts: int) -> bool:
    cells = [cell.strip().strip('"') for cell in row]
    names = [cell for cell in cells if cell]
    are_names = all(_NAME.fullmatch(cell) or _NAME_WITH_SPACES.fullmatch(cell) for cell in cells)
    return are_names and len(set(names)) == len(names) >= texts

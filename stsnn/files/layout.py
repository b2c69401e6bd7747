"""Reading a table's layout from its first rows: its header, and its columns of numbers."""

import re
import statistics
from collections.abc import Sequence

from stsnn.files.columns import LABEL_NAMES, RECORD_NAMES, has_usual_names, plain
from stsnn.files.source import NO_VALUE, ReadOptions, is_number

Row = list[str]

_END = re.compile(r"""[.!?。]["')\s]*$""")
_OPENING = re.compile(r"(?i)\W*(an?|i|we|you|he|she|it|they)\s")
# Four words, or fewer that are put as a sentence and not as a name.
_SENTENCE = re.compile(rf"{_OPENING.pattern}|\s*(\S+\s+){{3}}\S|(.*\s.*[.!?]|.*。)\W*$", re.S)


def number_columns(rows: Sequence[Row], width: int, texts: int) -> list[int]:
    """The columns whose filled cells are mostly numbers, unless all must hold the `texts`."""
    filled = [filled_cells(rows, column) for column in range(width if width > texts else 0)]
    return [at for at, cells in enumerate(filled) if 2 * sum(map(is_number, cells)) > len(cells)]


def filled_cells(rows: Sequence[Row], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and row[column].strip()]


def header_rows(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """How many rows are the header and any title above it; None if the evidence is weak."""
    if options.header is False or not rows:
        return 0
    texts = options.texts_in_a_row
    choices = [*(options.columns or ()), options.label or "1"]
    wanted = {plain(choice) for choice in choices if not choice.isdecimal()}
    is_table = texts == 2 or 2 * sum(sum(map(bool, row)) > 1 for row in rows) > len(rows)
    # A title fills one cell. So does the header of one column beside pandas' index.
    titles = [sum(map(bool, row)) <= is_table and not (len(row) == 2 and row[1]) for row in rows]
    top = titles.index(False) if False in titles[:10] else 0
    row, below = rows[top], rows[top + 1 :]
    known = wanted | RECORD_NAMES if options.role == "group" else wanted
    if has_usual_names(row, options) or known & set(map(plain, row)):
        return top + 1
    if "" in row and below and has_usual_names(below[0], options):
        return top + 2  # under a row that names groups of columns
    # Above numbers, one word may also be a label such as `unknown`.
    is_named = any(plain(cell) in LABEL_NAMES or plain(cell).endswith(("id", "1")) for cell in row)
    is_unlike = is_named or any(_SENTENCE.match(cell) for other in below for cell in other)
    if (
        options.header
        or wanted
        or words_above_numbers(row, below, texts) >= (1 if is_unlike else 2)
    ):
        return top + 1
    return 0 if all(_is_data(rows[at], rows[at + 1 :], texts) for at in {0, top}) else None


def words_above_numbers(row: Row, below: Sequence[Row], texts: int) -> int:
    """How many different words `row` has above numbers; 0 if it has a sentence or a number."""
    heads = {row[column] for column in number_columns(below, len(row), texts)}
    return 0 if any(is_number(x) or _SENTENCE.match(x) for x in row) else sum(map(_is_word, heads))


def _is_data(row: Row, below: Sequence[Row], texts: int) -> bool:
    """Whether something in `row` shows that it is not column names."""
    numbers = number_columns(below, len(row), texts)
    cells = {at: cell for at, cell in enumerate(row) if at not in numbers and cell.strip()}
    if not below or not cells:
        return True
    if any(_is_word(row[at]) for at in numbers) or all(map(str.isdecimal, cells.values())):
        return False  # pandas numbers the columns that have no names
    others = [other for at, other in enumerate(below) if other != row or at == 0]
    recurs = any(x in filled_cells(others, at) or row.count(x) > 1 for at, x in cells.items())
    is_labelled = any(is_number(row[at]) for at in numbers)
    if recurs or is_labelled or all(map(_OPENING.match, cells.values())):
        return True
    under = [cell for at in cells for cell in filled_cells(below, at)] or [""]
    words = max(len(cell.split()) for cell in cells.values())
    is_unlike = 2 * words < statistics.median(len(cell.split()) for cell in under)
    is_unlike |= statistics.mean(bool(_END.search(cell)) for cell in under) > 0.6
    is_unlike &= words <= 6 and not any(map(_END.search, cells.values()))
    return not is_unlike and 2 * len([*filter(_SENTENCE.match, cells.values())]) >= len(cells)


def _is_word(cell: str) -> bool:
    return bool(re.search(r"(?<!\d)[^\W\d_]", cell)) and cell.strip().lower() not in NO_VALUE

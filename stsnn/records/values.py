"""Detecting a column's type, and normalising its numbers, dates and codes."""

import contextlib
import datetime
import decimal
import enum
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Rows

_SAMPLE = 200  # distinct cells of each side, from which a column's kind is told
_MOSTLY = 0.7

_UNIT = r"(?:[$€£¥₹%]|usd|eur|gbp|(?P<unit>[a-z]{1,3})\.?)"
_NUMBER = re.compile(
    rf"(?P<sign>[+-]?)(?:(?:usd|eur|gbp|[a-z]{{0,2}}[$€£¥₹]) ?)?(?P<inner>-?)"
    rf"(?P<whole>\d{{1,3}}(?P<mark>[,.' ])\d{{3}}(?:(?P=mark)\d{{3}})*|\d*)"
    rf"(?:[.,](?P<part>\d+))?(?P<power>e[+-]\d\d?)? ?{_UNIT}?",
    re.ASCII,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"(?:1[89]|20)\d\d[01]\d[0-3]\d$|\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?!\d)"
    rf"|(?=.*\d).{{0,20}}(?<![a-z]){_MONTH}",
    re.ASCII,
)
_LONGEST_DATE = 48
_NO_VALUE = re.compile(r"[\W_]*|#?n/a")
_NO_DATE = datetime.datetime(4, 1, 1)  # fills in what a cell leaves out


class Kind(enum.IntEnum):
    TEXT = 0
    NUMBER = 1
    DATE = 2
    CODE = 3


_KINDS = Kind.DATE, Kind.NUMBER, Kind.CODE

Values = list[list[tuple[str, float]]]  # for each side's cells, the one spelling and the size


class Column(NamedTuple):
    """The cells of one or two tables, end to end."""

    kind: Kind
    of_row: Rows  # (rows,): the row's value; 0 is the blank one
    values: list[str]  # distinct and sorted, in the one spelling
    sizes: NDArray[np.float64]  # (values,): a number or a day, and NaN for any other value


def read_column(*sides: pa.LargeStringArray, kinds: Sequence[Kind] = _KINDS) -> Column:
    """It is of the first of `kinds` that most cells have, or else text. Other cells stay text."""
    encoded = [side.fill_null("").dictionary_encode() for side in sides]
    cells = [[_plain(cell) for cell in side.dictionary.to_pylist()] for side in encoded]
    kind = _kind_of(cells, kinds)
    read = _READERS[kind](cells)
    sizes = {"": np.nan} | dict(value for side in read for value in side)
    places = {value: place for place, value in enumerate(sorted(sizes))}
    of_row = [
        np.array([places[value] for value, _ in own], np.intp)[side.indices.to_numpy()]
        for own, side in zip(read, encoded, strict=True)
    ]
    return Column(kind, np.concatenate(of_row), list(places), np.array([sizes[v] for v in places]))


def squashed(value: str) -> str:
    """Its letters and digits."""
    return re.sub(r"[\W_]", "", value)


def _plain(cell: str) -> str:
    """In lower case, without accents, and with single spaces."""
    if not cell.isascii():
        parts = unicodedata.normalize("NFKD", cell.replace("\N{MINUS SIGN}", "-"))
        cell = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", parts))
    cell = " ".join(cell.casefold().split())
    return "" if _NO_VALUE.fullmatch(cell) else cell


def _kind_of(sides: Sequence[list[str]], kinds: Sequence[Kind]) -> Kind:
    distinct = [sorted(set(side) - {""}) for side in sides]
    samples = [side[:: 1 + len(side) // _SAMPLE] for side in distinct if side]
    tests: dict[Kind, Callable[[str], object]] = {
        Kind.DATE: lambda cell: _date(cell, False),
        Kind.NUMBER: lambda cell: not np.isnan(_number(cell)[1]),
        Kind.CODE: _is_code,
    }
    for kind in kinds:
        shares = (sum(bool(tests[kind](cell)) for cell in own) / len(own) for own in samples)
        if samples and all(share >= _MOSTLY for share in shares):
            return kind
    return Kind.TEXT


def _is_code(cell: str) -> bool:
    """It has a digit, and no word that stands alone."""
    has_word = re.search(r"(?<!\S)[^\W\d]{3,}\W?(?!\S)|[^\W\d]{7}", cell.replace("ext", ""))
    return len(cell) <= 40 and bool(re.search(r"\d", cell)) and not has_word


def _numbers(sides: Sequence[list[str]]) -> Values:
    """Normalised numbers. If the column has only one unit, it is dropped, so 5 kg equals 5.

    With several units they are kept, so 12a differs from 12b.
    """
    read = [list(map(_number, side)) for side in sides]
    has_units = len({unit for side in read for _, _, unit in side if unit}) > 1
    return [[(text + unit * has_units, size) for text, size, unit in side] for side in read]


def _number(cell: str) -> tuple[str, float, str]:
    found = _NUMBER.fullmatch(cell) if len(cell) <= 40 else None
    if not found or not (found["whole"] or found["part"]):
        return cell, np.nan, ""
    whole, part = found["whole"], found["part"] or ""
    if whole.count(".") == 1 and not part:  # 1.250 has a decimal point
        whole, part = whole.split(".")
    sign = "-" * ("-" in found["sign"] + found["inner"])
    value = decimal.Decimal(f"{sign}0{squashed(whole)}.{part}0{found['power'] or ''}")
    text = f"{value:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text, float(value), found["unit"] or ""


def _code(cell: str) -> tuple[str, float]:
    """Without leading zeros, which spreadsheets drop, and which a country's code replaces."""
    code = squashed(cell.replace("(0)", "").removesuffix(".0"))
    return code.lstrip("0") or code, np.nan


def _date(cell: str, is_day_first: bool) -> datetime.datetime | None:
    if len(cell) > _LONGEST_DATE or not _DATE.match(cell):
        return None
    from dateutil import parser  # slow to import

    is_day_first &= not cell[:4].isdigit()
    with contextlib.suppress(ValueError, ArithmeticError):
        date = parser.parse(cell, default=_NO_DATE, dayfirst=is_day_first, ignoretz=True)
        return date if date.year != _NO_DATE.year else None
    return None


def _dates(sides: Sequence[list[str]]) -> Values:
    """Dates without their times. If a table's 3/4/21 is ambiguous, the other table decides."""
    readings = [[[_date(c, first) for c in side] for first in _day_orders(side)] for side in sides]
    # A year of two digits says nothing of its century.
    is_short = any(
        date and str(date.year) not in cell
        for side, own in zip(sides, readings, strict=True)
        for cell, date in zip(side, own[0], strict=True)
    )

    def value(cell: str, date: datetime.datetime | None) -> tuple[str, float]:
        if date is None:
            return squashed(cell), np.nan
        year = f"{date.year % 100:02}" if is_short else f"{date.year:04}"
        return f"{year}{date.month:02}{date.day:02}", float(date.toordinal())

    spelled = [
        [list(map(value, side, dates)) for dates in own]
        for side, own in zip(sides, readings, strict=True)
    ]
    chosen = [own[0] for own in spelled]
    for place, own in enumerate(spelled):
        known = {day for day, _ in chosen[place - 1]}
        chosen[place] = max(own, key=lambda days: sum(day in known for day, _ in days))
    return chosen


def _day_orders(cells: list[str]) -> list[bool]:
    """Whether the day comes before the month: both, if the cells do not show it."""
    starts = [found for cell in cells if (found := re.match(r"(\d\d?)[-/.](\d\d?)[-/.]", cell))]
    votes = sum((int(found[1]) > 12) - (int(found[2]) > 12) for found in starts)
    return [False, True] if starts and not votes else [votes > 0]


_READERS: dict[Kind, Callable[[Sequence[list[str]]], Values]] = {
    Kind.TEXT: lambda sides: [[(cell, np.nan) for cell in side] for side in sides],
    Kind.NUMBER: _numbers,
    Kind.DATE: _dates,
    Kind.CODE: lambda sides: [list(map(_code, side)) for side in sides],
}

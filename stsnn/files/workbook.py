"""The cells of an xlsx file, read from its XML.

openpyxl's reader fails on styles that Excel accepts, pads rows to their last formatted cell and
confuses escapes with text. calamine's has no number formats, and gives errors as empty cells.
"""

import contextlib
import functools
import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, XMLPullParser

from openpyxl.styles import numbers
from openpyxl.utils import cell as references
from openpyxl.utils import datetime as dates
from openpyxl.utils.escape import unescape

from stsnn.files.source import Formatted

MAX_UNPACKED_BYTES = 600_000_000
MAX_ROW_BYTES = 4_000_000

MISSING = Formatted(None)  # a formula that was never computed, or NaN
# Built-in formats whose codes depend on an East Asian or Thai locale. Each is a date or a time.
_LOCAL_DATES = map(str, [*range(27, 37), *range(50, 59), *range(71, 82)])
_FORMAT_CODES = dict.fromkeys(_LOCAL_DATES, "[<1]h:mm:ss;yyyy-mm-dd")
_FORMAT_CODES |= {str(number): code for number, code in numbers.BUILTIN_FORMATS.items()}

Row = dict[int, Formatted]  # the cells that are not empty, by column from 0
Area = tuple[range, range]  # row numbers, and columns from 0


class Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        # zipfile stops at a part's declared size, so one that lies fails its checksum.
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise OverflowError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB")
        if any(part.compress_type > zipfile.ZIP_DEFLATED for part in archive.infolist()):
            raise ValueError("unknown compression")  # which zipfile would unpack without bound
        self._parts = {name.lower(): name for name in archive.namelist()}  # names have no case
        (book,) = self._linked("", "officeDocument").values()
        sheets = self._linked(book, "worksheet")
        listed = list(self._children(book, "sheets", 2))
        self.sheets = {
            sheet.attrib["name"]: sheets[value]
            for sheet in listed
            for key, value in sheet.items()
            if key.endswith("}id") and value in sheets
        }
        self.hidden = {x.attrib["name"] for x in listed if x.get("state", "visible") != "visible"}
        settings = {k: v for e in self._children(book, "workbook", 2) for k, v in e.items()}
        flags = {name for name, value in settings.items() if value in ("1", "true")}
        self._epoch = dates.MAC_EPOCH if "date1904" in flags else dates.WINDOWS_EPOCH
        # XlsxWriter stores 0 for each formula, and asks for all to be computed on opening.
        self._placeholder = "0" if "fullCalcOnLoad" in flags else None
        parts = self._linked(book, "sharedStrings").values()
        self._strings = [_text(item) for part in parts for item in self._children(part, "sst", 1)]
        self._formats: dict[str, str] = {}
        for part in self._linked(book, "styles").values():
            codes = dict(_FORMAT_CODES)
            for custom in self._children(part, "numFmts", 2):
                codes[custom.get("numFmtId", "")] = custom.get("formatCode", "")
            for index, style in enumerate(self._children(part, "cellXfs", 2)):
                self._formats[str(index)] = codes.get(style.get("numFmtId", "0")) or "General"

    def rows(self, sheet: str, merged: list[Area] | None = None) -> Iterator[tuple[int, Row]]:
        """The rows that are not empty, with their numbers. `merged` is filled after the last."""
        number = 0
        for row in self._children(self.sheets[sheet], ("sheetData", "mergeCells"), 2):
            if row.tag.endswith("mergeCell"):
                left, top, right, bottom = references.range_boundaries(row.attrib["ref"])
                rows = range(top or 1, (bottom or 2**20) + 1)  # `A:B` names no row
                if merged is not None:
                    merged.append((rows, range((left or 1) - 1, right or 2**14)))
                continue
            number, column, cells = int(float(row.get("r", number + 1))), 0, {}
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")
                column = references.column_index_from_string(letters) if letters else column + 1
                if len(cell) and (found := self._cell(cell)).value != "":
                    cells[column - 1] = found
            if cells:
                yield number, cells

    def _cell(self, cell: Element) -> Formatted:
        space, kind = cell.tag.removesuffix("c"), cell.get("t", "n")
        text, code = cell.findtext(space + "v"), self._formats.get(cell.get("s", "0"), "General")
        if (inline := cell.find(space + "is")) is not None:
            return Formatted(_text(inline), code)
        is_blank = text is None or (kind == "n" and text in ("", self._placeholder))
        if (is_blank and cell.find(space + "f") is not None) or (kind, text) == ("n", "NaN"):
            return MISSING
        if text and kind == "s":
            if not 0 <= int(text) < len(self._strings):
                raise ValueError(f"the text of cell {cell.get('r')} is absent")
            return Formatted(self._strings[int(text)], code)
        return _value(text or "", kind, code, self._epoch)

    def _linked(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` refers to, by id."""
        folder, name = posixpath.split(part)
        links = self._children(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationships", 1)
        paths = {
            link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
            for link in links
            if link.attrib["Type"].endswith(f"/{kind}")
        }
        names = {id_: path.lstrip("/").lower() for id_, path in paths.items()}
        return {id_: name for id_, name in names.items() if name in self._parts}

    def _children(self, part: str, parent: str | tuple[str, ...], depth: int) -> Iterator[Element]:
        """The elements under `parent`. Those within `depth` of the root are dropped once read."""
        parents = (parent,) if isinstance(parent, str) else parent
        parser: Any = XMLPullParser(("start", "end"))
        ancestors, held = [], 0
        with self._archive.open(self._parts[part.lower()]) as file:
            while chunk := file.read(16_384):
                if (held := held + len(chunk)) > MAX_ROW_BYTES:
                    raise OverflowError(f"a row or cell is over {MAX_ROW_BYTES // 10**6} MB")
                parser.feed(chunk)
                for event, element in parser.read_events():
                    if event == "start":
                        ancestors.append(element)
                        continue
                    ancestors.pop()
                    if 0 < len(ancestors) <= depth:
                        held = 0
                        ancestors[-1].remove(element)
                        if ancestors[-1].tag.rpartition("}")[2] in parents:
                            yield element
        parser.close()


def _text(item: Element) -> str:
    """A plain text, or the runs of a rich one, without phonetic guides."""
    tag = item.tag[:-2] + "t"
    runs = (run for child in item if not child.tag.endswith("rPh") for run in child.iter(tag))
    return _unescaped("".join(run.text or "" for run in runs))


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    # An escape is a UTF-16 unit, so an emoji may be two.
    return str(unescape(text).encode("utf-16", "surrogatepass"), "utf-16", "replace")


@functools.lru_cache(maxsize=4096)
def _value(text: str, kind: str, code: str, epoch: Any) -> Formatted:
    """What cannot be read as the type that it claims stays as it was written."""
    value: Any = _unescaped(text)
    with contextlib.suppress(ValueError, OverflowError):
        if text and kind == "b":
            value = text in ("1", "true")
        elif text and kind == "d":
            value = dates.from_ISO8601(text)
        elif kind == "n":
            value = float(text) if set(text) & set(".eE") else int(text)
            if numbers.is_date_format(code):
                value = dates.from_excel(value, epoch, numbers.is_timedelta_format(code))
    return Formatted(value, code)

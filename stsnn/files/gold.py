"""Gold scores: in a column, or as SemEval has them, a score a line in `STS.gs.NAME.txt`."""

import dataclasses
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.files.columns import is_semeval_input
from stsnn.files.source import NO_VALUE, Block, InputFile, ReadOptions, is_number

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0} | dict.fromkeys(NO_VALUE, math.nan)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}(?!\d)")


def with_gold_files(
    paths: Sequence[Path], golds: Sequence[Path], options: ReadOptions
) -> list[tuple[Path, ReadOptions]]:
    """Each file of pairs, with its gold file if it has one. A glob may bring both among `paths`."""
    if golds and len(golds) != len(paths):
        raise InputError(f"give --gold once for each of the {len(paths)} files, in their order")
    found: Sequence[Path | None] = golds or [_gold_file_beside(path) for path in paths]
    both = zip(paths, found, strict=True)
    return [
        (path, dataclasses.replace(options, gold=gold)) for path, gold in both if path not in found
    ]


def _gold_file_beside(path: Path) -> Path | None:
    gold = path.parent / re.sub(r"(?i)\.input\.", ".gs.", path.name)
    return gold if is_semeval_input(path.name) and gold.exists() else None


def numbers_in(source: InputFile, block: Block, column: int) -> NDArray[np.float64]:
    """One of a block's columns as numbers, with NaN where a row has none."""
    cells = [str(value).strip().strip('"') for value in block.columns[column].to_pylist()]
    is_decimal = source.options.decimal_comma
    if is_decimal is None and any("," in cell and not _THOUSANDS.match(cell) for cell in cells):
        is_decimal = True
    labels = []
    for place, cell in zip(block.places, cells, strict=True):
        if is_decimal is None and "," in cell:
            advice = "evaluate and fit take --decimal-comma or --decimal-point"
            raise source.error(f"{cell!r} may be thousands or a decimal; {advice}", place)
        number = cell.replace(",", "." if is_decimal or not _THOUSANDS.match(cell) else "")
        label = float(number) if is_number(number) else _WORDS.get(cell.lower())
        if label is None or math.isinf(label):
            raise source.error(f"{cell[:40]!r} is not a number", place)
        labels.append(label)
    return np.array(labels)

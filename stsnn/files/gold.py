"""SemEval's layout: `STS.input.NAME.txt` has the pairs, and `STS.gs.NAME.txt` a score a line."""

import dataclasses
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.files.source import ReadOptions, parse_number

_INPUT = re.compile(r"(?i)(?<=\.)input(?=\.)")


def is_semeval_input(name: str) -> bool:
    return Path(name).name.upper().startswith("STS") and bool(_INPUT.search(Path(name).name))


def _gold_file_beside(path: Path) -> Path | None:
    gold = path.with_name(_INPUT.sub("gs", path.name)) if is_semeval_input(path.name) else None
    return gold if gold and gold.exists() else None


def with_gold_files(
    paths: Sequence[Path], golds: Sequence[Path], options: ReadOptions
) -> list[tuple[Path, ReadOptions]]:
    """Each file of pairs, with its gold file if it has one. A glob may bring both among `paths`."""
    if golds and len(golds) != len(paths):
        raise InputError(f"give --gold once for each of the {len(paths)} files, in their order")
    found: Sequence[Path | None] = golds or [_gold_file_beside(path) for path in paths]
    return [
        (path, dataclasses.replace(options, gold=gold))
        for path, gold in zip(paths, found, strict=True)
        if path not in found
    ]


def read_gold(lines: Sequence[str], path: Path) -> NDArray[np.float64]:
    """NaN for a blank line, which marks a pair that has no score."""
    scores = [parse_number(line) if line.strip() else math.nan for line in lines]
    if None in scores:
        at = scores.index(None)
        raise InputError(f"{path}, line {at + 1}: {lines[at].strip()[:40]!r} is not a number")
    return np.array(scores, np.float64)

"""Writing scores, alone or beside the rows that they belong to."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.io.files.source import Block, Source

SCORE_COLUMN = "similarity"

Scored = Iterable[tuple[Block, NDArray[np.float32]]]
Writer = Callable[[Source, Scored, BinaryIO], None]


def writer_for(path: Path) -> Writer:
    writers = {
        ".tsv": _write_tsv,
        ".csv": _write_csv,
        ".jsonl": _write_json_lines,
        ".ndjson": _write_json_lines,
        ".parquet": _write_parquet,
    }
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: the output's name must end in one of {', '.join(writers)}")
    return writers[path.suffix.lower()]


def write_scores_alone(_: Source, scored: Scored, file: BinaryIO) -> None:
    for _block, scores in scored:
        file.write("".join(score + "\n" for score in _formatted(scores)).encode())


def _write_tsv(source: Source, scored: Scored, file: BinaryIO) -> None:
    def line(cells: Iterable[str], place: int | None) -> str:
        text = "\t".join(cells)
        if text.count("\t") != len(source.schema) or "\n" in text:
            reason = "a cell holds a tab or a line break, which TSV cannot; write .csv instead"
            raise source.error(reason, place)
        return text + "\n"

    if source.has_header:
        file.write(line([*source.schema.names, SCORE_COLUMN], None).encode())
    for block, scores in scored:
        file.write("".join(map(line, _text_rows(block, scores), block.places)).encode())


def _write_csv(source: Source, scored: Scored, file: BinaryIO) -> None:
    def write(rows: Iterable[Iterable[str]]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=";" if source.delimiter == ";" else ",").writerows(rows)
        file.write(text.getvalue().encode())

    if source.has_header:
        write([[*source.schema.names, SCORE_COLUMN]])
    for block, scores in scored:
        write(_text_rows(block, scores))


def _write_json_lines(source: Source, scored: Scored, file: BinaryIO) -> None:
    names = _distinct_names(source)
    for block, scores in scored:
        objects = block.json_lines or [
            _json(dict(zip(names, map(_finite_or_none, row), strict=True)))
            for row in zip(*(column.to_pylist() for column in block.columns), strict=True)
        ]
        # Adding to the line's text leaves its numbers and escapes as they were written.
        for text, score in zip(objects, _formatted(scores), strict=True):
            comma = ", " if text[1:-1].strip() else ""
            file.write(f'{text[:-1]}{comma}"{SCORE_COLUMN}": {score or "null"}}}\n'.encode())


def _write_parquet(source: Source, scored: Scored, file: BinaryIO) -> None:
    _distinct_names(source)
    schema = source.schema.append(pa.field(SCORE_COLUMN, pa.float32()))
    with pq.ParquetWriter(file, schema) as writer:
        for block, scores in scored:
            columns = [*block.columns, pa.array(scores, from_pandas=True)]
            writer.write_batch(pa.record_batch(columns, schema=schema))


def _distinct_names(source: Source) -> list[str]:
    names: list[str] = source.schema.names
    for name in names:
        if names.count(name) > 1:
            raise source.error(f"two columns are named {name!r}; rename one, or write .csv or .tsv")
    return names


def _formatted(scores: NDArray[np.float32]) -> list[str]:
    return ["" if math.isnan(score) else f"{score:.6f}" for score in scores.tolist()]


def _text_rows(block: Block, scores: NDArray[np.float32]) -> Iterable[tuple[str, ...]]:
    columns = (
        [value if type(value) is str else _cell(value) for value in column.to_pylist()]
        for column in block.columns
    )
    return zip(*columns, _formatted(scores), strict=True)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return _json(value) if isinstance(value, bool | dict | list) else str(value)


def _finite_or_none(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)

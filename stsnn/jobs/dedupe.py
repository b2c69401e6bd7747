"""Deduplicating a file's rows by one column of text."""

import dataclasses
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from stsnn.errors import InputError
from stsnn.files import writing
from stsnn.files.columns import text_columns
from stsnn.files.reading import open_source, texts_in
from stsnn.files.source import ReadOptions
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.runner import Runner
from stsnn.search.deduplicate import deduplicate

_CAUSE_FIELDS = [
    pa.field("duplicate_of_row", pa.int64()),
    pa.field("duplicate_of", pa.large_string()),
    pa.field("duplicate_score", pa.float32()),
]


@dataclasses.dataclass(frozen=True)
class DedupeOptions:
    threshold: float
    merge_contrasts: bool
    domain: str | None
    skip_errors: bool  # such a row is kept
    min_equivalence: float | None = None


@dataclasses.dataclass(frozen=True)
class DedupeCounts:
    rows: int
    removed: int
    skipped: int


def dedupe_file(
    runner: Runner,
    path: Path,
    output: Path | BinaryIO,
    removals: Path | None,
    reading: ReadOptions,
    options: DedupeOptions,
) -> DedupeCounts:
    """Write the kept rows to a path, or their texts to a stream; and the rest with causes."""
    targets = [target for target in (output, removals) if isinstance(target, Path)]
    for target in targets:
        writing.check_output(target, path)
    if len({target.resolve() for target in targets}) < len(targets):
        raise InputError("the kept and the removed rows need two different files")

    with open_source(path, reading) as source:
        if removals:
            writing.check_added(source, _CAUSE_FIELDS)
        blocks = list(source.blocks(text_columns(source))) if source.row_count else []
        found = [texts_in(source, block, options.skip_errors) for block in blocks]
        texts = pa.concat_arrays([pa.array([], pa.large_string()), *found])
        places = [place for block in blocks for place in block.places]
        usable = np.flatnonzero(~Pairs(texts, texts).unusable())
        result = deduplicate(
            runner,
            texts.take(usable),
            options.threshold,
            options.merge_contrasts,
            options.domain,
            progress=True,
            min_equivalence=options.min_equivalence,
        )
        causes, scores = np.full(len(texts), -1), np.zeros(len(texts), np.float32)
        removed = usable[list(result.removed)]
        causes[removed] = usable[list(result.removed.values())]
        scores[removed] = list(result.scores.values())

        def rows(are_removed: bool) -> writing.Extended:
            start = 0
            for block in source.blocks(range(len(source.schema))) if blocks else []:
                own = np.flatnonzero((causes[start : start + len(block)] >= 0) == are_removed)
                at, start = start + own, start + len(block)
                added = []
                if are_removed:
                    lines = pa.array([places[cause] for cause in causes[at]], pa.int64())
                    added = [lines, texts.take(causes[at]), pa.array(scores[at])]
                yield block.take(own), added

        if removals:
            writing.write_rows(source, _CAUSE_FIELDS, rows(True), removals)
        if isinstance(output, Path):
            writing.write_rows(source, [], rows(False), output)
        else:
            output.writelines(
                f"{text}\n".encode() for text in writing.as_text(texts.filter(causes < 0))
            )
            output.flush()
    return DedupeCounts(len(texts), len(removed), len(texts) - len(usable))

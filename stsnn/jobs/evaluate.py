"""Scoring a labelled file, to compare the scores with its labels."""

import dataclasses
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stsnn.evaluation.binary import BinaryMetrics, measure_binary
from stsnn.evaluation.labels import to_scores, yes_or_no
from stsnn.evaluation.metrics import Values
from stsnn.files.columns import label_column, text_columns
from stsnn.files.reading import labelled_blocks, open_source
from stsnn.files.source import InputFile, ReadOptions
from stsnn.jobs.score import ScoreOptions, block_scorer, progress_bar
from stsnn.runtime.runner import Runner


@dataclasses.dataclass(frozen=True)
class UsedColumns:
    """By name, or by position from 1 where there is no header."""

    texts: list[str | int]
    label: str | int | None
    gold_file: str | None

    @classmethod
    def of(cls, source: InputFile) -> "UsedColumns":
        names = source.schema.names if source.has_header else range(1, len(source.schema) + 1)
        texts = [names[column] for column in text_columns(source)]
        if source.options.gold:
            return cls(texts, None, str(source.options.gold))
        return cls(texts, names[label_column(source)], None)

    def __str__(self) -> str:
        gold = self.gold_file or f"column {self.label!r}"
        return f"texts from columns {self.texts[0]!r} and {self.texts[1]!r}, gold from {gold}"


@dataclasses.dataclass(frozen=True)
class ScoredFile:
    name: str
    columns: UsedColumns
    labels: Values  # (rows,): on the scale of the scores
    outputs: dict[str, Values]  # "score" and maybe "equivalence"; NaN where a row is left out
    is_yes: NDArray[np.bool_]
    binary: dict[str, BinaryMetrics]  # for each output; empty unless the labels are yes and no


def score_labelled(
    runner: Runner, path: Path, reading: ReadOptions, options: ScoreOptions
) -> ScoredFile:
    score, blocks = None, []
    with open_source(path, reading) as source, progress_bar(source) as advance:
        for pairs, labels in labelled_blocks(source, options.skip_errors):
            if score is None:  # equivalence takes time, and only yes/no labels have a use for it
                may_be_binary = len(np.unique(labels[~np.isnan(labels)])) <= 2
                wanted = may_be_binary and runner.engine.has_equivalence
                score = block_scorer(runner, dataclasses.replace(options, equivalence=wanted))
            blocks.append(np.column_stack([labels, score(pairs)]))
            advance(len(pairs))
        table = np.concatenate(blocks)  # (rows, the label and each output)
        table[np.isnan(table).any(axis=1)] = np.nan
        if np.isnan(table).all():
            raise source.error("no row has two texts and a gold score")
        columns = UsedColumns.of(source)
    labels, outputs = table[:, 0], dict(zip(("score", "equivalence"), table.T[1:], strict=False))
    is_yes, binary = labels == np.nanmax(labels), {}
    if yes_or_no(labels) is not None:
        binary = {name: measure_binary(values, is_yes) for name, values in outputs.items()}
    scaled = to_scores(labels, reading.label_range)
    return ScoredFile(str(path), columns, scaled, outputs, is_yes, binary)

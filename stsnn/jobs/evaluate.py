"""A model's scores beside a labelled file's, and a picture of them."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stsnn.errors import DependencyError, InputError
from stsnn.evaluation.metrics import Values
from stsnn.files.columns import label_column, text_columns
from stsnn.files.reading import labelled_blocks, open_source
from stsnn.files.source import InputFile, ReadOptions
from stsnn.jobs.score import ScoreOptions, block_scorer, progress_bar
from stsnn.runtime.runner import Runner
from stsnn.storage.atomic import writing_to
from stsnn.training.labelled import to_scores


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


def scores_and_labels(
    runner: Runner, path: Path, reading: ReadOptions, options: ScoreOptions
) -> tuple[Values, UsedColumns]:
    """The values are (2, rows), with NaN where a row has no score or no gold score."""
    with open_source(path, reading) as source:
        score, blocks = block_scorer(runner, options), []
        with progress_bar(source) as advance:
            for pairs, labels in labelled_blocks(source, options.skip_errors):
                blocks.append(
                    np.stack([score(pairs)[:, 0], to_scores(labels, reading.label_range)])
                )
                advance(len(pairs))
        both = np.concatenate(blocks, axis=1)
        if np.isnan(both).any(axis=0).all():
            raise source.error("no row has two texts and a gold score")
        return both, UsedColumns.of(source)


def plot(files: Sequence[tuple[str, Values]], path: Path) -> None:
    """A scatter plot for each file, in the format that the extension names."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise DependencyError("plots need matplotlib: install the plot extra") from error
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")

    columns = min(len(files), 3)
    rows = math.ceil(len(files) / columns)
    figure = Figure(figsize=(4 * columns, 4 * rows), layout="constrained")
    for number, (name, (scores, labels)) in enumerate(files, 1):
        axes = figure.add_subplot(
            rows, columns, number, xlabel="gold score", ylabel="stsnn's score"
        )
        axes.plot([0, 5], [0, 5], color="grey", linewidth=1)
        axes.scatter(
            labels,
            scores,
            s=10,
            alpha=max(0.05, min(1, 15 / len(scores) ** 0.5)),
            linewidths=0,
            rasterized=True,
        )
        axes.set_title(name[-40:], parse_math=False, fontsize="medium")
    with writing_to(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)

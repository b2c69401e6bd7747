"""Pictures of how scores agree with labels."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stsnn.errors import DependencyError, InputError
from stsnn.evaluation.binary import Curve
from stsnn.jobs.evaluate import ScoredFile
from stsnn.storage.atomic import writing_to


def plot(files: Sequence[ScoredFile], path: Path) -> None:
    """A panel for each file, in the format that the extension names."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise DependencyError("plots need matplotlib: install the plot extra") from error
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")

    columns = min(len(files), 3)
    rows = math.ceil(len(files) / columns)
    figure = Figure(figsize=(4 * columns, 4 * rows), layout="constrained")
    for number, scored in enumerate(files, 1):
        axes = figure.add_subplot(rows, columns, number)
        (_precision_and_recall if scored.binary else _scatter)(axes, scored)
        axes.set_title(scored.name[-40:], parse_math=False, fontsize="medium")
    with writing_to(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def _scatter(axes: Any, scored: ScoredFile) -> None:
    axes.set(xlabel="gold score", ylabel="stsnn's score")
    axes.plot([0, 5], [0, 5], color="grey", linewidth=1)
    axes.scatter(
        scored.labels,
        scored.outputs["score"],
        s=10,
        alpha=max(0.05, min(1, 15 / len(scored.labels) ** 0.5)),
        linewidths=0,
        rasterized=True,
    )


def _precision_and_recall(axes: Any, scored: ScoredFile) -> None:
    """A curve for each output, with a dot at its threshold, over the precision of guessing."""
    axes.set(xlabel="recall", ylabel="precision", xlim=(-0.02, 1.02), ylim=(0, 1.02))
    for name, result in scored.binary.items():
        curve = Curve.of(scored.outputs[name], scored.is_yes)
        recalls, precisions = curve.positives / curve.positives[-1], curve.precisions()
        (line,) = axes.step(np.append(0, recalls), np.append(precisions[0], precisions))
        axes.plot(
            result.recall,
            result.precision,
            marker="o",
            color=line.get_color(),
            markeredgecolor="black",
            zorder=3,
            label=name if math.isnan(result.threshold) else f"{name} ≥ {result.threshold:.4g}",
        )
    axes.axhline(precisions[-1], color="grey", linewidth=1, linestyle=":", label="chance")
    axes.legend(loc="lower left", fontsize="small")

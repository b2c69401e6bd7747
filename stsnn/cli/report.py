"""Metrics figures as a table or as JSON."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

from stsnn.evaluation.binary import BinaryMetrics
from stsnn.evaluation.metrics import FIGURES, Metrics
from stsnn.training.report import FitReport


def as_json(result: Metrics) -> dict[str, Any]:
    return {
        "pairs": result.pairs,
        "left_out": result.left_out,
        **_defined({name: getattr(result, name) for name in FIGURES}),
        "intervals": result.intervals(),
    }


def as_table(heading: str, rows: Sequence[tuple[str, Metrics]]) -> str:
    lines = [[heading, "pairs", "Pearson", "Spearman", "RMSE"]]
    for name, result in rows:
        spans = {
            key: f" ({low:.3f}, {high:.3f})" for key, (low, high) in result.intervals().items()
        }
        cells = (f"{getattr(result, figure):.4f}{spans.get(figure, '')}" for figure in FIGURES)
        lines.append([name, str(result.pairs), *cells])
    return _aligned(lines)


def binary_json(by_output: Mapping[str, BinaryMetrics]) -> dict[str, Any]:
    return {output: _defined(dataclasses.asdict(result)) for output, result in by_output.items()}


def binary_table(heading: str, rows: Sequence[tuple[str, Mapping[str, BinaryMetrics]]]) -> str:
    """A line for each row's score, and one for its equivalence."""
    lines = [[heading, "by", "AUC", "average precision", "threshold", "precision", "recall"]]
    for name, by_output in rows:
        for output, result in by_output.items():
            figures = dataclasses.asdict(result).items()
            # A threshold for equivalence can be tiny.
            cells = (
                format(value, ".6g" if key == "threshold" else ".4f") for key, value in figures
            )
            lines.append([name, output, *cells])
    return _aligned(lines)


def fit_tables(report: FitReport) -> str:
    parts = [as_table("held out", [("before", report.before), ("after", report.after)])]
    if report.yes_no:
        threshold = report.yes_no[1]["score"].threshold
        parts += [
            f"threshold: {threshold:.3f}; held-out accuracy of such a cut: {report.accuracy:.3f}\n",
            binary_table("held out", list(zip(("before", "after"), report.yes_no, strict=True))),
        ]
    return "\n".join(parts)


def _defined(figures: Mapping[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in figures.items()}


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

"""Metrics figures as a table or as JSON."""

import math
from collections.abc import Sequence
from typing import Any

from stsnn.evaluation.metrics import FIGURES, Metrics


def as_json(result: Metrics) -> dict[str, Any]:
    figures = {name: getattr(result, name) for name in FIGURES}
    defined = {name: None if math.isnan(value) else value for name, value in figures.items()}
    return {
        "pairs": result.pairs,
        "left_out": result.left_out,
        **defined,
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
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

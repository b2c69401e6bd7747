"""How a fit compares with its parent."""

import dataclasses
import math

from stsnn.evaluation.binary import BinaryMetrics
from stsnn.evaluation.metrics import Metrics

ByOutput = dict[str, BinaryMetrics]  # for "score", and for "equivalence" if the model has that head


@dataclasses.dataclass(frozen=True)
class FitReport:
    """On held-out rows: the parent, and a fit on other rows. Thresholds suit the final fit."""

    before: Metrics
    after: Metrics
    kept: float  # the share of the fit's change that the model has
    is_better: bool  # before any shrinking
    yes_no: tuple[ByOutput, ByOutput] | None = None  # before and after
    accuracy: float | None = None  # at the score's threshold

    def __str__(self) -> str:
        lines = [f"{self._comparison()}; {self.kept:.0%} of the change is kept"]
        for output, after in self.yes_no[1].items() if self.yes_no else ():
            if math.isnan(after.threshold):
                continue
            lines.append(
                f"{output} threshold {after.threshold:.4g}: precision {after.precision:.3f}, "
                f"recall {after.recall:.3f}"
            )
        return "\n".join(lines)

    def warning(self) -> str:
        return (
            f"the fit was no better than its parent, so only {self.kept:.0%} of its change is kept "
            f"({self._comparison()}); check the labels, or add more"
        )

    def _comparison(self) -> str:
        name, before, after = "RMSE", self.before.rmse, self.after.rmse
        if self.yes_no:
            name, (before, after) = "AUC", (each["score"].auc for each in self.yes_no)
        figures = f"{before:.3f} before, {after:.3f} after"
        return f"{name} on {self.before.pairs:,} held-out pairs: {figures}"

"""The networks that weigh the evidence on two rows. stsnn/builders/linking trains them."""

from typing import Any

import numpy as np

from stsnn.errors import UnknownRuleError
from stsnn.records.evidence import IS_EVIDENCE, Evidence
from stsnn.records.rows import runs
from stsnn.runtime.engine import Floats
from stsnn.search.network import Layer, Network

RULE_TYPE = "records-1"  # names the features, which saved weights depend on

_PAIRS_AT_ONCE = 1 << 13


class PairNetwork:
    """One network reads each column, and another their sum. So any number of columns fits."""

    def __init__(self, layers: dict[str, list[Layer]]) -> None:
        self._cells, self._rows = Network(layers["cells"]), Network(layers["rows"])

    def __call__(self, found: Evidence) -> Floats:
        """(pairs,): logits."""
        logits = np.empty(len(found.of_rows), np.float32)
        for run in runs(len(logits), _PAIRS_AT_ONCE):
            cells, rows = found.take(run)
            total = np.einsum("pcf,pc->pf", self._cells(cells), cells[..., IS_EVIDENCE])
            logits[run] = self._rows(np.hstack([total, rows]))[:, 0]
        return logits


class RecordRule:
    def __init__(self, settings: dict[str, Any]) -> None:
        if settings["type"] != RULE_TYPE:
            raise UnknownRuleError(f"match rule {settings['type']!r}")
        self.pair = PairNetwork(settings["pair"])  # from the two rows alone
        # These two also see what the first found in the whole job.
        self.join, self.group = PairNetwork(settings["join"]), PairNetwork(settings["group"])

"""The probability that a hit is its query's true match, when the query may have none.

A softmax chooses among a query's first distinct hits and "no match". A hit is right if it is the
chosen one, or another wording of it. See docs/joins.md; stsnn/builders/linking trains the weights.
"""

from typing import Any

import numpy as np

from stsnn.errors import UnknownRuleError
from stsnn.runtime.engine import Floats
from stsnn.search.network import Network, choices, sigmoid
from stsnn.search.rivals import RIVALS, TextEvidence

RULE_TYPE = "texts-1"  # names the features, which saved weights depend on

_DECISIVE = 2.0  # sharpens sameness, so that wordings do not compete and ties do
_IS_SELF = np.eye(RIVALS, dtype=bool)


class TextRule:
    def __init__(self, settings: dict[str, Any]) -> None:
        if settings["type"] != RULE_TYPE:
            raise UnknownRuleError(f"match rule {settings['type']!r}")
        self.settings = settings
        # Each for listings, and for prose: one network for both was worse on real questions.
        self._choice = [Network(layers) for layers in settings["choice"]]
        self._sameness = [Network(layers) for layers in settings["sameness"]]
        self.competition = Network(settings["competition"])

    def probabilities(self, found: TextEvidence) -> tuple[Floats, Floats]:
        """Each hit's probability, (queries, RIVALS), and that of having any match, (queries,)."""
        logits = np.where(found.is_hit, np.float32(0), -np.inf)
        sameness = np.zeros((*logits.shape, RIVALS), np.float32)
        kinds = (found.as_listings, 1 - found.is_prose), (found.as_prose, found.is_prose)
        for (own, share), choice, same in zip(kinds, self._choice, self._sameness, strict=True):
            if own and share.any():
                logits += choice(own.of_hits)[..., 0] * share[:, None]
                sameness += same(own.of_rivals)[..., 0] * share[:, None, None]
        chosen = choices(logits)
        is_same = np.maximum(sigmoid(_DECISIVE * sameness), _IS_SELF)
        each = np.einsum("qij,qj->qi", is_same, chosen)
        return np.minimum(each, 1), np.minimum(chosen.sum(axis=1), 1)

"""The small networks of the match rule, and the file that holds their weights."""

import functools
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stsnn.runtime.engine import Floats
from stsnn.storage.manifest import SHIPPED

RULE_FILE = SHIPPED / "rules" / "match-english-1.json"

Layer = list[list[float]]  # (inputs + 1, outputs): the last row is the bias


class Network:
    """Linear layers, with a ReLU between each two."""

    def __init__(self, layers: list[Layer]) -> None:
        matrices = [np.array(layer, np.float32) for layer in layers]
        self._layers = [(matrix[:-1], matrix[-1]) for matrix in matrices]

    def __call__(self, inputs: Floats) -> Floats:
        """(..., inputs) to (..., outputs). Not by BLAS, whose threads ignore the caller's limit."""
        values = inputs.reshape(-1, inputs.shape[-1])
        for depth, (weights, bias) in enumerate(self._layers):
            values = np.einsum("pi,io->po", np.maximum(values, 0) if depth else values, weights)
            values += bias
        return values.reshape(*inputs.shape[:-1], values.shape[1])


def sigmoid(logits: NDArray[np.floating]) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def logit(probabilities: Floats) -> Floats:
    """The log odds, smoothed so that they stay between about -7 and 7."""
    return np.asarray(np.log((probabilities + 1e-3) / (1 + 1e-3 - probabilities)), np.float32)


def choices(logits: Floats) -> Floats:
    """(queries, candidates): a softmax, beside a logit of 0 for no match. Padding is -inf."""
    highest = logits.max(axis=1, keepdims=True, initial=0)
    odds = np.exp(logits - highest)
    return np.asarray(odds / (odds.sum(axis=1, keepdims=True) + np.exp(-highest)))


def stacked(*features: Any) -> Floats:
    """On a new last axis, after broadcasting."""
    result = np.empty((*np.broadcast_shapes(*map(np.shape, features)), len(features)), np.float32)
    for place, feature in enumerate(features):
        result[..., place] = feature
    return result


@functools.cache
def shipped_rule() -> Mapping[str, Any]:
    """`texts` is for an index's hits, and `records` for rows of several columns."""
    return dict(json.loads(RULE_FILE.read_bytes()))

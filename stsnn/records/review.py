"""A person's answers on some pairs. They are final, and they adjust the other pairs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.records.row_join import Candidates
from stsnn.runtime.engine import Floats, Rows
from stsnn.search.network import logit, sigmoid

_PRIOR = 2.0  # the precision of each adjustment's weight, which holds it near 0
_STEPS = 25
_EXCLUSIVE = 1.1  # up to this sum, a row's probabilities are those of rivals, not of wordings
_LEAST_REMAINING = 0.1  # a no to a near certainty says little about the rivals that it dwarfed


class Reviewed(NamedTuple):
    """Each is (answers,). Rows count from 0."""

    left: Rows
    right: Rows
    is_correct: NDArray[np.bool_]

    def checked(self, one_to_one: bool) -> "Reviewed":
        """The answers without repeats, in the order of the left rows. Conflicts are an error."""
        answers = np.unique(np.array(self, np.intp).reshape(3, -1), axis=1)
        left, right, is_correct = answers[0], answers[1], answers[2] > 0
        for at in np.flatnonzero((np.diff(left) == 0) & (np.diff(right) == 0))[:1]:
            raise InputError(f"left row {left[at]} and right row {right[at]} have both answers")
        for side, rows in (("left", left), ("right", right)) if one_to_one else ():
            for row in np.flatnonzero(np.bincount(rows[is_correct]) > 1)[:1]:
                raise InputError(f"{side} row {row} has two correct matches, but one-to-one")
        return Reviewed(left, right, is_correct)


def adjusted(found: Candidates, answers: Reviewed, copy_of: Rows) -> Candidates:
    """With new probabilities, and without the pairs that a no rules out.

    A logistic regression on the answers corrects the rule's logit: by a constant, a factor, and a
    weight for each column. `copy_of` is (right rows,): which distinct row each is.
    """
    pairs, answered = found.left << 32 | found.right, answers.left << 32 | copy_of[answers.right]
    is_yes = np.isin(pairs, answered[answers.is_correct])
    is_no = np.isin(pairs, answered) & ~is_yes

    def total(values: Floats) -> Floats:
        return np.bincount(found.left, values)[found.left].astype(np.float32)

    def inputs(logits: Floats) -> NDArray[np.float64]:
        return np.column_stack([np.ones(len(pairs)), logits.clip(-4, 4) / 4, found.agreement])

    before, known = found.probability, is_yes | is_no
    weights = _regression(inputs(logit(before))[known], logit(before)[known], is_yes[known])
    # Rivals share one probability: they take over what a no frees, and a yes leaves them none.
    are_rivals = total(before) <= _EXCLUSIVE
    remaining = np.maximum(total(before), 1) - total(before * is_no)
    freed = np.where(are_rivals, before / remaining.clip(min=_LEAST_REMAINING), before).clip(max=1)
    after = sigmoid(logit(freed) + inputs(logit(freed)) @ weights) * ~is_no
    is_met = np.isin(found.left, answers.left[answers.is_correct])
    after = np.where(are_rivals, after * ~is_met / np.maximum(total(after), 1), after)
    after = np.where(is_yes, 1, after).astype(np.float32)
    return found._replace(probability=after).take(np.flatnonzero(~is_no))


def _regression(
    inputs: NDArray[np.float64], offsets: Floats, is_yes: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """By Newton's method, with a bound on the curvature that keeps each step safe."""
    weights = np.zeros(inputs.shape[1])
    curvature = inputs.T @ inputs / 4 + _PRIOR * np.eye(len(weights))
    for _ in range(_STEPS):
        errors = is_yes - sigmoid(offsets + inputs @ weights)
        weights += np.linalg.solve(curvature, inputs.T @ errors - _PRIOR * weights)
    return weights

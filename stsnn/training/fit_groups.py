"""Fine-tuning on groups of texts, with a measure of what it gained in search."""

import copy
import dataclasses
import functools
import logging
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stsnn.model.torch_state import plain_torch
from stsnn.runtime.engine import Rows
from stsnn.runtime.engines import runner_for
from stsnn.search.index import Index
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.checkpoint import Checkpoint, stored_form
from stsnn.training.group_batches import batches_in_a_pass
from stsnn.training.group_descent import Descent
from stsnn.training.group_labels import Grouped, distinct_rows, split
from stsnn.training.group_words import Moves, look_up, movable_tables, moved_table, read_bags
from stsnn.training.holdout import first_gain
from stsnn.training.labelled import as_seed

_STRENGTHS = (1.0, 0.5, 0.25)
_LEAST_HELD_OUT = 5
_SMALL_GROUP = 3
_UNCHECKED_STEPS = 20
_SOURCE = {"name": "fine-tuned on groups", "terms": "not stated"}


@dataclasses.dataclass(frozen=True)
class HeldOut:
    """The share of held-out texts whose first hit, among the others, is of their group."""

    texts: int
    before: float
    after: float  # by a fit on the others

    def __str__(self) -> str:
        figures = f"{self.before:.1%} before, {self.after:.1%} after"
        return f"top-1 of {self.texts:,} held-out texts: {figures}"


@dataclasses.dataclass(frozen=True)
class GroupFit:
    tuned: StoredCheckpoint  # fitted on all texts
    texts: int  # without empty ones, and without repeats in a group
    groups: int
    held_out: HeldOut | None  # None if the texts are too few
    warning: str | None


class _Trial(NamedTuple):
    """How to fit, as found on the held-out texts."""

    shifts_vectors: bool
    steps: int
    strength: float  # the share of the moves that is kept
    is_found: NDArray[np.bool_]  # (held-out texts,)


@plain_torch()
def fit_groups(checkpoint: Checkpoint, grouped: Grouped, seed: int) -> GroupFit:
    """A trial on most texts finds how long and how far to go; then all texts are fitted so."""
    fitter = _Fitter(checkpoint, grouped, as_seed(seed))
    rows, parts = fitter.rows, fitter.parts
    trial, held_out = _Trial(True, _UNCHECKED_STEPS, 1.0, np.zeros(0, bool)), None
    if len(parts.held_out) >= _LEAST_HELD_OUT:
        before = fitter.search(fitter.parent)
        trial = fitter.trial(True, before)
        own = grouped.groups[rows]
        sizes = np.bincount(own)[own]
        # Shifts that are learnt from a few texts tip the near ties of groups that were not seen.
        if np.median(sizes[sizes > 1]) <= _SMALL_GROUP:
            careful = fitter.trial(False, before)
            trial = trial if _is_clearly_better(trial.is_found, careful.is_found) else careful
        held_out = HeldOut(len(before), float(before.mean()), float(trial.is_found.mean()))
        logging.getLogger("stsnn").info("%s", held_out)
    tuned, count = fitter.fitted(trial), len(np.unique(grouped.groups[rows]))
    return GroupFit(tuned, len(rows), count, held_out, _warning(held_out, trial.strength))


class _Fitter:
    def __init__(self, checkpoint: Checkpoint, grouped: Grouped, seed: int) -> None:
        model, self._grouped, self._seed = checkpoint.model, grouped, seed
        tables, self._bags = movable_tables(model), read_bags(model, grouped.texts)
        identities = self._bags.identities
        self.rows = distinct_rows(grouped.groups, identities)
        self.parts = split(self.rows, grouped.groups, identities, np.random.default_rng(seed))
        self._starts = {f"table.{name}": look_up(model.tables[name], self._bags) for name in tables}
        self.parent, self._device = stored_form(checkpoint), str(model.device())

    def trial(self, shifts_vectors: bool, before: NDArray[np.bool_]) -> _Trial:
        steps, moves = self._descent(self.parts.train, shifts_vectors).run_until_best(self.parts)
        found = functools.cache(lambda strength: self.search(self._moved(moves, strength)))
        # Any steps have lowered the held-out loss, so first hits need only be no worse.
        strengths = _STRENGTHS if steps else ()
        if kept := first_gain(strengths, lambda at: (found(at).sum(), steps), (before.sum(), 0)):
            return _Trial(shifts_vectors, steps, kept, found(kept))
        return _Trial(shifts_vectors, 0, 0.0, before)

    def fitted(self, trial: _Trial) -> StoredCheckpoint:
        """On all texts, with as many passes as the trial made."""
        if trial.steps == 0:
            return self.parent
        whole, part = (batches_in_a_pass(len(rows)) for rows in (self.rows, self.parts.train))
        moves = self._descent(self.rows, trial.shifts_vectors).run(trial.steps * whole // part)
        return self._moved(moves, trial.strength)

    def search(self, model: StoredCheckpoint) -> NDArray[np.bool_]:
        """For each held-out text, whether its first hit is of its group."""
        (texts, groups), (_, held_out, searched) = self._grouped, self.parts
        index = Index(model, runner_for(model, "auto", self._device))
        index.add(texts.take(searched))
        hits = index.search(texts.take(held_out), top_k=1)
        found = [groups[searched[own[0]["corpus_id"]]] if own else -1 for own in hits]
        return np.equal(found, groups[held_out])

    def _descent(self, rows: Rows, shifts_vectors: bool) -> Descent:
        starts, groups = list(self._starts.values()), self._grouped.groups
        return Descent(self._bags, starts, groups, rows, self._seed, shifts_vectors)

    def _moved(self, moves: list[Moves], strength: float) -> StoredCheckpoint:
        arrays, manifest = dict(self.parent.parts), copy.deepcopy(self.parent.manifest)
        for (part, start), own in zip(self._starts.items(), moves, strict=True):
            arrays[part] = moved_table(arrays[part], self._bags.spellings, start, own, strength)
            manifest["sources"].setdefault(part, []).append(dict(_SOURCE))
        return dataclasses.replace(self.parent, manifest=manifest, parts=arrays)


def _is_clearly_better(is_found: NDArray[np.bool_], other: NDArray[np.bool_]) -> bool:
    """By McNemar's test, at two standard errors."""
    return bool(is_found.sum() - other.sum() > 2 * np.sqrt((is_found != other).sum()))


def _warning(held_out: HeldOut | None, strength: float) -> str | None:
    if held_out is None:
        return "the groups have too few texts to hold some out, so the fit is short and unchecked"
    if strength == 0:
        return f"the fit did not help on held-out texts, so the model is unchanged ({held_out})"
    if strength < 1:
        return f"the whole fit did worse on held-out texts, so {strength:.0%} is kept ({held_out})"
    return None

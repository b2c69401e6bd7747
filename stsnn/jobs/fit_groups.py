"""Fine-tuning on groups of texts, with a measure of what it gained in search."""

import copy
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stsnn.files.columns import named_column, text_columns
from stsnn.files.reading import open_source, texts_in
from stsnn.files.source import InputFile, ReadOptions
from stsnn.model.torch_state import plain_torch
from stsnn.runtime.engines import runner_for
from stsnn.runtime.pairs import Pairs
from stsnn.search.index import Index
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.checkpoint import Checkpoint, stored_form
from stsnn.training.group_batches import batches_in_a_pass
from stsnn.training.group_descent import Descent
from stsnn.training.group_labels import (
    Grouped,
    Split,
    as_grouped,
    distinct_rows,
    is_missing_group,
    split,
)
from stsnn.training.group_words import Moves, look_up, movable_tables, moved_table, read_bags
from stsnn.training.labelled import as_seed

_STRENGTHS = (1.0, 0.5, 0.25)
_LEAST_HELD_OUT = 5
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


@plain_torch()
def fit_groups(checkpoint: Checkpoint, grouped: Grouped, seed: int) -> GroupFit:
    """A trial on most texts finds how long and how far to go; then all texts are fitted so."""
    model, groups, seed = checkpoint.model, grouped.groups, as_seed(seed)
    tables, bags = movable_tables(model), read_bags(model, grouped.texts)
    rows = distinct_rows(groups, bags.identities)
    parts = split(rows, groups, bags.identities, np.random.default_rng(seed))
    starts = [look_up(model.tables[name], bags) for name in tables]
    parent, device = stored_form(checkpoint), str(model.device())

    def moved(moves: list[Moves], strength: float) -> StoredCheckpoint:
        arrays, manifest = dict(parent.parts), copy.deepcopy(parent.manifest)
        for name, start, own in zip(tables, starts, moves, strict=True):
            part = f"table.{name}"
            arrays[part] = moved_table(arrays[part], bags, start, own, strength)
            manifest["sources"].setdefault(part, []).append(dict(_SOURCE))
        return StoredCheckpoint(parent.folder, manifest, arrays)

    steps, strength, held_out = _UNCHECKED_STEPS, 1.0, None
    if len(parts.held_out) >= _LEAST_HELD_OUT:
        steps, trial = Descent(bags, starts, groups, parts.train, seed).run_until_best(parts)
        before = _top_1(parent, device, grouped, parts)
        strength, after = 0.0, before
        for tried in _STRENGTHS if steps else ():
            if (reached := _top_1(moved(trial, tried), device, grouped, parts)) >= before:
                strength, after = tried, reached
                break
        held_out = HeldOut(len(parts.held_out), before, after)
        logging.getLogger("stsnn").info("%s", held_out)
        steps = steps * batches_in_a_pass(len(rows)) // batches_in_a_pass(len(parts.train))
    tuned = parent
    if strength:
        tuned = moved(Descent(bags, starts, groups, rows, seed).run(steps), strength)
    count = len(np.unique(groups[rows]))
    return GroupFit(tuned, len(rows), count, held_out, _warning(held_out, strength))


def _top_1(model: StoredCheckpoint, device: str, grouped: Grouped, parts: Split) -> float:
    index = Index(model, runner_for(model, "auto", device))
    index.add(grouped.texts.take(parts.searched))
    hits = index.search(grouped.texts.take(parts.held_out), top_k=1)
    offered, wanted = grouped.groups[parts.searched], grouped.groups[parts.held_out]
    found = [offered[own[0]["corpus_id"]] if own else -1 for own in hits]
    return float(np.mean(found == wanted))


def _warning(held_out: HeldOut | None, strength: float) -> str | None:
    if held_out is None:
        return "the groups have too few texts to hold some out, so the fit is short and unchecked"
    if strength == 0:
        return f"the fit did not help on held-out texts, so the model is unchanged ({held_out})"
    if strength < 1:
        return f"the whole fit did worse on held-out texts, so {strength:.0%} is kept ({held_out})"
    return None


@dataclasses.dataclass(frozen=True)
class GroupedFiles:
    grouped: Grouped
    skipped: int
    columns: list[tuple[str, str]]  # for each file, the names of the text and the group column


def read_grouped(paths: Sequence[Path], reading: ReadOptions, skip_errors: bool) -> GroupedFiles:
    """`reading.label` chooses the group column. A name means the same group in every file."""
    texts, names, skipped, columns = [pa.array([], pa.large_string())], [], 0, []
    for path in paths:
        with open_source(path, reading) as source:
            chosen = _columns(source)
            columns.append((source.schema.names[chosen[0]], source.schema.names[chosen[1]]))
            for block in source.blocks(chosen):
                cells = zip(*(column.to_pylist() for column in block.columns), strict=True)
                is_filled = [not all(map(is_missing_group, row)) for row in cells]
                filled = block.take(np.flatnonzero(is_filled))
                own = texts_in(source, filled, 0, skip_errors)
                groups = [_name(cell) for cell in filled.columns[1].to_pylist()]
                if "" in groups and not skip_errors:
                    raise source.error("the group is missing", filled.places[groups.index("")])
                has_group = np.array([*map(bool, groups)], bool)
                usable = np.flatnonzero(~Pairs(own, own).unusable() & has_group)
                texts.append(own.take(usable))
                names += [groups[row] for row in usable]
                skipped += len(filled) - len(usable)
    return GroupedFiles(as_grouped(pa.concat_arrays(texts), names), skipped, columns)


def _columns(source: InputFile) -> list[int]:
    if source.row_count == 0:
        raise source.error("there are no texts")
    group = named_column(source, source.options.label or "")
    if group in source.nested or pa.types.is_nested(source.schema.types[group]):
        raise source.error(f"{source.schema.names[group]!r} holds an object or a list, not a group")
    if len(source.schema) == 1:
        raise source.error("found one column, but two are needed; name the --delimiter")
    (text,) = text_columns(source, apart_from=group)
    if text == group:
        raise source.error("--column and --group name the same column")
    return [text, group]


def _name(cell: Any) -> str:
    """Empty for a missing group. 7, 7.0 and "7" are one group, as formats differ in their types."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if is_missing_group(cell) else str(cell).strip()

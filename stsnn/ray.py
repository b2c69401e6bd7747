"""Scoring a Ray Data dataset. Needs the `ray` extra; see docs/ray.md."""

import os
from pathlib import Path
from typing import Any

from stsnn.jobs.ray import add_scores
from stsnn.jobs.score import ScoreOptions
from stsnn.storage.arrays import read_stored
from stsnn.storage.manifest import find_checkpoint

__all__ = ["score_dataset"]


def score_dataset(
    dataset: Any,
    columns: tuple[str, str],
    model: str | os.PathLike[str] = "default",
    *,
    device: str = "cpu",
    engine: str = "auto",
    domain: str | None = None,
    skip_errors: bool = False,
    actors: int | None = None,
    equivalence: bool = False,
) -> Any:
    """`dataset` with a `similarity` column, from a `map_batches` stage with a scorer in each actor.

    An actor takes one CPU, or one GPU if `device` is "cuda". Ray scales their number, unless
    `actors` fixes it. Each score stays with its row, but Ray does not keep the rows' order.
    `equivalence` adds a column of that name too. Each actor takes `engine` as `stsnn.load` does.
    """
    stored = read_stored(find_checkpoint(model if isinstance(model, str) else Path(model)))
    options = ScoreOptions(domain, skip_errors, equivalence=equivalence)
    return add_scores(dataset, stored, columns, device, engine, options, actors)

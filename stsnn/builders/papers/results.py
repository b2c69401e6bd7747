"""Our figures beside a paper's, on the *SEM 2013 test sets."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

from stsnn.builders.regression import Examples
from stsnn.errors import InputError
from stsnn.evaluation.metrics import measure

SET_SIZES = {"headlines": 750, "OnWN": 561, "FNWN": 189, "SMT": 750}
PUBLIC_SETS = ("headlines", "OnWN", "FNWN")


@dataclasses.dataclass(frozen=True)
class Row:
    """Pearson correlations by test set, and `mean`: that of the public three, weighted by size."""

    name: str
    ours: dict[str, float]
    paper: dict[str, float]


@dataclasses.dataclass(frozen=True)
class ResultTable:
    title: str
    rows: list[Row]


def training_files(data: Path) -> list[Path]:
    paths = sorted((data / "sts2012").glob("*.tsv"))
    if not paths:
        raise InputError(f"{data / 'sts2012'} has no .tsv files; scripts/fetch_data.py gets them")
    return paths


def test_files(data: Path, smt: Path | None) -> dict[str, Path]:
    """The public sets, and SMT if it is given or lies beside them."""
    paths = {name: data / f"sts2013/{name}.test.tsv" for name in SET_SIZES}
    if smt is not None:
        paths["SMT"] = smt
    elif not paths["SMT"].exists():
        del paths["SMT"]
    return paths


def compare(
    name: str,
    paper: Sequence[float],
    tests: Mapping[str, Examples],
    predict: Callable[[str], Tensor],
) -> Row:
    """`paper` has a figure for each of the four sets, and `predict` gives a set's scores."""
    ours = {
        test: measure(
            predict(test).detach().double().numpy(), examples.labels.double().numpy()
        ).pearson
        for test, examples in tests.items()
    }
    theirs = dict(zip(SET_SIZES, paper, strict=True))
    weights = [SET_SIZES[test] for test in PUBLIC_SETS]
    for figures in (ours, theirs):
        figures["mean"] = float(
            np.average([figures[test] for test in PUBLIC_SETS], weights=weights)
        )
    return Row(name, ours, theirs)

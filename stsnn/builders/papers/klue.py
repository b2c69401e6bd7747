"""Tables 1 to 4 of Greiner et al. 2013."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from sklearn.linear_model import BayesianRidge, LinearRegression, Ridge
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from torch import Tensor

from stsnn.builders.assemble import read_examples, read_sets
from stsnn.builders.papers import results
from stsnn.builders.papers.readings import NLTK_MEASURES, Reading
from stsnn.builders.papers.results import ResultTable, Row
from stsnn.builders.regression import Examples
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.storage.checkpoint import load_checkpoint
from stsnn.storage.manifest import find_checkpoint

_SUBMITTED_POOLS = {"headlines": "def+smt", "OnWN": "def", "FNWN": "def", "SMT": "smt"}
_SUBMITTED = (0.65102, 0.68693, 0.41887, 0.33599)

_LEARNERS = [
    ("ridge", Ridge(), _SUBMITTED),
    ("linear", LinearRegression(), (0.65184, 0.68118, 0.39707, 0.32756)),
    ("Bayesian ridge", BayesianRidge(), (0.65164, 0.68962, 0.42344, 0.33003)),
    ("SVR", SVR(), (0.52208, 0.73330, 0.40479, 0.30810)),
    ("decision tree", DecisionTreeRegressor(random_state=0), (0.29320, 0.50633, 0.05022, 0.17072)),
]
_ALPHAS = {
    1: _SUBMITTED,
    0.01: (0.65184, 0.68129, 0.39773, 0.32773),
    0.1: (0.65186, 0.68224, 0.40246, 0.32900),
    0.5: (0.65161, 0.68492, 0.41346, 0.33311),
    0.9: (0.65114, 0.68660, 0.41816, 0.33560),
    2: (0.64941, 0.68917, 0.42290, 0.33830),
    5: (0.64394, 0.69197, 0.42265, 0.33669),
}
_POOLS = {
    "def": (0.65440, 0.68693, 0.41887, 0.32694),
    "smt": (0.65322, 0.62643, 0.24895, 0.33599),
    "def+smt": (0.65102, 0.59665, 0.24953, 0.33867),
    "msr": (0.63633, 0.73396, 0.43073, 0.33168),
    "def+smt+msr": (0.65008, 0.65093, 0.39636, 0.28645),
}
# The paper's name for a group, a pattern for its features' names, and the paper's figures.
_GROUPS = [
    ("wp500", r"\.window\..*alignment", (0.57099, 0.59199, 0.31740, 0.31320)),
    ("wp500-long", r"\.window\..*_long", (0.57837, 0.59012, 0.30909, 0.30075)),
    ("wp500-short", r"\.window\..*_short", (0.58271, 0.58845, 0.34205, 0.29474)),
    ("dm", r"\.dm\..*alignment", (0.42129, 0.55945, 0.21139, 0.27426)),
    ("dm-long", r"\.dm\..*_long", (0.40709, 0.56511, 0.28993, 0.23826)),
    ("dm-short", r"\.dm\..*_short", (0.44780, 0.53555, 0.28709, 0.24484)),
    ("WN", r"\.wordnet\.", (0.63654, 0.65149, 0.41025, 0.35624)),
    ("WN-long", r"\.wordnet\..*_long", (0.62749, 0.63828, 0.39684, 0.33399)),
    ("WN-short", r"\.wordnet\..*_short", (0.64986, 0.66175, 0.41441, 0.33350)),
    ("bow", r"z_score", (0.52384, 0.74046, 0.31917, 0.24611)),
    ("bow-wp500", r"\.window\..*z_score", (0.52726, 0.73624, 0.32797, 0.24460)),
    ("bow-dm", r"\.dm\..*z_score", (0.21908, 0.66873, 0.17096, 0.20176)),
    ("all", "", _SUBMITTED),
]


def reproduce(data: Path, smt: Path | None) -> list[ResultTable]:
    """The tables keep to the paper in z-scores and unknown words; the shipped model does not."""
    model = Reading.shipped("klue").with_measures(NLTK_MEASURES).model()
    paths = results.test_files(data, smt)
    training = results.training_files(data)
    sets = read_sets(model, training, within_file=True)
    tests = {name: read_examples(model, path, within_file=True) for name, path in paths.items()}
    members = model.config.training["pools"] | {"def+smt+msr": list(sets)}
    pools = {pool: Examples.join([sets[name] for name in names]) for pool, names in members.items()}

    def run(
        name: str,
        paper: Sequence[float],
        learner: Any = None,
        pool_of: Mapping[str, str] = _SUBMITTED_POOLS,
        pattern: str = "",
    ) -> Row:
        columns = [
            at for at, feature in enumerate(model.feature_names) if re.search(pattern, feature)
        ]

        def predict(test: str) -> Tensor:
            train, held_out = pools[pool_of[test]].columns(columns), tests[test].columns(columns)
            fitted = (learner or Ridge()).fit(train.features.double().numpy(), train.labels.numpy())
            return torch.from_numpy(fitted.predict(held_out.features.double().numpy())).clamp(0, 5)

        return results.compare(name, paper, tests, predict)

    runner = tensor_runner(load_checkpoint(find_checkpoint("klue")).model)

    def shipped(name: str, domains: Mapping[str, str]) -> Row:
        def predict(test: str) -> Tensor:
            pairs = read_labelled(paths[test], ReadOptions())[0]
            return torch.from_numpy(runner.scores(pairs, None, domains.get(test)))

        return results.compare(name, _SUBMITTED, tests, predict)

    by_pool = [
        run(pool, paper, pool_of=dict.fromkeys(tests, pool)) for pool, paper in _POOLS.items()
    ]
    as_shipped = [shipped("shipped", _SUBMITTED_POOLS), shipped("shipped, no domain", {})]
    return [
        ResultTable(
            "Table 1: learners", [run(name, paper, learner) for name, learner, paper in _LEARNERS]
        ),
        ResultTable(
            "Table 2: ridge alpha", [run(str(a), paper, Ridge(a)) for a, paper in _ALPHAS.items()]
        ),
        ResultTable("Table 3: training pools", [*by_pool, run("submitted", _SUBMITTED)]),
        ResultTable(
            "Table 4: feature groups", [run(n, paper, pattern=p) for n, p, paper in _GROUPS]
        ),
        ResultTable(
            "The shipped model, with the submitted pools as domains and without", as_shipped
        ),
    ]

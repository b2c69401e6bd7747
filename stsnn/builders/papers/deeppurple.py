"""Tables 1 and 2 of Malandrakis et al. 2013."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor

from stsnn.builders.assemble import fit_on_sets, read_examples, read_sets
from stsnn.builders.papers import results
from stsnn.builders.papers.results import ResultTable, Row
from stsnn.model.config import Config
from stsnn.storage.checkpoint import load_checkpoint
from stsnn.storage.manifest import find_checkpoint

# The domain of each test set. A set that is not named goes to the fallback head.
_BY_FILE_NAME = {"OnWN": "OnWN"}
_ADAPTED = {"headlines": "SMTnews", "OnWN": "OnWN", "FNWN": "OnWN", "SMT": "SMTeuroparl"}

_LEXICAL, _STRING, _AFFECT = ("hit_rate",), ("skip_bigrams", "containment"), ("valence", "arousal")
_ALL = _LEXICAL + _STRING + _AFFECT


def reproduce(data: Path, smt: Path | None) -> list[ResultTable]:
    """Fit each run's head on the 2012 sets, and measure its own output on the 2013 sets."""
    model, by_length = (
        load_checkpoint(find_checkpoint(name)).model for name in ("deeppurple", "deeppurple-length")
    )
    sets = read_sets(model, results.training_files(data))
    tests = {
        name: read_examples(model, path) for name, path in results.test_files(data, smt).items()
    }

    def run(
        name: str,
        paper: Sequence[float],
        families: Sequence[str] = _ALL,
        config: Config = model.config,
        domains: Mapping[str, str] = _BY_FILE_NAME,
    ) -> Row:
        names = enumerate(model.feature_names)
        columns = [at for at, feature in names if any(family in feature for family in families)]
        kept = [model.feature_names[at] for at in columns]
        head = dataclasses.replace(config, keep=kept).make_head()
        fit_on_sets(
            head, {key: item.columns(columns) for key, item in sets.items()}, config.training
        )

        def predict(test: str) -> Tensor:
            domain = model.domains.index(domains[test]) if test in domains else -1
            scores: Tensor = head(tests[test].columns(columns).inputs(domain))
            return scores

        return results.compare(name, paper, tests, predict)

    by_features = [
        run("L", (0.68, 0.51, 0.23, 0.25), _LEXICAL),
        run("L+S", (0.69, 0.49, 0.23, 0.26), _LEXICAL + _STRING),
        run("L+S+A", (0.69, 0.51, 0.27, 0.28)),
    ]
    by_run = [
        run("linear", (0.69, 0.51, 0.27, 0.28)),
        run("length", (0.65, 0.51, 0.25, 0.28), config=by_length.config),
        run("adapt", (0.62, 0.51, 0.33, 0.30), domains=_ADAPTED),
    ]
    return [
        ResultTable("Table 1: lexical (L), string (S) and affect (A) features", by_features),
        ResultTable("Table 2: the three runs", by_run),
    ]

"""A model from a config, ready-made parts and labelled files."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from stsnn.builders.regression import Examples, fit_ridge, select_backward
from stsnn.errors import ConfigError
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.model.config import Config
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.references import refer_within_file, store_references
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.storage.checkpoint import Checkpoint
from stsnn.storage.manifest import Sources
from stsnn.storage.table_file import table_type

Parts = dict[str, tuple[Any, Sources]]  # by part name: the module, and what it was built from


def parts_of(checkpoint: Checkpoint) -> Parts:
    return {
        name: (part, checkpoint.sources[name]) for name, part in checkpoint.model.parts().items()
    }


def unfitted(config: Config, parts: Parts) -> Checkpoint:
    for name in config.part_names():
        if name not in parts:
            raise ConfigError(f"the config needs {name}, but there is only {', '.join(parts)}")
    for name, spec in config.tables.items():
        if (found := table_type(parts[f"table.{name}"][0])) != spec["type"]:
            raise ConfigError(
                f"table {name!r} has type {found}, but the config says {spec['type']}"
            )
    model = SimilarityModel(config, {name: parts[name][0] for name in config.part_names()})
    return Checkpoint(model.eval(), {name: parts[name][1] for name in config.part_names()})


def read_examples(model: SimilarityModel, path: Path, within_file: bool = False) -> Examples:
    pairs, labels, _ = read_labelled(path, ReadOptions(label_range=(0, 5)))
    if within_file:
        refer_within_file(model, pairs)
    columns = torch.from_numpy(tensor_runner(model).run(pairs, "head_inputs"))
    return Examples(columns[:, :-2], columns[:, -2].contiguous(), torch.tensor(labels).float())


def read_sets(
    model: SimilarityModel, paths: Sequence[Path], within_file: bool = False
) -> dict[str, Examples]:
    """The examples of each set. A file belongs to the set that its name gives, up to a dot."""
    groups: dict[str, list[Examples]] = {}
    for path in paths:
        groups.setdefault(path.name.split(".")[0], []).append(
            read_examples(model, path, within_file)
        )
    return {name: Examples.join(group) for name, group in groups.items()}


def fit_on_sets(head: Any, sets: Mapping[str, Examples], training: Mapping[str, Any]) -> None:
    """A domain learns from the set of its name, or from its entry in the config's `pools`."""
    by_domain = dict(sets)
    for domain, names in training.get("pools", {}).items():
        if set(names) <= set(sets):
            by_domain[domain] = Examples.join([sets[name] for name in names])
    fit_ridge(head, Examples.join(list(sets.values())), ridge_alpha(training), by_domain)


def ridge_alpha(training: Mapping[str, Any]) -> float:
    alpha = training.get("ridge_alpha", 1.0)
    if not isinstance(alpha, int | float) or alpha <= 0:
        raise ConfigError(f"ridge_alpha must be a positive number, not {alpha!r}")
    return float(alpha)


def assemble(
    config: Config, parts: Parts, paths: Sequence[Path], select: bool = False
) -> Checkpoint:
    """With `select`, backward selection first cuts the config's features down."""
    if select and config.head.get("groups"):
        raise ConfigError("--select cannot drop features that the head's groups name; omit it")
    checkpoint = unfitted(config, parts)
    if checkpoint.model.z_scores():
        store_references(
            checkpoint.model, Pairs.join([read_labelled(path, ReadOptions())[0] for path in paths])
        )
    sets = read_sets(checkpoint.model, paths)
    if select:
        columns = select_backward(Examples.join(list(sets.values())), ridge_alpha(config.training))
        keep = [checkpoint.model.feature_names[column] for column in columns]
        return assemble(dataclasses.replace(config, keep=keep), parts, paths)

    fit_on_sets(checkpoint.model.head, sets, config.training)
    terms = config.training.get("terms", "not stated")
    credits = [{"name": name, "terms": terms, "pairs": len(found)} for name, found in sets.items()]
    checkpoint.sources["head"] = credits
    if checkpoint.model.z_scores():
        checkpoint.sources["references"] = credits
    return checkpoint

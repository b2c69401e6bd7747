"""The description of a model: its tables, features, head and training recipe."""

import dataclasses
import inspect
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from stsnn.errors import ConfigError
from stsnn.features import FEATURE_TYPES
from stsnn.features.base import Feature
from stsnn.heads import HEAD_TYPES
from stsnn.tables import TABLE_TYPES


@dataclasses.dataclass(frozen=True)
class Config:
    """Each table, feature and head is a mapping with a `type` and that type's options."""

    tables: dict[str, dict[str, Any]]
    features: list[dict[str, Any]]
    head: dict[str, Any]
    training: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.tables, Mapping):
            raise ConfigError("'tables' must map each table's name to its settings")
        if not isinstance(self.features, list) or not self.features:
            raise ConfigError("'features' must be a list of one or more features")
        for name, table in self.tables.items():
            if not str(name).isidentifier():
                raise ConfigError(f"table name {name!r} must be letters, digits and underscores")
            _check_type(table, TABLE_TYPES, "table")
        _check_type(self.head, HEAD_TYPES, "head")

        features = self.make_features()
        for feature in features:
            if feature.table and feature.table not in self.tables:
                raise ConfigError(f"a feature uses table {feature.table!r}, which is not defined")
        names = [name for feature in features for name in feature.names]
        for name in names:
            if names.count(name) > 1:
                raise ConfigError(f"feature {name!r} is listed twice")

    @classmethod
    def from_mapping(cls, settings: Any) -> "Config":
        try:
            inspect.signature(cls).bind(**settings)
        except TypeError as error:
            raise ConfigError(f"a config has tables, features, head, training: {error}") from error
        return cls(**settings)

    @classmethod
    def from_yaml(cls, path: Path) -> "Config":
        import yaml  # scoring never reads YAML

        try:
            return cls.from_mapping(yaml.safe_load(path.read_bytes()))
        except (OSError, yaml.YAMLError, ConfigError) as error:
            raise ConfigError(f"{path}: {' '.join(str(error).split())}") from error

    def make_features(self) -> list[Feature]:
        return [_make(spec, FEATURE_TYPES, "feature") for spec in self.features]

    def make_head(self, feature_count: int) -> Any:
        return _make(self.head, HEAD_TYPES, "head", feature_count)


def _check_type(spec: Any, types: Collection[str], role: str) -> None:
    name = spec.get("type") if isinstance(spec, Mapping) else None
    if not isinstance(name, str) or name not in types:
        raise ConfigError(f"{role} {spec!r} needs a 'type' out of: {', '.join(types)}")


def _make(spec: dict[str, Any], types: Mapping[str, type], role: str, *arguments: Any) -> Any:
    _check_type(spec, types, role)
    options = {key: value for key, value in spec.items() if key != "type"}
    try:
        return types[spec["type"]](*arguments, **options)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{role} {spec['type']!r}: {error}") from error

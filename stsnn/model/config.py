"""The description of a model, and the modules that it stands for. See docs/building.md."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from stsnn.annotate.annotator import Annotator
from stsnn.annotate.stanza import StanzaAnnotator
from stsnn.equivalence.costs import Equivalence
from stsnn.errors import ConfigError, UnknownRuleError
from stsnn.features import FEATURE_TYPES
from stsnn.features.base import Feature
from stsnn.heads.additive import AdditiveHead
from stsnn.heads.base import Head
from stsnn.heads.gated import LengthGatedHead, PerDomainHead
from stsnn.heads.linear import LinearHead
from stsnn.model.spelling import Spelling
from stsnn.model.torch_state import plain_torch
from stsnn.model.view import View, WordChoice
from stsnn.tables import TABLE_TYPES

Spec = dict[str, Any]  # a `type`, and that type's options

# The rules that are code, not data: the hashes of words and buckets, and the reading of digits and
# of quantities of several words. Changed rules get a new name, and the old ones stay.
# A ranker is a file, checkpoints/rules/ranker-NAME.json. A config that names none gets the first.
RULE_SETS = {
    "hashing": ("splitmix64-1",),
    "numbers": ("english-1",),
    "ranker": ("english-1", "english-2"),
}
_SPELLING_TYPES = {f"respelling-{v}": functools.partial(Spelling, v) for v in (1, 2)}
_EQUIVALENCE_TYPES = {f"equivalence-{v}": functools.partial(Equivalence, v) for v in (1, 2)}
DEFAULT_RULE_SETS = {"hashing": "splitmix64-1", "numbers": "english-1"}


@dataclasses.dataclass(frozen=True)
class Config:
    tables: dict[str, Spec]
    features: list[Spec]
    head: Spec
    annotator: Spec | None = None
    keep: list[str] | None = None  # the feature columns that the head sees; all, by default
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    rule_sets: dict[str, str] = dataclasses.field(default_factory=lambda: dict(DEFAULT_RULE_SETS))
    spelling: Spec | None = None
    equivalence: Spec | None = None

    @plain_torch()  # the checks build modules
    def __post_init__(self) -> None:
        _check_rule_sets(self.rule_sets)
        if not isinstance(self.tables, Mapping):
            raise ConfigError("'tables' must map each table's name to its settings")
        if not isinstance(self.features, list) or not self.features:
            raise ConfigError("'features' must be a list of one or more features")
        for name, table in self.tables.items():
            if not str(name).isidentifier():
                raise ConfigError(f"table name {name!r} must be letters, digits and underscores")
            _check_type(table, TABLE_TYPES, "table")
        if self.annotator is not None:
            _check_type(self.annotator, ("tensor", "stanza"), "annotator")

        if self.equivalence is not None and self.spelling is None:
            raise ConfigError("'equivalence' needs 'spelling'")
        for _, reader in self.readers():
            for name, _ in reader.needs():
                if name not in self.tables:
                    raise ConfigError(f"a feature uses table {name!r}, which is not defined")
        for choice, feature in self._features():
            if self.spelling is None and feature.reads_tokens:
                raise ConfigError(f"feature {feature.names[0]!r} needs 'spelling'")
            if self.spelling is not None and not choice.is_plain:
                raise ConfigError("a model with 'spelling' takes no 'form' or 'words'")
            if self.annotator is None and not choice.is_plain:
                raise ConfigError(
                    "'form' and 'words' need an annotator: add annotator: {type: tensor}"
                )
        self.make_head()

    @classmethod
    def from_mapping(cls, settings: Any) -> "Config":
        try:
            inspect.signature(cls).bind(**settings)
        except TypeError as error:
            kind = UnknownRuleError if _only_has_extras(cls, settings) else ConfigError
            raise kind(f"a config has tables, features and a head: {error}") from error
        return cls(**settings)

    @classmethod
    def from_yaml(cls, path: Path) -> "Config":
        import yaml  # scoring never reads YAML

        try:
            return cls.from_mapping(yaml.safe_load(path.read_bytes()))
        except (OSError, yaml.YAMLError, ConfigError) as error:
            raise ConfigError(f"{path}: {' '.join(str(error).split())}") from error

    def spelled_out(self) -> "Config":
        """The same model with every option stated, so that no default can change its meaning."""
        return dataclasses.replace(
            self,
            features=[
                _with_defaults(spec, FEATURE_TYPES[spec["type"]], WordChoice)
                for spec in self.features
            ],
            head=_spelled_out_head(self.head),
            spelling=self.spelling and _with_defaults(self.spelling, Spelling),
            equivalence=self.equivalence and _with_defaults(self.equivalence, Equivalence),
            rule_sets=DEFAULT_RULE_SETS | self.rule_sets,
        )

    def feature_names(self) -> list[str]:
        names = [choice.prefix() + name for choice, item in self._features() for name in item.names]
        if self.keep is not None and (not isinstance(self.keep, list) or not self.keep):
            raise ConfigError("'keep' must be a list of one or more feature names")
        for name in self.keep or names:
            if names.count(name) != 1:
                problem = "is listed twice" if name in names else f"is not among {', '.join(names)}"
                raise ConfigError(f"feature {name!r} {problem}")
        return self.keep or names

    def make_views(self) -> list[View]:
        """The features that have a kept column, grouped by the words that they read."""
        kept = set(self.feature_names())
        groups: dict[str, tuple[WordChoice, list[Feature]]] = {}
        for choice, feature in self._features():
            if any(choice.prefix() + name in kept for name in feature.names):
                groups.setdefault(choice.prefix(), (choice, []))[1].append(feature)
        return [View(*group) for group in groups.values()]

    def make_head(self) -> Head:
        head: Head = _make(self.head, _HEAD_TYPES, "head", self.feature_names())
        return head

    def make_spelling(self) -> Spelling | None:
        spelling: Spelling | None = None
        if self.spelling is not None:
            spelling = _make(self.spelling, _SPELLING_TYPES, "spelling")
        return spelling

    def make_equivalence(self) -> Equivalence | None:
        if self.equivalence is None or (spelling := self.make_spelling()) is None:
            return None
        tables = spelling.table, spelling.cues
        equivalence: Equivalence = _make(
            self.equivalence, _EQUIVALENCE_TYPES, "equivalence", *tables
        )
        return equivalence

    def readers(self) -> list[tuple[str, Feature | Spelling | Equivalence]]:
        """All that needs tables, each with a name for messages."""
        others = {"spelling": self.make_spelling(), "equivalence": self.make_equivalence()}
        return [
            *((feature.names[0], feature) for _, feature in self._features()),
            *((name, part) for name, part in others.items() if part is not None),
        ]

    def make_annotator(self, parts: Mapping[str, Any]) -> Annotator | None:
        if self.annotator is None:
            return None
        tables = (parts["tagger"], parts["word_forms"])
        if self.annotator["type"] == "stanza":
            tables = (*tables, parts["folding"])  # type: ignore[assignment]
        types = {"tensor": Annotator, "stanza": StanzaAnnotator}
        annotator: Annotator = _make(self.annotator, types, "annotator", *tables)
        return annotator

    def part_names(self) -> list[str]:
        """The stored parts that the model is assembled from, apart from its head."""
        annotation = ["tagger", "word_forms"] if self.annotator else []
        return ["folding", *annotation, *(f"table.{name}" for name in self.tables)]

    def _features(self) -> list[tuple[WordChoice, Feature]]:
        return [_make_feature(spec) for spec in self.features]


def _per_domain_head(
    names: list[str], domains: list[str], head: Spec | None = None, fallback: Spec | None = None
) -> PerDomainHead:
    if not isinstance(domains, list) or not domains:
        raise ValueError("'domains' must be a list of one or more names")

    def make(spec: Spec | None) -> Any:
        return _make(spec or _INNER_HEAD, _SINGLE_HEAD_TYPES, "head", names)

    return PerDomainHead({str(domain): make(head) for domain in domains}, make(fallback))


def _linear_head(names: list[str]) -> LinearHead:
    return LinearHead(len(names))


def _length_gated_head(names: list[str], bounds: Sequence[float] = (10, 20, 30)) -> LengthGatedHead:
    return LengthGatedHead(len(names), bounds)


_INNER_HEAD: Spec = {"type": "linear"}
_SINGLE_HEAD_TYPES: dict[str, Any] = {"linear": _linear_head, "length_gated": _length_gated_head}
_HEAD_TYPES: dict[str, Any] = _SINGLE_HEAD_TYPES | {
    "per_domain": _per_domain_head,
    "additive": AdditiveHead,
}


def _make_feature(spec: Spec) -> tuple[WordChoice, Feature]:
    _check_type(spec, FEATURE_TYPES, "feature")
    chosen: Spec = {key: spec[key] for key in ("form", "words") if key in spec}
    others = {key: value for key, value in spec.items() if key not in chosen}
    choice = _make({"type": spec["type"], **chosen}, {spec["type"]: WordChoice}, "feature")
    return choice, _make(others, FEATURE_TYPES, "feature")


def _spelled_out_head(spec: Spec) -> Spec:
    spec = _with_defaults(spec, _HEAD_TYPES[spec["type"]])
    if spec["type"] == "per_domain":
        spec |= {key: _spelled_out_head(spec[key] or _INNER_HEAD) for key in ("head", "fallback")}
    return spec


def _with_defaults(spec: Spec, *kinds: Callable[..., Any]) -> Spec:
    defaults = {
        name: list(option.default) if isinstance(option.default, tuple) else option.default
        for kind in kinds
        for name, option in inspect.signature(kind).parameters.items()
        if option.default is not option.empty
    }
    return spec | {name: value for name, value in defaults.items() if name not in spec}


def _only_has_extras(kind: Callable[..., Any], options: Any, *arguments: Any) -> bool:
    """Whether `kind` lacks some of `options` and would take the rest, as from a later release."""
    signature = inspect.signature(kind)
    kinds = {option.kind for option in signature.parameters.values()}
    if not isinstance(options, Mapping) or inspect.Parameter.VAR_KEYWORD in kinds:
        return False
    known = {name: value for name, value in options.items() if name in signature.parameters}
    try:
        signature.bind(*arguments, **known)
    except TypeError:
        return False
    return len(known) < len(options)


def _check_rule_sets(rule_sets: Any) -> None:
    if not isinstance(rule_sets, Mapping):
        raise ConfigError(f"'rule_sets' must map {' and '.join(RULE_SETS)} to a name each")
    for rules, name in rule_sets.items():
        if rules not in RULE_SETS:
            raise UnknownRuleError(f"'rule_sets' has {' and '.join(RULE_SETS)}, not {rules!r}")
        if name not in RULE_SETS[rules]:
            kind = UnknownRuleError if isinstance(name, str) else ConfigError
            raise kind(f"the {rules} rule set is {' or '.join(RULE_SETS[rules])}, not {name!r}")


def _check_type(spec: Any, types: Collection[str], role: str) -> None:
    name = spec.get("type") if isinstance(spec, Mapping) else None
    if not isinstance(name, str) or name not in types:
        kind = UnknownRuleError if isinstance(name, str) else ConfigError
        raise kind(f"{role} {spec!r} needs a 'type' out of: {', '.join(types)}")


def _make(spec: Spec, types: Mapping[str, Callable[..., Any]], role: str, *arguments: Any) -> Any:
    _check_type(spec, types, role)
    options = {key: value for key, value in spec.items() if key != "type"}
    try:
        return types[spec["type"]](*arguments, **options)
    except (TypeError, ValueError) as error:
        is_unknown = _only_has_extras(types[spec["type"]], options, *arguments)
        kind = UnknownRuleError if is_unknown else ConfigError
        raise kind(f"{role} {spec['type']!r}: {error}") from error

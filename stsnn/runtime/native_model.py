"""A checkpoint of `default`'s kind as the flat set of arrays that the native engine reads."""

from typing import Any, NamedTuple

import numpy as np

from stsnn.heads.groups import columns_by_group
from stsnn.storage.arrays import Arrays, StoredCheckpoint

_PAIRS = "row_sizes columns levels"
_LAYERS = "hidden_weights hidden_biases output_weights output_biases"
# Each table's type and tensors
_TABLES = {
    "vectors": ("word_vectors", "spellings vectors log_weights piece_vectors piece_weights"),
    "matches": ("integer_vectors", "spellings vectors log_weights piece_vectors unknown_scale"),
    "network": ("word_network", f"spellings vectors {_LAYERS}"),
    "cues": ("cues", f"spellings flags values {_PAIRS}"),
    "spellings": ("spellings", f"spellings flags classes standards lemmas long_forms {_PAIRS}"),
    "costs": ("word_costs", f"class_vectors {_LAYERS}"),
}
_TENSORS = {f"table.{name}": tensors for name, (_, tensors) in _TABLES.items()} | {
    "folding": "range_starts range_codes range_marks joiners clitics",
    "head": "slopes shifts weight bias",
}
_OPTIONAL: dict[str, set[str]] = {}  # by part, the tensors that earlier models lack
_WINDOW = (
    "window_classes window_rows window_biases gate_weights "
    "sum_weights sum_scales output_weights output_scales"
)
_MATCHES = {"table": "matches", "measure": "similarity"}
# What the engine has fused, in order. An option of None may be any number, and is a setting.
_FEATURES: list[dict[str, Any]] = [
    {"type": "centroid", "table": "vectors"},
    {"type": "alignment", **_MATCHES},
    {"type": "match_profile", **_MATCHES, "levels": None, "unmatched_scale": None},
    {"type": "word_network", "table": "matches", "network": "network"},
    {"type": "lengths", "scale": None},
    {"type": "signs"},
    {"type": "negation", "table": "cues", "affixes": False},
    {"type": "antonyms", "table": "cues"},
    {"type": "numbers", "table": "cues"},
    {"type": "word_order", **_MATCHES, "cues": "cues", "link_floor": None, "link_margin": None},
]


class _Versions(NamedTuple):
    """The names of a rule set or a type of table, from version 1 on. The version is a setting."""

    setting: str
    names: tuple[str, ...]


_RESPELLING = _Versions("spelling_version", ("respelling-1", "respelling-2"))
_EQUIVALENCE = _Versions("equivalence_version", ("equivalence-1", "equivalence-2"))
_VECTORS = _Versions("vectors_version", ("word_vectors", "contextual_vectors"))
_CONFIG = {
    "tables": {name: {"type": kind} for name, (kind, _) in _TABLES.items()}
    | {"vectors": {"type": _VECTORS}},
    "features": [feature | {"form": "surface", "words": "all"} for feature in _FEATURES],
    "head": {"type": "additive", "groups": ..., "units": None},
    "annotator": False,
    "keep": False,
    "training": ...,
    "rule_sets": {"hashing": "splitmix64-1", "numbers": "english-1"},
    "spelling": {"type": _RESPELLING, "table": "spellings", "cues": "cues"}
    | dict.fromkeys(
        ["reach", "respelling_reach", "question_words", "respelled_score", "highest_score"]
    ),
    "equivalence": {"type": _EQUIVALENCE, "table": "matches", "costs": "costs"}
    | dict.fromkeys(["decisive_cost", "least_synonymy", "unmatched_cost"]),
}


def native_arrays(stored: StoredCheckpoint) -> Arrays | None:
    """None for a model of another kind."""
    config, settings = stored.manifest.get("config"), {}  # type: ignore[var-annotated]
    names = {
        part: set(arrays) - _OPTIONAL.get(part, set()) for part, arrays in stored.parts.items()
    }
    required = {part: set(tensors.split()) for part, tensors in _TENSORS.items()}
    if not _fits(config, _CONFIG, "", settings):
        return None
    if settings.pop(_VECTORS.setting) > 1:  # the engine tells by the tensors
        required["table.vectors"] |= set(_WINDOW.split())
    if names != required:
        return None
    arrays = {f"settings.{name}": np.array([value], np.float64) for name, value in settings.items()}
    for part, own in stored.parts.items():
        prefix = "text" if part == "folding" else part.removeprefix("table.")
        arrays |= {f"{prefix}.{name}": array for name, array in own.items()}

    features, head = stored.manifest["feature_names"], stored.manifest["config"]["head"]
    groups = columns_by_group(features, head["groups"] or {}).values()
    sees = np.array([np.isin(np.arange(len(features)), own) for own, _ in groups]).T
    arrays["head.slopes"] = arrays["head.slopes"] * sees.repeat(head["units"], axis=1)
    arrays["head.gates"] = np.repeat([gate + 1 for _, gate in groups], head["units"])
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def _fits(value: Any, pattern: Any, name: str, settings: dict[str, float]) -> bool:
    """In `pattern`, `...` takes anything, False takes nothing, and None a number for `settings`."""
    if isinstance(pattern, dict):
        # A config may name a ranker, which only search reads.
        is_alike = isinstance(value, dict) and value.keys() - {"ranker"} == pattern.keys()
        return is_alike and all(_fits(value[key], pattern[key], key, settings) for key in pattern)
    if isinstance(pattern, list):
        is_alike = isinstance(value, list) and len(value) == len(pattern)
        return is_alike and all(
            _fits(*both, name, settings) for both in zip(value, pattern, strict=True)
        )
    if isinstance(pattern, _Versions) and value in pattern.names:
        settings[pattern.setting] = pattern.names.index(value) + 1
        return True
    if pattern is None:
        settings[name] = value
        return isinstance(value, int | float)
    return pattern is ... or (not value if pattern is False else bool(value == pattern))

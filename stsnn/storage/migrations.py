"""Bringing what an earlier release stored up to the current format. See docs/checkpoints.md.

Nothing here imports torch or reads a default from the code: the literals record what a version
meant, and must not follow later changes.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stsnn.errors import CheckpointError

FORMAT_VERSION = 2

Manifest = dict[str, Any]  # a checkpoint's stsnn.json, or a table file's metadata
Tensors = dict[str, Any]  # by name, in the reader's own array type
Pack = Callable[[Sequence[str]], Any]  # strings as a uint8 array of UTF-8, a line each

VERSION_1_JOINERS = (
    "decimal_point",
    "minus",
    "clock",
    "thousands",
    "initials",
    "apostrophe",
    "negation",
)
VERSION_1_CLITICS = ("s", "d", "m", "re", "ve", "ll")
VERSION_1_RULE_SETS = {"hashing": "splitmix64-1", "numbers": "english-1"}
VERSION_1_WORD_CHOICE = {"form": "surface", "words": "all"}
VERSION_1_FEATURES: dict[str, dict[str, Any]] = {
    "alignment": {"measure": "similarity"},
    "containment": {"max_order": 2, "normalise": "mean"},
    "hard_hit_rates": {"max_order": 4},
    "lengths": {"scale": 10.0},
    "match_profile": {"measure": "similarity", "levels": 5, "unmatched_scale": 2.0},
    "negation": {"affixes": False},
    "soft_containment": {"max_order": 2, "measure": "similarity"},
    "soft_hit_rates": {"max_order": 4, "measure": "similarity"},
    "word_lcs": {"measure": "similarity"},
    "word_order": {"cues": "cues", "measure": "similarity", "link_floor": 0.7, "link_margin": 0.15},
}
VERSION_1_HEADS: dict[str, dict[str, Any]] = {
    "additive": {"groups": None, "units": 6},
    "length_gated": {"bounds": [10, 20, 30]},
}
# Options that came without a new version, and what a config that lacks them meant. A release that
# does not know one reports the config as too new.
ADDED_OPTIONS: dict[str, dict[str, Any]] = {"centroid_z_score": {"limit": 20.0}}


class Step(NamedTuple):
    """From one version to the next. Each function changes its arguments in place."""

    manifest: Callable[[Manifest], None]
    parts: Callable[[dict[str, Tensors], Pack], None]  # a checkpoint's tensors, by part
    table: Callable[[Manifest, Tensors], None]  # a table file


def _manifest_1_to_2(manifest: Manifest) -> None:
    config = manifest["config"]
    config.setdefault("rule_sets", dict(VERSION_1_RULE_SETS))
    config.setdefault("spelling", None)
    config.setdefault("equivalence", None)
    for feature in config.get("features", []):
        _fill(feature, VERSION_1_WORD_CHOICE | VERSION_1_FEATURES.get(feature["type"], {}))
    if "head" in config:
        _fill_version_1_head(config["head"])


def _fill_version_1_head(head: dict[str, Any]) -> None:
    _fill(head, VERSION_1_HEADS.get(head["type"], {}))
    if head["type"] == "per_domain":
        for key in ("head", "fallback"):
            head[key] = head.get(key) or {"type": "linear"}
            _fill_version_1_head(head[key])


def _parts_1_to_2(parts: dict[str, Tensors], pack: Pack) -> None:
    parts["folding"] |= {"joiners": pack(VERSION_1_JOINERS), "clitics": pack(VERSION_1_CLITICS)}


def _same_table(about: Manifest, tensors: Tensors) -> None:
    """For a step that leaves tables as they are."""


STEPS = {1: Step(_manifest_1_to_2, _parts_1_to_2, _same_table)}  # by the version that it reads


def migrate_manifest(manifest: Manifest) -> Manifest:
    """A copy of a checkpoint's manifest in the current format."""
    migrated = copy.deepcopy(manifest)
    for step in _steps_from(manifest["format_version"]):
        step.manifest(migrated)
    for feature in migrated["config"].get("features", []):
        _fill(feature, ADDED_OPTIONS.get(feature["type"], {}))
    return migrated | {"format_version": FORMAT_VERSION}


def migrate_parts(parts: dict[str, Tensors], version: int, pack: Pack) -> None:
    for step in _steps_from(version):
        step.parts(parts, pack)


def migrate_table(about: Manifest, tensors: Tensors) -> None:
    for step in _steps_from(about["format_version"]):
        step.table(about, tensors)
    about["format_version"] = FORMAT_VERSION


def check_version(version: object, path: Path) -> None:
    """Raises `ValueError`, which readers report as damage, for what no release would write."""
    if type(version) is not int or version < 1:
        raise ValueError(f"its format_version is {version!r}")
    if version > FORMAT_VERSION:
        reads = f"this release reads up to version {FORMAT_VERSION}"
        raise too_new(path, f"it has format version {version} and {reads}")


def too_new(path: Path, cause: object) -> CheckpointError:
    cause = " ".join(str(cause).split())
    return CheckpointError(f"{path} is too new for this release ({cause}); upgrade stsnn")


def _steps_from(version: int) -> list[Step]:
    return [STEPS[source] for source in range(version, FORMAT_VERSION)]


def _fill(spec: dict[str, Any], defaults: Mapping[str, Any]) -> None:
    for option, value in defaults.items():
        spec.setdefault(option, copy.deepcopy(value))

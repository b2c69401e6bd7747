"""How a checkpoint records the sentence encoder that is fused with it. See docs/checkpoints.md."""

import dataclasses
from typing import Any

from numpy.typing import NDArray

from stsnn.errors import UnknownRuleError
from stsnn.storage.migrations import Manifest

KEY = "encoder"  # of the manifest, and of the part. Earlier releases refuse that part as too new.
FUSION_TYPE = "fusion-1"  # names the formula in `runtime.fusion`

Parts = dict[str, dict[str, NDArray[Any]]]


@dataclasses.dataclass(frozen=True)
class StoredFusion:
    name: str | None  # None for an encoder that was an object
    arrays: dict[str, NDArray[Any]]
    encoder: Any = None  # the `Encoder`, once it is opened. It is never saved.


def take_fusion(manifest: Manifest, parts: Parts) -> StoredFusion | None:
    """Remove the encoder from the manifest and the parts, and return it."""
    if (about := manifest.pop(KEY, None)) is None:
        return None
    if about["type"] != FUSION_TYPE:
        raise UnknownRuleError(f"fusion {about['type']!r}")
    return StoredFusion(about["name"] and str(about["name"]), parts.pop(KEY))


def saved_form(fusion: StoredFusion | None) -> tuple[Manifest, Parts]:
    """What to add to a manifest, and to its parts."""
    if fusion is None:
        return {}, {}
    return {KEY: {"type": FUSION_TYPE, "name": fusion.name}}, {KEY: fusion.arrays}

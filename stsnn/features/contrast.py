"""What the contrast features have in common."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.features.base import Side, by_id
from stsnn.tables.base import Entries
from stsnn.tables.cues import cue_details


class Evidence(NamedTuple):
    """The words behind a contrast. A feature with a method `evidence(batch)` can be explained."""

    kind: str
    left: Tensor  # (left words, pairs) bool
    right: Tensor  # (right words, pairs) bool


def flags_of(side: Side, entries: Entries) -> Tensor:
    """(words, pairs): see `cue_flags`."""
    return by_id(cue_details(entries).flags, side.ids)


def has(flags: Tensor, flag: int) -> Tensor:
    return (flags & flag).to(torch.bool)

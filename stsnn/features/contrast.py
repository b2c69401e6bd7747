"""What the contrast features have in common."""

from torch import Tensor

from stsnn.features.base import Side, by_id
from stsnn.tables.base import Entries
from stsnn.tables.cues import cue_details


def flags_of(side: Side, entries: Entries) -> Tensor:
    """(words, pairs): see `cue_flags`."""
    return by_id(cue_details(entries).flags, side.ids)

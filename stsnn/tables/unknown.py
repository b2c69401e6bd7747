"""Words that a table lacks."""

from torch import Tensor

from stsnn.tables.base import Entries


def same_unknown_words(entries: Entries, left_ids: Tensor, right_ids: Tensor) -> Tensor:
    """(left words, right words, pairs): the two are one word, and the table lacks it."""
    is_unknown = (entries.rows[right_ids] < 0) & (right_ids > 0)  # padding has no row either
    return (left_ids.unsqueeze(1) == right_ids) & is_unknown

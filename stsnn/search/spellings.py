"""Many spellings of the same words, such as a sentence in a thousand mixes of letter case.

The model cannot rank them, so all would get the same few candidates, and a one-to-one match would
pair only a few in each round. They are matched as copies of one text instead.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Rows
from stsnn.search.hits import turns_of

MOST_SPELLINGS = 64  # on both sides together, up to which each is searched by itself


class MergedSide(NamedTuple):
    """Each is (rows,), in the order in which copies are to be paired."""

    rows: Rows  # in the input
    texts: pa.LargeStringArray
    is_replaced: NDArray[np.bool_]  # by another spelling


def merged_spellings(
    left: pa.LargeStringArray,
    right: pa.LargeStringArray,
    identities_of: Callable[[pa.LargeStringArray], NDArray[np.int64]],
) -> list[MergedSide]:
    """Words with over `MOST_SPELLINGS` get their first spelling on both sides.

    Of those rows, the ones that both sides spell alike come first and in step, so they are paired.
    """
    encoded = pa.concat_arrays([left, right]).dictionary_encode()
    spellings = encoded.dictionary
    sides = np.split(encoded.indices.to_numpy().astype(np.intp), [len(left)])
    _, firsts, words, counts = np.unique(identities_of(spellings), True, True, True)
    is_merged = counts[words] > MOST_SPELLINGS
    standing_for = np.where(is_merged, firsts[words], np.arange(len(spellings)))

    ordered = [own.argsort(kind="stable") for own in sides]
    keys = [own[at] << 32 | turns_of(own[at]) for own, at in zip(sides, ordered, strict=True)]
    shared, *places = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    merged = []
    for own, order, at in zip(sides, ordered, places, strict=True):
        twins = order[at[is_merged[shared >> 32]]]
        rows = np.append(twins, np.delete(np.arange(len(own)), twins))
        chosen = standing_for[own[rows]]
        merged.append(MergedSide(rows, spellings.take(chosen), chosen != own[rows]))
    return merged

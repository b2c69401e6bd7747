"""Finding a text's respellings among any number of rows, by the engine's fingerprints."""

import zlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime import fingerprints as column
from stsnn.runtime.engine import Rows
from stsnn.search.postings import Entries, all_entries_of
from stsnn.search.terms import Terms

Fingerprints = NDArray[np.int64]  # (texts, `fingerprints.COLUMNS`)

_ROWS_AT_ONCE = 1 << 14
_KINDS = np.arange(column.HASHES)
_SALTS = 2 * _KINDS * ~np.isin(_KINDS, column.KEYS)  # any reading of the keys meets any other
_IS_BY_INITIALS = np.isin(_KINDS, [column.ALL_INITIALS, column.CONTENT_INITIALS])


def stored_terms(found: Fingerprints, kinds: Sequence[int] | Rows = _KINDS) -> Terms:
    """The terms that index these texts. The lowest bit is 0 for initials without an acronym."""
    values, texts, is_by_initials = _terms(found, kinds)
    return Terms(values ^ (is_by_initials & (found[texts, column.ACRONYMS] == 0)), texts)


def stored_entries(
    found: Fingerprints, rows: Rows, kinds: Sequence[int] | Rows = _KINDS
) -> Entries:
    """The postings of `stored_terms`, for these rows of `found`."""
    runs = np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE))  # to bound the memory
    entries = np.concatenate([all_entries_of(stored_terms(found[run], kinds), run) for run in runs])
    entries.sort()
    return entries


def wanted_terms(found: Fingerprints, kinds: Sequence[int] | Rows = _KINDS) -> Terms:
    """The terms to look up, to find these texts' respellings.

    Two texts with the same initials are candidates only if one of them has an acronym.
    """
    values, texts, is_by_initials = _terms(found, kinds)
    is_short = is_by_initials & (found[texts, column.ACRONYMS] > 0)
    return Terms(np.append(values, values[is_short] ^ 1), np.append(texts, texts[is_short]))


def with_bytes(terms: Terms, texts: pa.LargeStringArray) -> Terms:
    """`terms` plus a hash of each exact text, which finds it among many that differ in case."""
    hashes = np.fromiter(map(zlib.crc32, texts.view(pa.large_binary()).to_pylist()), np.uint32)
    return Terms(np.append(terms.values, hashes), np.append(terms.texts, np.arange(len(texts))))


def is_short_for(own: Fingerprints, other: Fingerprints) -> NDArray[np.bool_]:
    """(pairs,): if the two texts are duplicates, whether `own` is the abbreviated one."""
    words, length = column.SHORT_WORDS, column.LENGTH
    return np.asarray(
        (own[:, words] > 0)
        & (own[:, column.SHORT_KEYS] != other[:, column.SHORT_KEYS])
        & ((own[:, words] > other[:, words]) | (own[:, length] < other[:, length]))
    )


def _terms(
    found: Fingerprints, kinds: Sequence[int] | Rows
) -> tuple[NDArray[np.uint32], Rows, NDArray[np.bool_]]:
    """A term for each fingerprint, unless it is 0 (empty) or repeats the previous one."""
    hashes, salts = found[:, kinds], _SALTS[kinds]
    is_new = hashes != 0
    is_new[:, 1:] &= (hashes[:, 1:] != hashes[:, :-1]) | (salts[1:] != salts[:-1])
    texts, places = is_new.nonzero()
    own = np.asarray(kinds)[places]
    values = ((hashes[is_new] >> 32) + salts[places]).astype(np.uint32) | np.uint32(1)
    return values, texts, _IS_BY_INITIALS[own]

"""Rows that are spelled alike. A typo or an abbreviation can leave a short text's cosine low."""

import itertools
import operator
import string
import zlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime import fingerprints
from stsnn.runtime.engine import Rows
from stsnn.search.postings import Postings, all_entries_of, split_pairs
from stsnn.search.respellings import Fingerprints, stored_terms, wanted_terms

_REACH = 8  # how far a row looks each way in a sorted order
_ROWS_AT_ONCE = 4096
_BY_INITIALS = [fingerprints.ALL_INITIALS, fingerprints.CONTENT_INITIALS]
_KINDS = [fingerprints.KEYS, [fingerprints.LETTERS], _BY_INITIALS]
_OF_EACH_KIND = 4
_BREAKS = (string.punctuation + string.whitespace).encode()
_SPACED = bytes.maketrans(_BREAKS, b" " * len(_BREAKS))


def lookalikes(
    columns: Sequence[pa.LargeStringArray],
    rows: Rows,
    keys: NDArray[np.int64],
    may_repeat: Callable[[Rows, Rows], NDArray[np.bool_]],
) -> NDArray[np.int32]:
    """(all rows, 6): for each of `rows`, others with its key that it `may_repeat`; or -1.

    Other spacing keeps a text's letters. A typo or an abbreviation keeps its words' initials, and
    the letters on one side of it. So among the rows with the same initials, it lies close to its
    original when they are sorted by their letters, forwards or backwards.
    """
    hashes = np.fromiter(map(_hashes, _texts(columns, rows)), (np.int64, 2), len(rows))
    same_letters, same_initials = keys.copy(), keys.copy()
    same_letters[rows] += hashes[:, 0]
    same_initials[rows] += hashes[:, 1]
    forwards, backwards = _sorted_by_letters(columns, grouped(rows, same_initials), same_initials)
    orders = [(grouped(rows, same_letters), same_letters)]
    orders += [(forwards, same_initials), (backwards, same_initials)]

    found = np.full((len(keys), 2 * len(orders)), -1, np.int32)
    for slot, ((order, buckets), step) in enumerate(itertools.product(orders, (1, -1))):
        for gap in range(_REACH, 0, -1):  # the closest is written last
            own, other = order[::step][gap:], order[::step][:-gap]
            is_open = (buckets[own] == buckets[other]) & may_repeat(own, other)
            found[own[is_open], slot] = other[is_open]
    return found


def respelled_rows(
    found: Fingerprints, rows: Rows, may_repeat: Callable[[Rows, Rows], NDArray[np.bool_]]
) -> NDArray[np.int32]:
    """(all rows, 12): for each of `rows`, the first with its keys, letters or acronym; or -1."""
    others = np.full((len(found), len(_KINDS), _OF_EACH_KIND), -1, np.int32)
    for slot, kinds in enumerate(_KINDS):
        entries = all_entries_of(stored_terms(found[rows], kinds), rows)
        terms, holders = split_pairs(entries.view(np.int64))
        repeats = np.flatnonzero(terms[1:] | 1 == terms[:-1] | 1)  # most rows are alone
        listed, shared = Postings(entries), np.union1d(holders[repeats], holders[repeats + 1])
        for run in np.split(shared, range(_ROWS_AT_ONCE, len(shared), _ROWS_AT_ONCE)):
            asking, other = split_pairs(listed.holding(wanted_terms(found[run], kinds)))
            is_open = may_repeat(run[asking], other)
            if kinds is _BY_INITIALS:
                acronyms = found[:, fingerprints.ACRONYMS]
                is_open &= acronyms[run[asking]] != acronyms[other]
            asking, other = asking[is_open], other[is_open]
            places = np.arange(len(asking)) - asking.searchsorted(asking)
            is_early = places < _OF_EACH_KIND
            others[run[asking[is_early]], slot, places[is_early]] = other[is_early]
    return others.reshape(len(found), -1)


def _texts(columns: Sequence[pa.LargeStringArray], rows: Rows) -> Iterator[bytes]:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        run = rows[start : start + _ROWS_AT_ONCE]
        cells = [column.take(run).to_pylist() for column in columns]
        yield from (" ".join(row).lower().encode() for row in zip(*cells, strict=True))


def _hashes(text: bytes) -> tuple[int, int]:
    """Of its letters, and of its words' initials."""
    words = text.translate(_SPACED).split()
    return zlib.crc32(b"".join(words)), zlib.crc32(bytes([word[0] for word in words]))


def grouped(rows: Rows, buckets: NDArray[np.int64]) -> Rows:
    """Those that are not alone in their bucket, a bucket at a time."""
    _, places, counts = np.unique(buckets[rows], return_inverse=True, return_counts=True)
    rows = rows[counts[places] > 1]
    return rows[buckets[rows].argsort(kind="stable")]


def _sorted_by_letters(
    columns: Sequence[pa.LargeStringArray], rows: Rows, buckets: NDArray[np.int64]
) -> tuple[Rows, Rows]:
    """Each bucket's rows, read forwards and read backwards. Only one bucket's texts are held."""
    forwards: list[int] = []
    backwards: list[int] = []
    entries = zip(buckets[rows].tolist(), _texts(columns, rows), rows.tolist(), strict=True)
    for _, bucket in itertools.groupby(entries, operator.itemgetter(0)):
        spelled = sorted((text.translate(None, _BREAKS), row) for _, text, row in bucket)
        forwards += [row for _, row in spelled]
        backwards += [row for _, row in sorted(spelled, key=lambda entry: entry[0][::-1])]
    return np.array(forwards, np.intp), np.array(backwards, np.intp)

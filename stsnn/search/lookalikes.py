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
from stsnn.runtime.pairs import text_buffers
from stsnn.search.postings import Postings, split_pairs
from stsnn.search.respellings import Fingerprints, stored_entries, wanted_terms

_REACH = 8  # how far a row looks each way in a sorted order
_ROWS_AT_ONCE = 4096
_BY_INITIALS = [fingerprints.ALL_INITIALS, fingerprints.CONTENT_INITIALS]
_KINDS = [fingerprints.KEYS, [fingerprints.LETTERS], _BY_INITIALS]
_OF_EACH_KIND = 4
_BREAKS = (string.punctuation + string.whitespace).encode()
_IS_LETTER = bytes(byte not in _BREAKS for byte in range(256))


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
    hashes = np.concatenate([np.empty((0, 2), np.int64), *map(_hashes, _runs(columns, rows))])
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
        entries = stored_entries(found, rows, kinds)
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


def _runs(columns: Sequence[pa.LargeStringArray], rows: Rows) -> Iterator[pa.LargeStringArray]:
    """The rows' cells in lower case, each followed by a space."""
    import pyarrow.compute as pc  # slow to import

    end, space = pa.array(["", " "], pa.large_string())
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        cells = [column.take(rows[start : start + _ROWS_AT_ONCE]) for column in columns]
        yield pc.utf8_lower(pc.binary_join_element_wise(*cells, end, space))


def _hashes(texts: pa.LargeStringArray) -> NDArray[np.int64]:
    """(texts, 2): of each one's letters, and of its words' initials."""
    data, offsets = text_buffers(texts)
    is_letter = np.frombuffer(data.tobytes().translate(_IS_LETTER), bool)
    hashes = np.empty((len(texts), 2), np.int64)
    for own, is_kept in zip(hashes.T, (is_letter, is_letter > np.roll(is_letter, 1)), strict=True):
        ends = np.append(0, np.add.reduceat(is_kept, offsets[:-1], dtype=np.int64).cumsum())
        buffers = [None, pa.py_buffer(ends), pa.py_buffer(data.compress(is_kept))]
        kept = pa.Array.from_buffers(pa.large_binary(), len(texts), buffers)
        own[:] = list(map(zlib.crc32, kept.to_pylist()))
    return hashes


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
    texts = (
        text for run in _runs(columns, rows) for text in run.view(pa.large_binary()).to_pylist()
    )
    entries = zip(buckets[rows].tolist(), texts, rows.tolist(), strict=True)
    for _, bucket in itertools.groupby(entries, operator.itemgetter(0)):
        spelled = sorted((text.translate(None, _BREAKS), row) for _, text, row in bucket)
        forwards += [row for _, row in spelled]
        backwards += [row for _, row in sorted(spelled, key=lambda entry: entry[0][::-1])]
    return np.array(forwards, np.intp), np.array(backwards, np.intp)

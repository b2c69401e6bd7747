"""A text's terms, by which an index weighs the words and codes that are rare in its collection.

Case, accents and punctuation are dropped, so that `KX-TG6700B` and `kxtg6700b` are one word.
Saved indexes hold these hashes. native/python/terms.cpp is a quicker copy of the plain functions.
"""

import re
import unicodedata
import zlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.extension import extension
from stsnn.runtime.pairs import text_buffers

# The kinds: 3 or 4 bytes of a word; a word; digits, alone and with the byte before; digits with
# more of what stands round them; a word that holds a digit; and the whole text.
GRAM, WORD, NUMBER, CONTEXT, CODE, WHOLE = range(6)
KIND_SHIFT = 29
SLOTS = 1 << 20  # in a table of counts. Terms that share a slot share a count.

_SHORTEST_CODE = 4
_AROUND = {NUMBER: [(0, 0), (1, 0)], CONTEXT: [(2, 0), (3, 0), (0, 1), (1, 1), (2, 1), (1, 2)]}


class Terms(NamedTuple):
    """From `terms_of`, each text's are distinct and in rising order."""

    values: NDArray[np.uint32]
    texts: Rows  # (values,): whose term it is


def term(kind: int, content: bytes) -> int:
    return kind << KIND_SHIFT | zlib.crc32(content, kind) & ((1 << KIND_SHIFT) - 1)


def terms_of(texts: pa.LargeStringArray) -> Terms:
    if extension():
        values, offsets = extension().terms(_folded_buffers(texts))
        found, ends = np.frombuffer(values, np.uint32), np.frombuffer(offsets, np.int64)
        return Terms(found, np.arange(len(texts)).repeat(ends[1:] - ends[:-1]))
    each = [sorted(plain_terms(text)) for text in texts.to_pylist()]
    found = np.array([value for own in each for value in own], np.uint32)
    return Terms(found, np.arange(len(texts)).repeat([len(own) for own in each]))


def overlap(
    texts: pa.LargeStringArray, left: Rows, right: Rows, counts: NDArray[np.int32], total: int
) -> Floats:
    """(pairs, 4, kinds before WHOLE), over squared inverse frequencies that run from 0 to 1.

    The four are the shared terms' sum and their highest, the left text's sum, and that of the
    right text's terms with digits.
    """
    found = np.zeros((len(left), 4, WHOLE), np.float32)
    if extension():
        extension().overlap(_folded_buffers(texts), left, right, counts, total, found)
        return found
    terms = terms_of(texts)
    rarity = 1 - np.log(counts[terms.values % SLOTS].clip(min=1)) / np.log(max(total, 1) + 1)
    weights, kinds = rarity.clip(min=0) ** 2, terms.values >> KIND_SHIFT
    starts = np.searchsorted(terms.texts, np.arange(len(texts) + 1))
    for cell, *sides in zip(found, left, right, strict=True):
        own, other = (np.arange(starts[side], starts[side + 1] - 1) for side in sides)
        shared = own[np.isin(terms.values[own], terms.values[other])]
        np.maximum.at(cell[1], kinds[shared], weights[shared])
        for part, places in ((0, shared), (2, own), (3, other)):
            cell[part] = np.bincount(kinds[places], weights[places], WHOLE)
    found[:, 3, :NUMBER] = 0
    return found


def plain_terms(text: str) -> set[int]:
    kept = re.sub(rb"[^\x00- 0-9a-z\x80-\xff]", b"", folded(text).encode().lower())
    words = re.findall(rb"[^\x00- ]+", kept)
    joined, start = b"".join(words), 0
    found = {term(WHOLE, joined)}
    for word in words:
        spaced = b" " + word + b" "
        grams = (spaced[at : at + n] for n in (3, 4) for at in range(len(spaced) - n + 1))
        found |= {term(WORD, word), *(term(GRAM, gram) for gram in grams)}
        for digits in re.finditer(rb"\d+", word):
            first, end = start + digits.start(), start + digits.end()
            found |= {
                term(kind, joined[max(0, first - before) : end + after])
                for kind, reaches in _AROUND.items()
                for before, after in reaches
            }
            if len(word) >= _SHORTEST_CODE:
                found.add(term(CODE, word))
        start += len(word)
    return found


def _folded_buffers(texts: pa.LargeStringArray) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    buffers = text_buffers(texts)
    if buffers[0].max(initial=0) < 128:
        return buffers
    return text_buffers(pa.array(map(folded, texts.to_pylist()), pa.large_string()))


def folded(text: str) -> str:
    """Outside ASCII, only letters and digits are left, in lower case and without accents."""
    if text.isascii():
        return text
    spaced = " ".join(unicodedata.normalize("NFKD", text).lower().split())
    return re.sub(r"[^\w\x00-\x7f]", "", spaced)

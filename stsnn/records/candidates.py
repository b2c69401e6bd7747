"""Candidate generation: for each row, the rows that share the most rare terms with it."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from stsnn.records.rows import Records, repeated, runs
from stsnn.runtime.engine import Rows
from stsnn.search.terms import CONTEXT, GRAM, KIND_SHIFT, SLOTS, WORD, Terms, terms_of

_BUDGET = 2000  # entries of the inverted lists that one row reads, rarest terms first
_GRAM_COST = 3  # a word's n-grams mostly repeat what the word says, so they wait their turn
_PAIRED_WORDS = 7  # two common words, such as a first name and a town, are a rare term together
_LISTS = 1 << 23
_ROWS_AT_ONCE = 1 << 13
_MIXER = np.uint64(0x9E3779B97F4A7C15)

Counts = NDArray[np.int32]  # (SLOTS,): the rows that hold a term


def term_counts(records: Records) -> Counts:
    """Each term's count in the table where it is more common.

    A sum over both tables would make a term look less rare just because its row has a match.
    """
    counts = np.zeros((len(records.sides), SLOTS), np.int32)
    for own, rows in zip(counts, records.sides, strict=True):
        for run in runs(len(rows), _ROWS_AT_ONCE):
            np.add.at(own, terms_of(records.texts.take(rows[run])).values % SLOTS, np.int32(1))
    return np.asarray(counts.max(axis=0))


class InvertedLists:
    """An inverted index of the offered rows.

    The block is hashed into each term, so rows of other blocks never crowd out a candidate.
    """

    def __init__(self, records: Records, counts: Counts, width: int) -> None:
        self._records, self._counts, self._width = records, counts, width
        self._budget, offered = max(_BUDGET, width), records.offered
        self._lists_count = min(_LISTS, 4096 * len(offered))
        parts = [self._terms(offered[run]) for run in runs(len(offered), _ROWS_AT_ONCE)]
        lists = sparse.vstack(parts, format="csr").T.tocsr()
        self._sizes = np.diff(lists.indptr)
        self._weights = np.log1p(len(offered) / self._sizes.clip(min=1), dtype=np.float32) ** 2
        lists.data = self._weights.repeat(self._sizes)
        lists.data = (np.ones(lists.shape[0], np.float32) @ lists)[lists.indices] ** -0.5
        for term in np.flatnonzero(self._sizes > self._budget):
            lists.data[lists.indptr[term] + self._budget : lists.indptr[term + 1]] = 0
        lists.eliminate_zeros()
        self._lists = lists

    def best(self, rows: Rows) -> Rows:
        """(rows, width): offered rows in no order, and -1 where there are too few."""
        records, asked = self._records, self._terms(rows)
        owners, sizes = repeated(np.diff(asked.indptr))[0], self._sizes[asked.indices]
        order = np.argsort(owners << 32 | sizes.astype(np.intp) * asked.data, kind="stable")
        spent = np.append(0, sizes[order].clip(max=self._budget).cumsum())
        is_read = np.empty(len(order), bool)
        is_read[order] = spent[1:] - spent[asked.indptr[owners]] <= self._budget
        asked.data = self._weights[asked.indices] * is_read
        asked.eliminate_zeros()
        found = asked @ self._lists
        owners, places = repeated(np.diff(found.indptr))
        others = records.offered[found.indices]
        fits = (records.blocks[others] == records.blocks[rows][owners]) & (others != rows[owners])
        sums = np.zeros((len(rows), max(self._width, places.max(initial=0) + 1)), np.float32)
        sums[owners, places] = -found.data * fits
        best = sums.argpartition(self._width - 1, axis=1)[:, : self._width]
        is_found = np.take_along_axis(sums, best, 1) < 0
        chosen = np.full(best.shape, -1)
        chosen[is_found] = others[(found.indptr[:-1, None] + best)[is_found]]
        return chosen

    def _terms(self, rows: Rows) -> sparse.csr_array:
        """(rows, lists): what each entry of the list costs."""
        terms = terms_of(self._records.texts.take(rows))
        kinds = terms.values >> KIND_SHIFT
        is_kept, pairs = kinds != CONTEXT, self._word_pairs(terms, kinds == WORD, len(rows))
        # Every row has the term 0, so all the rows of a small block meet.
        values = [terms.values[is_kept], pairs[0], np.zeros(len(rows), np.uint64)]
        owners = np.concatenate([terms.texts[is_kept], pairs[1], np.arange(len(rows))])
        costs = np.ones(len(owners), np.int8)
        costs[: is_kept.sum()][kinds[is_kept] == GRAM] = _GRAM_COST
        blocks = self._records.blocks[rows][owners].astype(np.uint64)
        hashes = (np.concatenate(values) + (blocks + np.uint64(1)) * _MIXER) * _MIXER
        lists = (hashes >> np.uint64(33)).astype(np.int32) % self._lists_count
        cells = owners.astype(np.int32), lists
        return sparse.csr_array((costs, cells), shape=(len(rows), self._lists_count))

    def _word_pairs(
        self, terms: Terms, is_word: NDArray[np.bool_], count: int
    ) -> tuple[NDArray[np.uint64], Rows]:
        """Hashes of the pairs of each text's rarest words, and the text that each belongs to."""
        words, owners = terms.values[is_word], terms.texts[is_word]
        order = np.lexsort((self._counts[words % SLOTS], owners))
        places = repeated(np.bincount(owners, minlength=count))[1]
        is_rare, table = places < _PAIRED_WORDS, np.zeros((count, _PAIRED_WORDS), np.uint64)
        table[owners[is_rare], places[is_rare]] = words[order][is_rare]
        first, second = np.triu_indices(_PAIRED_WORDS, 1)
        products = table[:, first] * table[:, second]
        return products[products > 0], products.nonzero()[0]

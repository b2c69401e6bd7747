"""Ambiguous abbreviations: GM matches neither General Motors nor General Mills if both occur."""

import functools

import numpy as np
from numpy.typing import NDArray

from stsnn.runtime.engine import Rows
from stsnn.search.agreement import Agreement
from stsnn.search.postings import Postings, split_pairs
from stsnn.search.respellings import is_short_for, stored_entries, wanted_terms


class ShortForms:
    """Looks for other expansions in all of `rows`: earlier or later, kept or removed."""

    def __init__(self, agreement: Agreement, rows: Rows, is_exhaustive: bool) -> None:
        self._agreement, self._rows, self._is_exhaustive = agreement, rows, is_exhaustive

    def are_ambiguous(self, left: Rows, right: Rows) -> NDArray[np.bool_]:
        """For pairs of duplicates: whether one also abbreviates a row unlike the other."""
        found, scores = self._agreement.fingerprints, self._agreement.scores
        shorts, longs = np.append(left, right), np.append(right, left)
        places = np.flatnonzero(is_short_for(found[shorts], found[longs]))
        is_ambiguous = np.zeros(len(shorts), bool)
        if len(places):
            asking, rivals = self._candidates(shorts[places])
            places = places[asking]
            is_open = (rivals != longs[places]) & is_short_for(found[shorts[places]], found[rivals])
            places, rivals = places[is_open], rivals[is_open]
            fits = scores(shorts[places], rivals) > 0
            places, rivals = places[fits], rivals[fits]
            is_ambiguous[places[scores(longs[places], rivals) == 0]] = True
        return np.asarray(is_ambiguous.reshape(2, -1).any(axis=0))

    def _candidates(self, shorts: Rows) -> tuple[Rows, Rows]:
        """Pairs of a place in `shorts` and a row."""
        if self._is_exhaustive:
            return np.arange(len(shorts)).repeat(len(self._rows)), np.tile(self._rows, len(shorts))
        return split_pairs(self._listed.holding(wanted_terms(self._agreement.fingerprints[shorts])))

    @functools.cached_property
    def _listed(self) -> Postings:
        return Postings(stored_entries(self._agreement.fingerprints, self._rows))

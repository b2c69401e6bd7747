"""What speaks for each of a query's first hits, and whether two of them are one answer.

A term's rarity is judged by the collection without those hits and their copies. So an answer that
is there several times, or in several wordings, does not make its own words common.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz import distance, process

from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.runner import Runner
from stsnn.search.hits import Hits, turns_of
from stsnn.search.namespaces import stretches
from stsnn.search.network import stacked
from stsnn.search.ranker import Statistics, count_tables
from stsnn.search.terms import CODE, CONTEXT, GRAM, KIND_SHIFT, NUMBER, SLOTS, WHOLE, WORD, terms_of
from stsnn.search.words import SHARE, Words, rarity

RIVALS = 6  # distinct hits that compete

_LEAST_TEXTS = 30  # added to the collection's size, so that few texts make no term common
LONGEST = 400  # characters of a text whose terms are read
_SMOOTHING = 0.05
_ODDS_POWER = 6  # a ratio of relevance, to this power, is the ranker's ratio of odds
_PROSE_SHARES = 0.14, 0.22  # of function words: up to the first, texts are names or listings
_PART_WEIGHT = 0.6  # of part of a hyphenated word, which is no term

# On an axis of 1 + RIVALS texts, the query comes first.
_IS_OTHER = ~np.eye(RIVALS, dtype=bool)
_IS_TURN = np.eye(2, RIVALS)  # the first hit, and the second
_FIRST, _SECOND = np.triu_indices(1 + RIVALS, 1)
_HOLDS = np.arange(2 << RIVALS)[:, None] >> np.arange(1 + RIVALS) & 1  # (sets of texts, texts)
_BOTH_HOLD = (_HOLDS[:, :, None] * _HOLDS[:, None]).astype(np.float32)


class Queries(NamedTuple):
    texts: pa.LargeStringArray
    shares: Floats  # (queries,): of function words
    vectors: Floats  # (queries, dimensions)
    statistics: Sequence[Statistics]  # of each namespace
    among: Rows  # (queries,): which of those the query searched


class Features(NamedTuple):
    of_hits: Floats  # (queries, RIVALS, features)
    of_rivals: Floats  # (queries, RIVALS, RIVALS, features): whether two hits are one answer


class TextEvidence(NamedTuple):
    is_hit: NDArray[np.bool_]  # (queries, RIVALS)
    is_prose: Floats  # (queries,): from 0, for names and listings, to 1
    as_prose: Features
    as_listings: Features | None  # with their spelling too, unless all the queries are prose


class Shortlist:
    """Each query's first `RIVALS` distinct hits. A later copy of a text stands for its first."""

    def __init__(self, hits: Hits, identities: NDArray[np.int64], queries: int) -> None:
        """`identities` is (hits,), and equal for copies."""
        _, firsts, copies = np.unique(
            identities + hits.queries, return_index=True, return_inverse=True
        )
        originals, turns = np.sort(firsts), np.empty(len(identities), np.intp)
        turns[originals] = turns_of(hits.queries[originals])
        chosen = originals[turns[originals] < RIVALS]
        self.hits, self._turns = hits, turns[firsts[copies]]
        self.places = np.full((queries, RIVALS), -1)  # in `hits`, and -1 after a query's last
        self.places[hits.queries[chosen], turns[chosen]] = chosen
        self.copies = np.bincount(copies)[copies[self.places]] * (self.places >= 0)

    def spread(self, probabilities: Floats) -> Floats:
        """(hits,), from (queries, RIVALS). After the last rival, they fall with the relevance."""
        cells = self.hits.queries, np.minimum(self._turns, RIVALS - 1)
        rivals = self.hits.relevance[self.places[cells]].clip(min=1e-6)
        ratios = np.where(self._turns < RIVALS, 1, self.hits.relevance / rivals)
        return np.asarray(probabilities[cells] * ratios**_ODDS_POWER, np.float32)


def text_evidence(
    asked: Queries,
    shortlist: Shortlist,
    texts_at: Callable[[Rows], pa.LargeStringArray],
    encoder: Runner,
) -> TextEvidence:
    is_hit, hits = shortlist.places >= 0, shortlist.hits.take(shortlist.places)
    rows, places = np.unique(hits.rows, return_inverse=True)
    offered, places, count = texts_at(rows), places.reshape(is_hit.shape), len(is_hit)
    vectors = np.concatenate([asked.vectors[:, None], encoder.vectors(offered)[places]], axis=1)
    texts = pc.utf8_slice_codeunits(pa.concat_arrays([asked.texts, offered]), 0, LONGEST)
    places = np.column_stack([np.arange(count), places + count])

    shares, sizes = np.array([(x.mean_share(), x.texts) for x in asked.statistics])[asked.among].T
    rest = sizes - shortlist.copies.sum(axis=1)  # texts
    size = np.log10(rest + is_hit.sum(axis=1)) / 4
    cosines = np.einsum("qid,qjd->qij", vectors, vectors)

    terms = _Terms(asked, texts, places, shortlist.copies, rest)
    own = np.einsum("qiik->qik", terms.shared)[:, :, None]
    covered = terms.shared / (own + _SMOOTHING)  # [q, i, j, kind]: the share of i that j has
    lacking = np.log1p(np.maximum(own - terms.shared, 0))[..., WORD:CONTEXT]
    grams = np.sqrt(covered[..., GRAM] * covered[..., GRAM].transpose(0, 2, 1))
    between, is_rival = stacked(grams, cosines), (is_hit[:, None, :] & _IS_OTHER)[..., None]
    near, apart = between[:, 1:, 1:] * is_rival, lacking[:, 1:, 1:]
    held = covered[:, 1:, 1:, WORD]
    of_query = stacked(asked.shares, shares, size, terms.new_words)
    as_prose = _features(
        [
            *_with_margins(np.dstack([hits.scores / 5, between[:, 0, 1:]]), is_rival),
            near.max(axis=2),
            near.sum(axis=2) / (RIVALS - 1),
            covered[:, 0, 1:, :NUMBER],
            covered[:, 1:, 0, :NUMBER],
            lacking[:, 0, 1:],
            lacking[:, 1:, 0],
            np.log1p(terms.shared[:, 0, 1:, WORD : CODE + 1]),
            stacked(hits.relevance == 1, hits.is_equivalent, *_IS_TURN),
            of_query[:, None].repeat(RIVALS, axis=1),
        ],
        [
            near,
            np.minimum(apart, apart.transpose(0, 2, 1, 3)),
            np.maximum(apart, apart.transpose(0, 2, 1, 3)),
            np.minimum(held, held.transpose(0, 2, 1))[..., None],
            stacked(cosines[:, 0, 1:, None], cosines[:, 0, None, 1:], size[:, None, None]),
        ],
    )
    is_prose = np.interp(0.25 * asked.shares + 0.75 * shares, _PROSE_SHARES, (0, 1))
    as_listings = None
    if is_prose.min() < 1:
        as_listings = _with_spelling(as_prose, *_spelling(texts, places, terms), is_rival)
    return TextEvidence(is_hit, is_prose.astype(np.float32), as_prose, as_listings)


def _with_spelling(
    found: Features, letters: Floats, words: Floats, forms: Floats, is_rival: NDArray[np.bool_]
) -> Features:
    asked, offered = words[:, 0, 1:], words[:, 1:, 0]
    measures = np.dstack([letters[:, 0, 1:, :2], 1 - asked[..., SHARE], 1 - offered[..., SHARE]])
    apart = words[:, 1:, 1:], words[:, 1:, 1:].transpose(0, 2, 1, 3)
    of_hits = [
        found.of_hits,
        *_with_margins(measures, is_rival),
        letters[:, 0, 1:, 2:],
        forms[:, :1].repeat(RIVALS, axis=1),
        forms[:, 1:],
        asked[..., 1:],
        offered[..., 1:],
        np.minimum(asked, offered),
    ]
    of_rivals = [
        found.of_rivals,
        letters[:, 1:, 1:],
        np.minimum(*apart),
        np.maximum(*apart)[..., :2],
    ]
    return _features(of_hits, of_rivals)


def _with_margins(measures: Floats, is_rival: NDArray[np.bool_]) -> list[Floats]:
    """Each is (queries, RIVALS, measures): as they are, over the best rival, and over the mean."""
    others = measures[:, None] * is_rival  # (queries, hit, rival, measures)
    return [measures, measures - others.max(axis=2), measures - others.sum(axis=2) / (RIVALS - 1)]


def _features(*parts: Sequence[NDArray[np.floating]]) -> Features:
    return Features._make(np.concatenate(own, axis=-1, dtype=np.float32) for own in parts)


class _Terms:
    """The terms of each query and its rivals, weighed by their rarity among the other texts."""

    def __init__(
        self, asked: Queries, texts: pa.LargeStringArray, places: Rows, copies: Rows, rest: Floats
    ) -> None:
        """`places` is (queries, 1 + RIVALS), in `texts`. `rest` counts the other texts."""
        found, count = terms_of(texts), len(places)
        starts = found.texts.searchsorted(np.arange(len(texts) + 1))
        copies = np.column_stack([np.zeros(count, np.intp), copies])
        is_there = (copies > 0) | (np.arange(1 + RIVALS) == 0)
        # A text's last term is the whole text, which is left out.
        sizes = ((np.diff(starts) - 1)[places] * is_there).ravel()
        firsts = (starts[places].ravel() - sizes.cumsum() + sizes).repeat(sizes)
        queries, turns = (part.ravel().repeat(sizes) for part in np.indices(places.shape))
        values = found.values[firsts + np.arange(len(firsts))]
        cells = np.sort((queries << 32 | values) << 3 | turns)
        runs = np.flatnonzero(np.diff(cells >> 3, prepend=-1))
        # Each is (a query's distinct terms,) from here on.
        self._keys, holders = cells[runs] >> 3, np.add.reduceat(1 << (cells & 7), runs)
        owners, kinds = self._keys >> 32, self._keys >> KIND_SHIFT & 7
        counts, parts = np.empty(len(runs), np.intp), list(stretches(asked.among[owners]))
        tables = count_tables(asked.statistics[which] for which, _ in parts)
        for (_, run), table in zip(parts, tables, strict=True):
            counts[run] = table[self._keys[run] % SLOTS]
        is_asked = (kinds == WORD) & (holders & 1 > 0)
        new, every = (np.bincount(owners, x, count) for x in (is_asked & (counts == 0), is_asked))
        self.new_words = new / (every + 1)  # (queries,): the share that no text has

        counts -= np.einsum("qi,si->qs", copies, _HOLDS)[owners, holders]
        self._weights = rarity(counts + 1, rest[owners] + _LEAST_TEXTS)
        shape = count, WHOLE, len(_HOLDS)
        sums = np.bincount(
            (owners * WHOLE + kinds) * len(_HOLDS) + holders, self._weights, np.prod(shape)
        )
        # (queries, 1 + RIVALS, 1 + RIVALS, kinds): the weight of the terms that two texts share
        self.shared = np.einsum("qks,sij->qijk", sums.reshape(shape).astype(np.float32), _BOTH_HOLD)

    def weights(self, owners: Rows, terms: Rows) -> Floats:
        keys = owners << 32 | terms
        places = self._keys.searchsorted(keys)
        is_term = np.append(self._keys, -1)[places] == keys
        return np.where(is_term, np.append(self._weights, np.float32(0))[places], _PART_WEIGHT)


def _spelling(
    texts: pa.LargeStringArray, places: Rows, terms: _Terms
) -> tuple[Floats, Floats, Floats]:
    """Two arrays of (queries, 1 + RIVALS, 1 + RIVALS, features), and one with a text's own.

    The first has how alike two texts' letters are, whole and before any qualifier. The second has
    the words of the one text that the other lacks.
    """
    words, count = Words(texts.to_pylist()), len(places)
    sides = places[:, _FIRST].ravel(), places[:, _SECOND].ravel()
    weights = terms.weights(np.arange(count)[:, None, None], words.terms(places))
    both = weights[:, np.column_stack([_FIRST, _SECOND])].reshape(len(sides[0]), 2, -1)
    lacking = words.lacking(*sides, both).reshape(count, len(_FIRST), 2, -1)
    wholes, names = ([own[side] for side in sides] for own in (words.letters, words.names))
    lengths = np.fromiter(map(len, words.letters), np.intp)
    shorter = np.maximum(np.minimum(lengths[sides[0]], lengths[sides[1]]), 1)
    alike = stacked(
        process.cpdist(*wholes, scorer=distance.Indel.normalized_similarity),
        process.cpdist(*names, scorer=distance.Indel.normalized_similarity),
        names[0] == names[1],
        process.cpdist(*wholes, scorer=distance.Prefix.similarity) / shorter,
    ).reshape(count, len(_FIRST), -1)

    def square(above: Floats, below: Floats) -> Floats:
        whole = np.zeros((count, 1 + RIVALS, 1 + RIVALS, above.shape[2]), np.float32)
        whole[:, _FIRST, _SECOND], whole[:, _SECOND, _FIRST] = above, below
        return whole

    forms = stacked(words.names != words.letters, np.log1p(words.counts) / 2)[places]
    return square(alike, alike), square(lacking[:, :, 0], lacking[:, :, 1]), forms

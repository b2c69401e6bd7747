"""Adjusting each query's probabilities by the other queries of the same `match`.

A hit is less likely if few queries have a match, or if another query fits it better and queries
seldom share a match. Only a query's odds of having any match change, so ties stay ties.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stsnn.runtime.engine import Floats, Rows
from stsnn.search.hits import Hits, best_other, turns_of
from stsnn.search.network import Network, logit, stacked

FEWEST_QUERIES = 20  # distinct ones, up to which a match gives the probabilities of a search

_STEPS = [-1, 0.05, 0.2, 0.5, 0.8, 2]  # of the histogram of a job's probabilities


class Searched(NamedTuple):
    hits: Hits
    answered: Floats  # (queries,): the probability that any of a query's candidates is right


class Firsts(NamedTuple):
    """The first hit of each distinct query that has one. Each is (queries,)."""

    rows: Rows
    relevance: Floats
    probability: Floats
    answered: Floats

    def trust(self) -> float:
        return max(0, len(self.rows) - FEWEST_QUERIES) / (len(self.rows) + FEWEST_QUERIES)

    def features(self) -> Floats:
        """(queries, features)"""
        rows, relevance, likely, answered = self
        rows = np.unique(rows, return_inverse=True)[1]
        claims, is_identical = np.bincount(rows, likely), relevance == 1
        rival, claimed = best_other(rows, relevance, 0), best_other(rows, likely, 0)
        # How often a good hit is another query's too. Poor hits meet at a few rows in any job.
        good = likely**2
        shared = (good * claimed).sum() / (good.sum() + 1)
        return stacked(
            logit(answered) / 4,
            logit(likely) / 4,
            is_identical,
            claimed,
            4 * (rival - relevance).clip(-0.25, 0.5),
            np.log1p((claims[rows] - likely).clip(min=0)).clip(max=2),
            3 * shared,
            is_identical.mean(),
            *(2 * x - 1 for x in np.histogram(answered, _STEPS)[0].cumsum()[:-1] / len(rows)),
            2 * answered.mean() - 1,
        )


def in_competition(
    found: Searched, queries: pa.LargeStringArray, network: Network, blocks: Rows | None = None
) -> Hits:
    """The hits with adjusted probabilities. Copies of a query in one block count once."""
    hits, answered = found
    firsts = hits.take(turns_of(hits.queries) == 0)
    texts = queries.dictionary_encode().indices.to_numpy().astype(np.intp)[firsts.queries]
    if blocks is not None:
        texts |= blocks[firsts.queries] << 32
    _, distinct, places = np.unique(texts, return_index=True, return_inverse=True)
    one = firsts.take(distinct)
    job = Firsts(one.rows, one.relevance, one.probability, answered[one.queries])
    if job.trust() == 0:
        return hits
    factors = np.ones(len(queries), np.float32)
    odds = np.exp(job.trust() * network(job.features())[:, 0])
    factors[firsts.queries] = (odds / (odds * job.answered + 1 - job.answered))[places]
    return hits._replace(probability=(hits.probability * factors[hits.queries]).clip(max=1))

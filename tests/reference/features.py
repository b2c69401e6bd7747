"""Every feature in plain Python, written from its definition. Each takes two lists of words."""

import difflib
import functools
import itertools
import math
import operator
from collections import Counter
from statistics import fmean, pstdev

import numpy as np

from tests.reference.tables import cosine, softplus, weighted_sum


def ngrams(words, n):
    return [tuple(words[at : at + n]) for at in range(len(words) - n + 1)]


def share(part, whole):
    return part / whole if whole else 0.0


def clipped_overlap(left, right):
    return sum((Counter(left) & Counter(right)).values())


def _hit_rates(left, right, max_order, hits):
    rates = []
    for order in range(1, max_order + 1):
        n = min(order, len(left), len(right))
        if n == 0:
            return [0.0] * max_order
        first, second = ngrams(left, n), ngrams(right, n)
        rates.append(fmean([hits(first, second) / len(first), hits(second, first) / len(second)]))
    return rates


def hard_hit_rates(left, right, max_order=4):
    return _hit_rates(left, right, max_order, clipped_overlap)


@functools.lru_cache(maxsize=1)
def _soft_hits(table):
    """Made once for a table, as the same n-grams meet in many pairs."""

    def two_passes(hypothesis, reference, compare):
        unmatched = list((Counter(hypothesis) - Counter(reference)).elements())
        soft = sum(max(compare(term, other) for other in reference) for term in unmatched)
        return len(hypothesis) - len(unmatched) + soft

    def compare_words(first, second):
        return 1.0 if first == second else table.similarity(first, second)

    @functools.cache
    def compare_ngrams(first, second):
        return two_passes(first, second, compare_words) / len(first)

    return functools.partial(two_passes, compare=compare_ngrams)


def soft_hit_rates(left, right, table, max_order=4):
    return _hit_rates(left, right, max_order, _soft_hits(table))


def alignment(left, right, table):
    def mean_best(source, target):
        best = [
            max((table.similarity(word, other) for other in target), default=0) for word in source
        ]
        weights = [table.weight(word) for word in source]
        return share(sum(b * w for b, w in zip(best, weights, strict=True)), sum(weights))

    short, long = sorted([left, right], key=len)
    both = [mean_best(short, long), mean_best(long, short)]
    return [fmean(both)] * 2 if len(left) == len(right) else both


def _centroid(words, table):
    if hasattr(table, "sentence_vector"):
        return table.sentence_vector(words)
    return weighted_sum(
        [table.vector(word) for word in words], [table.weight(word) for word in words]
    )


def centroid(left, right, table):
    first, second = _centroid(left, table), _centroid(right, table)
    return [cosine(first, second) if any(first) and any(second) else 0.0]


def centroid_angle(left, right, table):
    return [math.acos(max(-1, min(1, centroid(left, right, table)[0])))]


def centroid_z_score(left, right, table, references, limit=20):
    """`references` has the texts to compare `left` with, then those for `right`."""

    def z_score(words, others):
        if not any(_centroid(words, table)):
            return 0.0
        cosines = [centroid(words, other, table)[0] for other in others]
        angles = [math.acos(max(-0.9999, min(0.9999, value))) for value in cosines]
        return (centroid_angle(left, right, table)[0] - fmean(angles)) / max(pstdev(angles), 0.01)

    mean = fmean([z_score(left, references[0]), z_score(right, references[1])])
    return [mean if limit is None else max(-limit, min(limit, mean))]


def containment(left, right, max_order=2, normalise="mean"):
    first, second = (
        {ngram for n in range(1, max_order + 1) for ngram in ngrams(words, n)}
        for words in (left, right)
    )
    shared, a, b = len(first & second), len(first), len(second)
    mean = fmean([share(shared, a), share(shared, b)])
    return [
        {"mean": mean, "sum": share(2 * shared, a + b), "product": share(shared, a * b)}[normalise]
    ]


def soft_containment(left, right, table, max_order=2):
    return containment(left, right, max_order)


def word_lcs(left, right, table):
    row = [0] * (len(right) + 1)
    for word in left:
        above, row = row, [0]
        for at, other in enumerate(right):
            row.append(max(row[-1], above[at + 1], above[at] + table.similarity(word, other)))
    return [fmean([share(row[-1], len(left)), share(row[-1], len(right))])]


def skip_bigrams(left, right):
    size = 2 if min(len(left), len(right)) > 1 else 1
    first, second = (list(itertools.combinations(words, size)) for words in (left, right))
    return [share(2 * clipped_overlap(first, second), len(first) + len(second))]


def lcs_length(first, second):
    row = [0] * (len(second) + 1)
    for character in first:
        above, row = row, [0]
        for at, other in enumerate(second):
            row.append(above[at] + 1 if character == other else max(row[-1], above[at + 1]))
    return row[-1]


def substring_length(first, second):
    return difflib.SequenceMatcher(None, first, second, autojunk=False).find_longest_match().size


def character_lcs(left, right, common_length=lcs_length):
    first, second = "".join(left), "".join(right)
    common = common_length(first, second)
    return [fmean([share(common, len(first)), share(common, len(second))])]


def character_substring(left, right):
    return character_lcs(left, right, substring_length)


def affect(left, right, table):
    first, second = (table.ratings(words) or [[0, 0]] for words in (left, right))
    return [
        2 - abs(fmean(row[axis] for row in first) - fmean(row[axis] for row in second))
        for axis in (0, 1)
    ]


def match_profile(left, right, table, levels=5, unmatched_scale=2):
    def profile(source, target):
        matched = [
            (
                max((table.similarity(word, other) for other in target), default=0),
                table.weight(word),
            )
            for word in source
        ]
        total = sum(weight for _, weight in matched)
        shares = [
            share(sum(w * min(1, max(0, best * levels - low)) for best, w in matched), total)
            for low in range(levels)
        ]
        return shares, sum(weight * (1 - best) for best, weight in matched)

    shares, unmatched = zip(profile(left, right), profile(right, left), strict=True)
    squashed = [weight / (weight + unmatched_scale) for weight in sorted(unmatched)]
    return [*map(fmean, zip(*shares, strict=True)), *squashed]


def lengths(left, right, scale=10):
    return [count / (count + scale) for count in sorted([len(left), len(right)])]


def _partners(own, other, table):
    """For each word, where it matches best, with a quarter of each neighbour's match."""

    def level(i, j):
        inside = 0 <= i < len(own) and 0 <= j < len(other)
        return int(np.float32(table.similarity(own[i], other[j])) * 255) if inside else 0

    return [
        max(
            getattr(word, "near", range(len(other))),  # see `spelling.Token`
            key=lambda j, i=i: 4 * level(i, j) + level(i - 1, j - 1) + level(i + 1, j + 1),
        )
        for i, word in enumerate(own)
    ]


def _word_outputs(own, other, table, network):
    def similarity(i, j):
        if (i, j) in [(-1, -1), (len(own), len(other))]:
            return 1.0
        return (
            table.similarity(own[i], other[j]) if 0 <= i < len(own) and 0 <= j < len(other) else 0
        )

    ours, theirs = _partners(own, other, table), _partners(other, own, table)
    best = [1.0, *(max(table.similarity(word, b) for b in other) for word in own), 1.0]
    for i, j in enumerate(ours):
        jump = j - (ours[i - 1] + 1 if i else 0)
        weights = table.weight(own[i]), table.weight(other[j])
        yield network.outputs(
            [
                similarity(i, j),
                best[i + 1],
                similarity(i - 1, j - 1),
                similarity(i + 1, j + 1),
                best[i],
                best[i + 2],
                jump / (abs(jump) + 2),
                abs((i + 0.5) / len(own) - (j + 0.5) / len(other)),
                theirs[j] == i,
                *(weight / (weight + 1) for weight in weights),
                len(other) / (len(other) + 50),
                *network.vector(own[i]),
                *network.vector(other[j]),
            ]
        )


def word_network(left, right, table, network):
    if not left or not right:
        return [0.0] * 4
    outputs = [
        *_word_outputs(left, right, table, network),
        *_word_outputs(right, left, table, network),
    ]
    *columns, last = zip(*outputs, strict=True)
    weights, total = [table.weight(word) for word in [*left, *right]], sum(map(softplus, last))
    means = [sum(map(operator.mul, column, weights)) / sum(weights) for column in columns]
    return [*map(math.tanh, means), total / (total + 4)]

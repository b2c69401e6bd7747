"""The contrast features in plain Python."""

import itertools
import math

from stsnn.tables import cue_flags as flag
from stsnn.tables import spelling_flags


def negation(left, right, table, affixes=False):
    def is_affixed(word):
        return affixes and table.has(word, flag.AFFIXED)

    def exceeds(first, second):
        negators = [
            sum(table.has(word, flag.NEGATOR) or is_affixed(word) for word in words)
            for words in (first, second)
        ]
        implied = sum(
            table.has(word, flag.NEGATIVE) and not is_affixed(word) and word not in first
            for word in second
        )
        return negators[0] > negators[1] + implied

    return [float(exceeds(left, right) or exceeds(right, left))]


def antonyms(left, right, table):
    own = [(a, b) for a in left for b in right if a not in right and b not in left]
    return [max((table.antonyms.listed(*pair) for pair in own), default=0.0)]


def signs(left, right):
    """Takes the two texts of `Reader.read_pair`."""
    kinds = ["SIGN", "SOFT_SIGN", "QUESTION_MARK", "LETTER", "MARKED"]
    wanted = sum(getattr(spelling_flags, kind) for kind in kinds)
    own = [word for word in [*left, *right] if word.counts and not word.same]
    return [float(any(word.flags & wanted for word in own))]


def number_runs(words, table):
    """Each number's value and the positions of its words."""
    runs = []
    for at, word in enumerate(words):
        if not table.has(word, flag.NUMBER):
            continue
        last = runs[-1][-1] if runs else -3
        after_scale = bool(runs) and table.has(words[last], flag.SCALE)
        joins = table.has(word, flag.SCALE) and at == last + 1
        if table.has(word, flag.NUMBER_WORD) and at == last + 1:
            after_tens = table.has(words[last], flag.NUMBER_WORD) and table.value(words[last]) >= 20
            joins = after_scale or (after_tens and table.value(word) < 10)
        elif table.has(word, flag.NUMBER_WORD) and at == last + 2:
            joins = after_scale and table.has(words[at - 1], flag.AND)
        joins = joins and (table.has(word, flag.SCALE) or table.value(word) >= 1)
        runs[-1:] = [[*runs[-1], at]] if joins else [*runs[-1:], [at]]

    def ends_number(scale, *rest):
        """As the first hundred of `one hundred and two hundred` does."""
        if not (rest and table.has(scale, flag.SCALE)) or table.has(rest[0], flag.SCALE):
            return False
        later = [table.value(word) for word in rest if table.has(word, flag.SCALE)]
        if table.value(scale) < 1000:
            return bool(later) and later[0] < 1000
        return next((value for value in later if value >= 1000), 0) >= table.value(scale)

    chains, runs = runs, []
    for chain in chains:
        ends = [n + 1 for n in range(len(chain)) if ends_number(*(words[at] for at in chain[n:]))]
        runs += [chain[start:end] for start, end in itertools.pairwise([0, *ends, len(chain)])]

    def read_out(run):
        groups = [table.value(run[0])]
        for before, word in itertools.pairwise(run):
            if table.has(word, flag.SCALE):
                groups[-1] = max(-1e30, min(1e30, groups[-1] * table.value(word)))
            elif table.has(before, flag.SCALE) and table.value(before) >= 1000:
                groups.append(table.value(word))
            else:
                groups[-1] += table.value(word)
        return sum(groups)

    return [(read_out([words[at] for at in run]), run) for run in runs]


def quantities(words, table):
    """Each number's value and first word."""
    return [(value, words[run[0]]) for value, run in number_runs(words, table)]


def numbers(left, right, table):
    ours, theirs = quantities(left, table), quantities(right, table)
    equal = [(a, b) for a in ours for b in theirs if math.isclose(a[0], b[0], rel_tol=4e-16)]
    on_left = bool(set(ours) - {a for a, _ in equal})
    on_right = bool(set(theirs) - {b for _, b in equal})
    facts = on_left and on_right, on_left != on_right, any(a[1] != b[1] for a, b in equal)
    return list(map(float, facts))


def _sure_links(left, right, table, floor, margin):
    similar = [[table.similarity(a, b) for b in right] for a in left]
    strengths = {
        (i, j): max(0, 1 + (row[j] - max(floor, *row, *(other[j] for other in similar))) / margin)
        for i, row in enumerate(similar)
        for j in range(len(right))
    }
    strengths = {cell: strength for cell, strength in strengths.items() if strength}
    links = {
        (i, j): own - sum(s for (k, m), s in strengths.items() if (k == i) != (m == j))
        for (i, j), own in strengths.items()
    }
    return {cell: link for cell, link in links.items() if link > 0}


def word_order(left, right, table, cues, link_floor=0.7, link_margin=0.15):
    links = _sure_links(left, right, table, link_floor, link_margin)
    swaps, crossed = order_of(links, left, right, cues)
    return [float(max([0, *swaps.values()])), crossed]


def order_of(links, left, right, cues):
    """By link, how surely roles trade places around it; and the share of links that cross."""

    def without(kind):
        return {
            (i, j): link
            for (i, j), link in links.items()
            if not cues.has(left[i], kind) and not cues.has(right[j], kind)
        }

    def quadrant(cell, down, across):
        i, j = cell
        return sum(v for (k, m), v in roles.items() if (k - i) * down > 0 and (m - j) * across > 0)

    def opposite(cell, across):
        return min(1, quadrant(cell, -1, across), quadrant(cell, 1, -across))

    def near(words, at, kind, steps):
        others = (words[at + step] for step in steps if 0 <= at + step < len(words))
        return cues.has(words[at], flag.PARTICIPLE) and any(cues.has(w, kind) for w in others)

    def has_agent(words, at):
        return near(words, at, flag.BY, (1, 2))

    def follows_be(words, at):
        return near(words, at, flag.BE, (-1, -2))

    def is_turned(words, at, others, other):
        return has_agent(words, at) and follows_be(words, at) and not follows_be(others, other)

    roles = without(flag.FUNCTION)
    swaps = {cell: link * opposite(cell, 1) for cell, link in without(flag.SYMMETRIC).items()}
    if len({any(has_agent(words, at) for at in range(len(words))) for words in (left, right)}) == 2:
        swaps = {
            (i, j): link * (opposite((i, j), -1) - opposite((i, j), 1))
            for (i, j), link in links.items()
            if is_turned(left, i, right, j) or is_turned(right, j, left, i)
        }
    total = sum(roles.values())
    crossing = sum(link * quadrant(cell, -1, 1) for cell, link in roles.items())
    return swaps, min(1.0, 2 * crossing / max(2, total * (total - 1)))

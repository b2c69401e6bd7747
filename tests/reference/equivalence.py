"""Equivalence's word costs in plain Python, a word at a time."""

import collections
from typing import NamedTuple

from stsnn.tables import cue_flags
from stsnn.tables import spelling_flags as flag
from tests.reference import strict_rules, tables
from tests.reference.contrasts import order_of
from tests.reference.spelling import Reader, Respelled


class Difference(NamedTuple):
    at: int
    inputs: list
    classes: list
    rules: list  # the hard rules that apply
    cost: float


def align(left, right):
    """Gives each token its `match` or None, and says whether it `is_inner`."""
    for token in [*left, *right]:
        token.match, token.is_inner = None, False
    ours, theirs = ([token for token in text if token.counts] for text in (left, right))
    for end in (0, -1):
        while ours and theirs and ours[end].key == theirs[end].key:
            a, b = ours.pop(end), theirs.pop(end)
            a.match, b.match = b, a
    for token in ours + theirs:
        token.is_inner = True
    for a in ours:
        if b := next((b for b in theirs if b.key == a.key and not b.match), None):
            a.match, b.match = b, a


def _set_neighbours(text):
    words = [token for token in text if token.counts and not token.has(flag.ARTICLE)]
    for token in text:
        token.before = next((word for word in words[::-1] if word.at < token.at), None)
        token.after = next((word for word in words if word.at > token.at), None)


def _is_left_over(token):
    return bool(token and token.is_inner and not token.match)


def _crosses(token, others):
    return any((word.at - token.at) * (word.match.at - token.match.at) < 0 for word in others)


def _key(token):
    return token and token.key


class Judge(Reader):
    def __init__(self, model):
        super().__init__(model)
        self.rules = model.equivalence
        self.matches = Respelled(tables.IntegerVectors(model.tables[self.rules.table]))
        self.costs = tables.WordCosts(model.tables[self.rules.costs])
        self.sole_rules = collections.Counter()  # how often each hard rule decided by itself

    def read(self, text):
        tokens = super().read(text)
        strict_rules.note_writing(tokens, text)
        return tokens

    def differences(self, left, right):
        """For each side, a list of `Difference`."""
        left, right = self.read_pair(left, right)
        align(left, right)
        for text, other in [(left, right), (right, left)]:
            _set_neighbours(text)
            rivals = [word for word in other if _is_left_over(word)]
            for token in text:
                token.partner = token.match
                if _is_left_over(token) and rivals:
                    token.partner = max(
                        rivals, key=lambda b, a=token: self.matches.similarity(a, b)
                    )
        self.strict = strict_rules.StrictRules(self, left, right)
        return list(self._of_side(left, right)), list(self._of_side(right, left))

    def _of_side(self, text, other):
        linked = [token for token in text if token.is_inner and token.match]
        content = [
            token
            for token in linked
            if not any(self.cues.has(word, cue_flags.FUNCTION) for word in (token, token.match))
        ]
        exact = [
            token
            for token in linked
            if (both := token.flags | token.match.flags) & flag.EXACT and not both & flag.UNIT
        ]
        inner = ([token if token.is_inner else "" for token in side] for side in (text, other))
        swaps, _ = order_of({(word.at, word.match.at): 1 for word in linked}, *inner, self.cues)

        for token in (token for token in text if token.is_inner):
            match = token.match
            is_moved = bool(match) and not token.has(flag.ARTICLE) and _crosses(token, content)
            is_swapped = bool(match) and swaps.get((token.at, match.at), 0) > 0.5
            applies = {} if match else self._left_over_rules(token)
            applies |= {
                "preposition": self._replaces_a_preposition(token),
                "order of a code": any(token is word for word in exact) and _crosses(token, exact),
                "moved negator": is_moved and self.cues.has(token, cue_flags.NEGATOR),
                "inversion": is_moved and token.at == 0 and token.has(flag.OPENER),
                "swapped roles": is_swapped,
            }
            if self.rules.version >= 2:
                applies |= self.strict.rules(token, is_moved)
            rules = [name for name, does in applies.items() if does]
            self.sole_rules.update(rules if len(rules) == 1 else [])
            is_excused = self.rules.version >= 2 and self.strict.is_inverted
            self.reached["inverted"] += is_excused and is_moved and not rules
            if rules or (is_moved and not is_excused) or not match:
                yield self._priced(token, is_moved, is_swapped, rules)

    def _left_over_rules(self, token):
        has_synonym = self.table.synonymy(token, token.partner) >= self.rules.least_synonymy
        special = {
            "name": token.has(flag.NAME),
            "decisive word": token.has(flag.DECISIVE),
            "unknown word": token.has(flag.UNKNOWN),
            "negator": self.cues.has(token, cue_flags.NEGATOR),
        }
        self.reached["synonym of a special word"] += has_synonym and any(special.values())
        return ({} if has_synonym else special) | {
            "exact word": token.has(flag.EXACT),
            "question mark": token.has(flag.QUESTION_MARK),
            "accent": token.has(flag.MARKED),
            "antonym": self.cues.antonyms.listed(token, token.partner) >= 1,
        }

    def _replaces_a_preposition(self, token):
        rival = token.after and token.after.match and token.after.match.before
        if not rival or not token.flags & rival.flags & flag.PREPOSITION or token.key == rival.key:
            return False
        is_synonym = self.table.synonymy(token, rival) >= self.rules.least_synonymy
        self.reached["synonym of a preposition"] += is_synonym
        return not is_synonym

    def _priced(self, token, is_moved, is_swapped, rules):
        partner, is_left_over, lemmas = token.partner, not token.match, self.table.lemmas
        new_before = bool(partner) and _key(token.before) != _key(partner.before)
        weights = [self.matches.weight(word) if word else 0 for word in (token, partner)]
        inputs = [
            is_left_over,
            bool(partner),
            bool(partner) and partner.partner is token,
            self.matches.similarity(token, partner) if partner else 0,
            is_left_over and token in lemmas and lemmas[token] == lemmas.get(partner),
            is_left_over * self.table.synonymy(token, partner),
            is_left_over * self.cues.antonyms.listed(token, partner),
            *(weight / (weight + 1) for weight in weights),
            is_moved,
            new_before,
            bool(partner) and _key(token.after) != _key(partner.after),
            _is_left_over(token.before),
            _is_left_over(token.after),
            is_swapped,
            self.cues.has(token, cue_flags.NEGATIVE),
            bool(rules),
        ]
        seen = [token, partner, *([token.before, partner.before] if new_before else [None] * 2)]
        classes = [self.table.classes.get(word, 0) for word in seen]
        cost = self.costs.cost(inputs, classes) + self.rules.decisive_cost * bool(rules)
        likeness = max(map(float, inputs[3:6]))
        cost += self.rules.unmatched_cost * is_left_over * inputs[7] ** 2 * (1 - likeness)
        return Difference(token.at, list(map(float, inputs)), classes, rules, cost)

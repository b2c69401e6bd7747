"""The hard rules that "equivalence-2" adds, in plain Python."""

from stsnn.equivalence import word_flags as kind
from stsnn.tables import cue_flags
from stsnn.tables import spelling_flags as flag
from stsnn.text.unicode import fold_character, is_capital
from tests.reference.signs import located_words


def note_writing(tokens, text):
    for token, word in zip(tokens, located_words(text), strict=True):
        written = [part for part in text[word.start : word.end] if fold_character(part)]
        token.has_capital = bool(written) and is_capital(written[0])
        token.is_letters = token.has_capital and (
            (len(token) == 2 and is_capital(written[-1]))
            or (len(token) == 1 and token.at > 0 and token.has(flag.ARTICLE))
        )
        token.is_before_comma = (
            "".join(map("".join, map(fold_character, text[word.end :])))[:1] == ","
        )


def is_inverted_name(left, right):
    def turned(text):
        cut = next((token.at + 1 for token in text if token.is_before_comma), 0)
        return [token.key for token in text[cut:] + text[:cut]]

    words = [*left, *right]
    return (
        len(left) <= 5
        and all(word.has_capital or word.has(flag.NAME | flag.UNKNOWN) for word in words)
        and not any(word.has(flag.NUMBER) for word in words)
        and sum(word.is_before_comma for word in words) == 1
        and turned(left) == turned(right)
    )


def _is_left_over(token):
    return token.is_inner and not token.match


def _is_linked(token):
    return bool(token and token.is_inner and token.match)


def _turns_back(token):
    return _is_linked(token) and _is_linked(token.after) and token.after.match.at < token.match.at


def _has_spare_time(token):
    return bool(token.time) and not (token.match and token.match.time == token.time)


def _new_neighbours(token):
    """How many of its two neighbours differ from its partner's."""
    ours, theirs = (
        [word and word.key for word in (own.before, own.after)] for own in (token, token.partner)
    )
    return (ours[0] != theirs[0]) + (ours[1] != theirs[1])


class StrictRules:
    """For one aligned pair."""

    def __init__(self, judge, left, right):
        self.judge = judge
        for text, other in [(left, right), (right, left)]:
            for token in text:
                token.text, token.other = text, other
                if token.flags & kind.LIGHT == kind.LIGHT:
                    after = _beside(token, 1)
                    is_light = bool(after) and after.has(flag.PREPOSITION)
                    token.flags = token.flags & ~kind.LIGHT | kind.FILLER * is_light
                token.time = self._time(token) if token.counts else None
                is_filler = token.has(kind.FILLER) and not token.is_letters
                is_filler = is_filler or self._completes(token)
                token.is_content = token.counts and not is_filler and token.time != "future"
        turns = [[token for token in text if _turns_back(token)] for text in (left, right)]
        self.is_inverted = (
            list(map(len, turns)) == [1, 1]
            and turns[0][0].is_before_comma != turns[1][0].is_before_comma
            and not any(map(_is_left_over, [*left, *right]))
        )

    def rules(self, token, is_moved):
        partner, is_left_over, table = token.partner, not token.match, self.judge.table
        same_lemma = is_left_over and table.lemmas.get(token, 0) == table.lemmas.get(partner, 1)
        synonymy = table.synonymy(token, partner)
        is_answered = any(word.time == token.time and _has_spare_time(word) for word in token.other)
        found = {
            "tense": (is_left_over or is_moved) and _has_spare_time(token) and not is_answered,
            "inflection": same_lemma and token.time and token.time not in self._times(partner),
            "moved tense": is_moved
            and token.time
            and not token.is_content
            and _new_neighbours(token) == 2,
            "traded names": not self.is_inverted
            and _turns_back(token)
            and token.after.match is token.match.before
            and all(map(self._may_be_name, (token, token.after))),
        }
        if not is_left_over:
            return found
        ours, theirs = (
            sum(word.is_content and _is_left_over(word) for word in text)
            for text in (token.text, token.other)
        )
        is_replaced = bool(partner) and (
            same_lemma
            or max(synonymy, self.judge.matches.similarity(token, partner)) >= 0.5
            or (partner.is_content and _new_neighbours(token) < 2)
            or (partner.has(flag.PREPOSITION) and _new_neighbours(token) == 0)
        )
        is_mutual = bool(partner) and partner.partner is token
        start, end = (word and word.match for word in (token.before, token.after))
        first, last = start and start.after, end and end.before
        rivals = [word for word in (first, last) if word and _is_left_over(word)]
        is_gap_filled = any(
            (word.is_content and ours <= theirs)
            or (first is last and (word.is_content or word.has(flag.PREPOSITION)))
            for word in rivals
        )
        is_between = start and (first is end if end else not first and not token.after)
        return found | {
            "number": same_lemma
            and _key_before(token) == _key_before(partner)
            and not any(
                word.has(kind.PAST | kind.FILLER) or word.endswith("ing")
                for word in (token, partner)
            ),
            "added preposition": token.has(flag.PREPOSITION)
            and is_between
            and not (token.after and token.after.has(flag.NAME | flag.DECISIVE)),
            "capitals": all(map(self._is_capitalised, (token, partner)))
            and synonymy < self.judge.rules.least_synonymy,
            "end of a name": self._ends_name(token) and partner and partner.has(kind.NAME_PART),
            "start of a name": self._ends_name(_beside(token, 1)),
            "added": token.is_content
            and not is_gap_filled
            and ((ours > theirs and not is_mutual) or not is_replaced),
        }

    def _completes(self, token):
        before, after = _beside(token, -1), _beside(token, 1)
        if not before or not _is_left_over(token) or (after and after.has(flag.PREPOSITION)):
            return False
        return round(255 * self.judge.table.synonymy(token, before)) == kind.COMPLETES

    def _time(self, token):
        def cued(steps, cue):
            return bool(word := _beside(token, steps)) and self.judge.cues.has(word, cue)

        def flagged(steps, flags):
            return bool(word := _beside(token, steps)) and word.has(flags)

        if token.has(kind.PAST):
            is_be = [cued(at, cue_flags.BE) and not flagged(at, flag.LONG_FORM) for at in (-1, -2)]
            follows_be = is_be[0] or (cued(-1, cue_flags.FUNCTION) and is_be[1])
            is_participle = not token.has(kind.FILLER) and (follows_be or flagged(-1, flag.ARTICLE))
            is_request = token.has(kind.FUTURE) and token.has(flag.ASKS)
            return None if is_participle or is_request else "past"
        has_infinitive = flagged(1, flag.PREPOSITION) and not flagged(2, flag.ARTICLE | flag.NAME)
        is_future = token.has(kind.FUTURE) and (token.has(kind.FILLER) or has_infinitive)
        return "future" if is_future else None

    def _times(self, token):
        """Those that its form allows, and those of the auxiliaries before it."""
        before = filter(None, (_beside(token, -1), _beside(token, -2)))
        times = [word.time for word in before if word.has(kind.FILLER)]
        return times + ["past"] * token.has(kind.PAST) + ["future"] * token.has(kind.FUTURE)

    def _is_capitalised(self, token):
        if not token or not token.is_content or not token.has_capital:
            return False
        return token.at > 0 or self._is_capitalised(_beside(token, 1))

    def _may_be_name(self, token):
        return token.is_content and (token.has_capital or token.has(flag.NAME | flag.UNKNOWN))

    def _ends_name(self, token):
        before = token and token.has(kind.NAME_PART) and _beside(token, -1)
        if not before or not before.is_content:
            return False
        earlier = _beside(before, -1)
        is_proper = self._is_capitalised(before) or before.has(flag.NAME | flag.UNKNOWN)
        return is_proper or not (earlier and earlier.has(flag.ARTICLE))


def _key_before(token):
    before = _beside(token, -1)
    return before.key if before and before.counts else None


def _beside(token, steps):
    at = token.at + steps
    return token.text[at] if 0 <= at < len(token.text) else None

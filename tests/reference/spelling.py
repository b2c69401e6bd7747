"""Keys, flags and respellings in plain Python, a pair at a time."""

import collections
import re
from fractions import Fraction

from stsnn.tables import spelling_flags as flag
from stsnn.text.unicode import fold_character, is_capital
from tests.reference import tables
from tests.reference.numbers import case_mark, read_numbers
from tests.reference.signs import located_words
from tests.reference.tables import MASK, signed, word_hash

CODE = flag.SIGN | flag.NUMBER | flag.LETTER
NAMED = flag.NAME | flag.UNKNOWN | flag.NUMBER


def is_placed(token, before, after):
    """Whether a code or a day that is an everyday word too stands where it is a short form."""
    if token.has(flag.DECISIVE):
        return before & flag.PREPOSITION or (before | after) & (flag.NUMBER | flag.DECISIVE)
    return before & NAMED


class Token(str):
    """A word at its place `at`, with its `key` and `flags`.

    In a pair, `near` and `same` are positions in the other text, and `counts` is true or false.
    """

    def has(self, flags):
        return bool(self.flags & flags)


class Text(list):
    def __contains__(self, token):
        """For a token of the other text."""
        return bool(token.same)


class Respelled:
    """A table whose similarities are those between the tokens of a pair."""

    def __init__(self, table):
        self.weight, self.cosine = table.weight, table.cosine

    def similarity(self, first, second):
        if second.at not in first.near:
            return 0.0
        return 1.0 if second.at in first.same else max(0.0, min(1.0, self.cosine(first, second)))


def within(reach, at, text, other):
    """The positions in `other` that are in reach: shares of a text, in words of the shorter."""
    place, shorter = Fraction(2 * at + 1, 2 * len(text)), min(len(text), len(other))
    if shorter <= reach:
        return list(range(len(other)))
    places = (Fraction(2 * j + 1, 2 * len(other)) for j in range(len(other)))
    return [j for j, theirs in enumerate(places) if abs(theirs - place) * shorter <= reach]


def slip(typed, word):
    """Which one slip turns `word` into `typed`, if any does."""
    cuts = range(len(word) + 1)
    if typed in (word[:at] + word[at : at + 2][::-1] + word[at + 2 :] for at in cuts):
        return "swapped"
    if typed in (word[:at] + word[at + 1 :] for at in cuts):
        return "lost"
    if word in (typed[:at] + typed[at + 1 :] for at in cuts):
        return "added"
    if len(typed) == len(word) >= 5 and sum(map(str.__ne__, typed, word)) == 1:
        return "changed"
    return None


def abbreviates(short, word):
    rest = [letter for at, letter in enumerate(short) if not word.startswith(short[: at + 1])]
    in_order = re.search(".*".join(map(re.escape, short[1:])), word[1:])
    return bool(in_order) and not set(rest) & set("aeiou")


def initialled(short, words):
    """The first of `words` that `short` has the initials of, with the function words among them."""
    letters = list(short)
    for count, word in enumerate(words[:9], 1):
        if word[0] == letters[0]:
            letters.pop(0)
        elif count == 1 or not word.has(flag.FUNCTION):
            break
        if not letters:
            return words[:count]
    return []


def is_only_respelled(left, right):
    ours, theirs = ([word.key for word in text if word.counts] for text in (left, right))
    return bool(ours) and ours == theirs


class Reader:
    """Reads as `model` does. `reached` counts the rules that have applied."""

    def __init__(self, model):
        self.settings = model.spelling
        self.table = tables.Spellings(model.tables[model.spelling.table])
        self.cues = tables.Cues(model.tables[model.spelling.cues])
        self.reached = collections.Counter()

    def read(self, text):
        tokens = Text()
        for at, word in enumerate(words := located_words(text)):
            token = Token(word.spelling)
            token.at, token.flags = at, self.table.flags(word.spelling)
            mark = 0 if token.has(flag.ACCENTED) else word.mark()
            self.reached["accent that does not count"] += word.mark() != mark
            has_accents = mark != 0
            mark += case_mark(text, words, at, self.cues) if self.settings.version > 1 else 0
            token.key = signed(word_hash(self.table.standard(token)) + mark & MASK) | 1
            token.flags |= flag.MARKED if mark else 0
            self.reached["standard spelling"] += self.table.standard(token) != token
            self._read_writing(token, mark, has_accents, text[word.start :])
            tokens.append(token)
        read_numbers(text, tokens, self.cues, self.settings.version, self.reached)
        if self._opens_question(tokens):
            is_short = len(tokens) <= self.settings.question_words
            self.reached["asks" if is_short else "too long to ask"] += 1
            for token in tokens:
                token.flags |= flag.ASKS * is_short
        flags = [0, *(token.flags for token in tokens), 0]
        for token, before, after in zip(tokens, flags, flags[2:], strict=False):
            token.flags |= self._by_context(token, before, after)
            if token.has(flag.AFTER_NAME) and not is_placed(token, before, after):
                self.reached["no code"] += 1
                token.flags &= ~flag.LONG_FORM
        return tokens

    def _read_writing(self, token, mark, has_accents, written):
        """`written` is the text from the token on."""
        is_function = token.has(flag.ARTICLE | flag.PREPOSITION)
        if is_function and "".join(map(fold_character, written))[1:2] == ".":
            self.reached["dotted initials"] += 1
            token.key = signed(word_hash(token) + mark & MASK) | 1
            token.flags |= flag.EXACT
        is_name = token.has(flag.NAME) or (token.has(flag.SHORT) and is_capital(written[0]))
        if self.settings.version >= 2 and has_accents and is_name and "a" <= token[0] <= "z":
            token.flags |= flag.ACCENTED

    def _opens_question(self, tokens):
        first, second, third = [*(token.flags for token in tokens), 0, 0, 0][:3]
        if first & flag.OPENER or not first & flag.LEAD_IN or first & flag.DECISIVE:
            return bool(first & flag.OPENER)
        may_be_third = second & flag.LEAD_IN or third & flag.DECISIVE
        opens = bool(second & flag.OPENER or (may_be_third and third & flag.OPENER))
        self.reached["greeting"] += opens
        return opens

    def _by_context(self, token, before, after):
        beside = before | after
        is_soft, in_code = token.has(flag.SOFT_SIGN), beside & (CODE | flag.SOFT_SIGN)
        exact = {
            "code": token.has(CODE) and not token.has(flag.LOOSE_NUMBER),
            "soft sign in a code": is_soft and in_code,
            "beside a sign": beside & flag.SIGN and not token.has(flag.QUESTION_MARK),
            "unit": before & flag.NUMBER and token.has(flag.UNIT),
            "lone article": token.has(flag.ARTICLE)
            and (not after or after & (flag.FUNCTION | flag.PREPOSITION | flag.OPENER)),
            "closing code": token.has(flag.AFTER_NAME)
            and is_placed(token, before, after)
            and not after,
        }
        reasons = [name for name, applies in exact.items() if applies]
        is_skipped = is_soft and not in_code
        self.reached.update(reasons if len(reasons) == 1 else [])
        self.reached["mere punctuation"] += is_skipped
        is_lead_in = token.has(flag.LEAD_IN) and not token.has(flag.WORD)
        if is_lead_in and after & flag.NUMBER and not before & (CODE | flag.ARTICLE):
            self.reached["number sign"] += 1
            is_skipped = True
        return flag.EXACT * bool(reasons) | flag.SKIPPED * is_skipped

    def read_pair(self, left, right):
        left, right = self.read(left), self.read(right)
        sides = [(left, right), (right, left)]
        for text, other in sides:
            for token in text:
                token.near = within(self.settings.reach, token.at, text, other)
                token.same = {at for at in token.near if other[at].key == token.key}
                if not token.same and any(word.key == token.key for word in other):
                    self.reached["beyond reach"] += 1

        # Every rule sees the keys as they were read, so all are found before any is applied.
        found = [(short, short.key, run) for side in sides for short, run in self._runs(*side)]
        signs = {
            id(word)
            for word in [*left, *right]
            if word.has(flag.LEAD_IN) and word.has(flag.SKIPPED)
        }
        taken = set()
        for short, key, run in sorted(found, key=lambda item: item[1]):
            for word in run:
                self.reached["several stand for one"] += id(word) in taken and word.key != key
                taken.add(id(word))
                word.key = key
                word.flags |= flag.SKIPPED * (word is not run[0] or id(short) in signs)
                word.same.add(short.at)
                short.same.add(word.at)

        both_ask = all(text and text[0].has(flag.ASKS) for text in (left, right))
        for token in [*left, *right]:
            is_passed = both_ask and token.has(flag.QUESTION_MARK)
            self.reached["both ask"] += is_passed
            token.counts = not is_passed and not token.has(flag.SKIPPED)
        return left, right

    def _runs(self, text, other):
        for short in text:
            near = within(self.settings.respelling_reach, short.at, text, other)
            for at in range(len(other)):
                rule, run = self._stands_for(short, other[at:])
                if short.same:
                    is_conventional = all(map(short.has, (flag.WORD, flag.DECISIVE)))
                    is_in_place = at == short.at and not other[at].same
                    if not (is_conventional and is_in_place and rule.startswith("listed")):
                        continue
                    rule = "repeated short form"
                if run:
                    self.reached[rule if at in near else "beyond respelling reach"] += 1
                if run and at in near:
                    yield short, run

    def _stands_for(self, short, words):
        """The rule by which `short` stands for the first few of `words`, and those."""
        first, standard = words[0], self.table.standard
        if short.has(flag.MARKED):
            fits = short.has(flag.ACCENTED) and first == short and not first.has(flag.MARKED)
            return "name without accents", [first] * fits
        if short.has(flag.COMBINED) or first.has(flag.COMBINED):
            return "", []
        forms = self.table.long_forms[short] if short.has(flag.LONG_FORM) else []
        for form in sorted(forms, key=len, reverse=True):
            run = words[: len(form)]
            fits = first[0] == form[0][0] and [*map(standard, run)] == [*map(standard, form)]
            if fits and not all(word.same for word in run):
                return f"listed {len(run)}", run
        if self.table.initial(short) != self.table.initial(first):
            return "", []
        if short.has(flag.NUMBER) or first.has(flag.MARKED) or len(short) > 24:
            return "", []

        is_brief = 2 <= len(short) <= 6
        run = initialled(short, words) if is_brief and short.has(flag.INITIALS) else []
        if run and not run[-1].same:
            return "initials" if len(run) == len(short) else "initials with gaps", run
        for run in (words[:2], words[:3]):
            may_join = not first.has(flag.ARTICLE) and not short.has(flag.EXACT)
            if len(run) > 1 and "".join(run) == short and may_join:
                if not short.has(flag.SOLID):
                    return f"joined {len(run)}", run
                self.reached["solid"] += 1
        if short.has(flag.EXACT) or first.has(flag.EXACT):
            self.reached["no typo in a code"] += bool(slip(short, first))
            return "", []
        if first.same or not first.has(flag.WORD) or len(first) > 24:
            return "", []

        may_be_short = is_brief and short.has(flag.SHORT) and len(first) >= len(short) + 2
        if may_be_short and abbreviates(short, first):
            return "abbreviation", [first]
        if short.has(flag.UNKNOWN) and len(first) >= 4 and (kind := slip(short, first)):
            if first.has(flag.NAME) and kind != "swapped":
                self.reached["another name"] += 1
            else:
                return kind, [first]
        return "", []

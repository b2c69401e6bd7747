"""The keys and flags of numbers in plain Python."""

import itertools
import math
import re
from fractions import Fraction

from stsnn.spelling.notations import CASED_UNITS
from stsnn.tables import cue_flags
from stsnn.tables import spelling_flags as flag
from stsnn.text.unicode import fold_character, is_capital
from tests.reference.contrasts import number_runs
from tests.reference.signs import located_words
from tests.reference.tables import MASK, signed, splitmix

MONTHS = "january february march april may june july august september october november december"
MONTH = {name[:size]: n for n, name in enumerate(MONTHS.split(), 1) for size in (3, 9)} | {
    "sept": 9
}
ORDINAL = r"-?[0-9.:]+[a-z]{2}|first|second|third|[a-z]+th"
GROUP = r"[0-9]{1,15}|[0-9]{3}\.[0-9]{3}\.[0-9]{4}"
CLOCK = r"([0-9]{1,2})[.:]([0-5][0-9])"
PATTERNS = "Y-m-d Y/m/d DoMY MtDY DMY MDY DoM MtD DM MD HP C Xe-n Xe+n Xen"


def number_key(value, kind=0):
    return signed(splitmix(round(value * 1000.0) + 1 & MASK) + kind & MASK) | 1


def exact_key(value):
    if value % 1 == 0 and abs(value) < 1e15:
        return number_key(value)
    mantissa, exponent = math.frexp(value)
    return signed(splitmix(int(mantissa * 2**53) + exponent * 2**54 & MASK)) | 1


def _folded(text):
    return "".join(map(fold_character, text))


def case_mark(text, words, at, cues):
    """For `words[at]`, which are the `located_words` of the text."""
    written = [own for own in text[words[at].start : words[at].end] if _folded(own).isalpha()]
    cases = [is_capital(own) for own in written]
    is_listed = any(
        (unit.lower(), [*map(str.isupper, unit)]) == (words[at].spelling, cases)
        for unit in CASED_UNITS.split()
    )
    is_unit = is_listed and at > 0 and cues.has(words[at - 1].spelling, cue_flags.NUMBER)
    return is_unit * sum(2 << place for place, case in enumerate(cases) if case)


def read_numbers(text, tokens, cues, version, reached):
    alone = {}
    for value, run in number_runs(list(tokens), cues):
        for at in run:
            cleared = flag.UNKNOWN | flag.LOOSE_NUMBER * (len(run) > 1)
            tokens[at].flags = tokens[at].flags & ~cleared | flag.NUMBER
        if len(run) == 1:
            alone[run[0]] = value
        reason = _why_not_by_value(tokens, value, run, version)
        reached[reason or ("number of several words" if run[1:] else "number")] += 1
        if reason:
            continue
        is_ordinal = version > 1 and any(re.fullmatch(ORDINAL, tokens[at]) for at in run)
        reached["ordinal"] += is_ordinal
        for at in run:
            tokens[at].key = number_key(value, 2 * is_ordinal)
            tokens[at].flags |= flag.COMBINED * bool(run[1:] and re.search("[0-9]", tokens[at]))
        for token in tokens[run[0] + 1 : run[-1] + 1]:
            token.flags |= flag.SKIPPED
            reached["and in a number"] += cues.has(token, cue_flags.AND)
    if version > 1:
        for at, value in alone.items():
            if value < 1e15 and re.fullmatch(r"-?(0|[1-9][0-9]*)\.[0-9]*[1-9]", tokens[at]):
                tokens[at].key = exact_key(value)
        spans = [
            [2 + len(_folded(text[:edge])) for edge in (word.start, word.end)]
            for word in located_words(text)
        ]
        text = f"  {_folded(text)}"
        in_phones = _read_phones(tokens, alone, text, spans, reached)
        free = {at: value for at, value in alone.items() if at not in in_phones and value < 1e15}
        _read_patterns(tokens, free, text, spans, reached)


def _why_not_by_value(tokens, value, run, version):
    first, is_alone = tokens[run[0]], len(run) == 1
    is_time = version == 1 and is_alone and re.search(":[0-9]{2}(?![0-9])", first)
    has_and = run[-1] - run[0] >= len(run)
    reasons = {
        "opaque number": abs(value) >= 1e15,
        "stray character": not re.fullmatch("-?[0-9.:]+([a-z]{2})?|[^-0-9.:']+", first),
        "ratio": ":" in first and not is_time,
        "frequency": version > 1 and any(tokens[at] in ("twice", "thrice") for at in run),
        "two ends": has_and and tokens[: run[0]][-1:] == ["between"],
        "fraction": value % 1
        if is_alone
        else abs(value * 1e3 - round(value * 1e3)) > 1e-12 * abs(value),
        "leading zero": is_alone and len(first) > 1 and re.match("-?[0.]", first),
    }
    return next((reason for reason, applies in reasons.items() if applies), "")


def _combine(tokens, places, own, key):
    for at in places:
        tokens[at].flags |= flag.SKIPPED * (at != own)
    tokens[own].key = key
    tokens[own].flags = tokens[own].flags & ~flag.LOOSE_NUMBER | flag.COMBINED


def _read_phones(tokens, alone, text, spans, reached):
    """`spans` are the words' in the folded `text`. Gives the places of the phones' digits."""
    runs, found = [], set()
    for at in (at for at in alone if re.fullmatch(GROUP, tokens[at])):
        gap = text[spans[runs[-1][-1]][1] : spans[at][0]] if runs else ""
        joins = re.fullmatch(r"[- ()]|\)[- ]|[- ]\(", gap)
        runs[-1:] = [[*runs[-1], at]] if joins else [*runs[-1:], [at]]
    for run in runs:
        groups = [tokens[at].replace(".", "") for at in run]
        digits, spaced, before = "".join(groups), " ".join(groups), text[: spans[run[0]][0]]
        kinds = {
            "ungrouped phone": len(run) == 1,
            "American phone": re.fullmatch("(1 )?[0-9]{3} [0-9]{3} [0-9]{4}", spaced),
            "phone with a plus": re.search(r"[ (:]\+\Z", before) and len(groups[0]) <= 3,
            "phone with a zero": re.match("0[0-9]", spaced) and len(digits) <= 11,
        }
        kind = next((kind for kind, applies in kinds.items() if applies), "")
        is_round = len(run) > 1 and all(group.endswith("0") for group in groups)
        if kind and 10 <= len(digits) <= 15 and not is_round:
            reached[kind] += 1
            closes = len(run) > 1 and ")" in text[spans[run[0]][1] : spans[run[1]][0]]
            places = range(run[0] - (closes and before.endswith("(")), run[-1] + 1)
            zeros = len(digits) * digits.startswith("0")
            _combine(tokens, places, run[-1], number_key(int(digits), 4 * zeros))
            found.update(run)
    return found


def _classes(token, value, before, after):
    """What the word amounts to in each of its classes. `value` is None but for a lone number."""
    found = {name: 0 for name in "-/+e" if token == name}
    found |= {"am": {"P": 0}, "pm": {"P": 720}, "of": {"o": 0}, "the": {"t": 0}}.get(token, {})
    if token in MONTH:
        found["M"] = 100 * MONTH[token]
    if value is None:
        return found
    is_short, is_word = re.fullmatch("[0-9]{1,2}", token), token.isalpha() and value % 1 == 0
    is_day = is_word and not token.has(flag.LOOSE_NUMBER) and token not in ("twice", "thrice")
    clock = re.fullmatch(CLOCK, token)
    hours, minutes = map(int, clock.groups()) if clock else (value, 0)
    classes = {
        "Y": (re.fullmatch("[12][0-9]{3}", token), 10000 * value),
        "m": (re.fullmatch("0[1-9]|1[012]", token), 100 * value),
        "d": (is_short and len(token) == 2 and 1 <= value <= 31, value),
        "D": (
            (is_short or is_day or re.fullmatch("[0-9]+[a-z]{2}", token)) and 1 <= value <= 31,
            value,
        ),
        "H": ((is_short or is_word or clock) and 1 <= hours <= 12, hours % 12 * 60 + minutes),
        "C": (re.fullmatch("(0[0-9]|1[3-9]|2[0-3]):[0-5][0-9]", token), hours * 60 + minutes),
        "X": (re.fullmatch(r"-?[1-9](\.[0-9]+)?", token) and after == "e", 0),
        "n": (is_short and before in "e-+", value),
    }
    return found | {name: int(amount) for name, (fits, amount) in classes.items() if fits}


def _read_patterns(tokens, free, text, spans, reached):
    cells = [
        _classes(token, free.get(at), text[start - 1], text[end : end + 1])
        for at, (token, (start, end)) in enumerate(zip(tokens, spans, strict=True))
    ]
    wanted, keyed = set(), set()
    for pattern, start in itertools.product(PATTERNS.split(), range(len(tokens))):
        amounts = [cell.get(name) for name, cell in zip(pattern, cells[start:], strict=False)]
        kind = next(name for name in "YDHCX" if name in pattern)
        places, own = range(start, start + len(pattern)), start + pattern.index(kind)
        if len(amounts) < len(pattern) or None in amounts or own in keyed:
            continue
        is_taken, amount = bool(wanted.intersection(places)), sum(amounts)
        wanted.update(places)
        keyed.add(own)
        if kind == "X":
            exponent = -amount if "-" in pattern else amount
            is_taken |= abs(exponent - len(tokens[own].partition(".")[2])) > 18
            key = exact_key(float(Fraction(tokens[own]) * Fraction(10) ** exponent))
        else:
            key = signed(splitmix(2 * amount + (kind in "HC")) + 100 & MASK) | 1
        reached["pattern that yields" if is_taken else pattern] += 1
        if not is_taken:
            _combine(tokens, places, own, key)

"""The closed classes of English words that the cue table marks."""

from stsnn.tables import cue_flags

_BE = "am is are was were be been being 's 're 'm get gets got"
_NEGATED_AUXILIARIES = (
    "cannot cant dont doesnt didnt isnt arent wasnt werent wont wouldnt couldnt shouldnt hasnt "
    "havent hadnt aint"
)
_IMPLYING_NOT = (
    "nor hardly barely scarcely rarely seldom little few unable impossible absent missing empty "
    "free zero lack lacks lacked lacking fail fails failed failing refuse refuses refused refusing "
    "deny denies denied denying reject rejects rejected decline declines declined avoid avoids "
    "avoided prevent prevents prevented forbid forbids forbidden ban bans banned prohibited "
    "miss misses missed forget forgets forgot doubt doubts stop stops stopped"
)
_TWO_WAY = (
    "and or nor & with vs versus plus am is are was were 're equals meet meets met marry marries "
    "married beside near next alongside resembles said says"
)
_FUNCTION = (
    "a an the this that these those some any of in on at to for from with by as into onto over "
    "under than about up down out off and or but if so not no do does did have has had will would "
    "can could may might shall should must 'd 've 'll there very also just then"
)

FLAGGED = {
    cue_flags.NEGATOR: (
        f"not no never none nobody nothing nowhere neither noone non without {_NEGATED_AUXILIARIES}"
    ).split(),
    cue_flags.NEGATIVE: _IMPLYING_NOT.split(),
    cue_flags.AND: ["and"],
    cue_flags.SYMMETRIC: _TWO_WAY.split(),
    cue_flags.FUNCTION: f"{_FUNCTION} {_BE}".split(),
    cue_flags.BE: _BE.split(),
    cue_flags.BY: ["by"],
    # Those that are spelled as their verb; WordNet gives the others.
    cue_flags.PARTICIPLE: "beat cast cut hit hurt let overcome put read run set shut upset".split(),
}

_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"

CARDINALS = dict(
    zip(f"{_TO_NINETEEN} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True)
)
_ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
# I, V and X are more often letters; the spelling table lists those.
_ROMAN = {"x" * (n // 10) + _ROMAN_UNITS[n % 10]: n for n in range(2, 40) if n not in (5, 10)}
_ROMAN |= {"xl" + _ROMAN_UNITS[n]: 40 + n for n in range(1, 10)}
NUMBER_WORDS: dict[str, float] = {
    **CARDINALS,
    **_ROMAN,
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
    **{"thirtieth": 30, "half": 0.5, "twice": 2, "thrice": 3},
}
SCALES = {
    "dozen": 12,
    "hundred": 1e2,
    "thousand": 1e3,
    "k": 1e3,
    "bn": 1e9,
    "mln": 1e6,
    "million": 1e6,
    "billion": 1e9,
    "trillion": 1e12,
}

# WordNet has no prepositions or conjunctions.
_OPPOSITES = "before/after above/below over/under inside/outside for/against into/out"
OPPOSITES = [tuple(pair.split("/")) for pair in _OPPOSITES.split()]

"""The kinds of word that equivalence tells apart: tenses, filler, titles and parts of names."""

import itertools
from typing import Any

from stsnn.equivalence import word_flags
from stsnn.tables import spelling_flags

_PAST_AUXILIARIES = "was were been did had wasnt werent didnt hadnt couldnt"
_FUTURE_AUXILIARIES = "will 'll wo wont shall gonna"
# WordNet lists no past form that is spelled as its verb.
_UNCHANGED_PASTS = (
    "beat bet broadcast burst cast cost cut forecast hit hurt put quit read shut split spread upset"
)
_COURTESIES = (
    "please pls plz kindly hello hi hey hiya greetings dear thanks thx thank cheers sorry ok okay "
    "oh um uh hmm well"
)
_GRAMMAR = """
a an the some any this that these those there here which such own
am 'm is 's are 're be being do does doing have 've has having get gets getting got
can ca would 'd should
i me my mine myself you u your ur yours yourself he him his himself she her hers herself it its
itself we us our ours ourselves they them their theirs themselves someone somebody something
and & but so as while then also just really actually simply basically currently
of to for in on at by with from into onto upon about over through across along around
"""
_LIGHT = "kind sort type piece bunch located situated sit sits sitting stand stands standing"
_COMPLETED = {
    "up": "chop clean climb cut eat fill finish fold slice tidy",
    "down": "crouch kneel lie sit",
}
# Verbs, and the particles that add nothing to them
COMPLETIONS = [(verb, word) for word, verbs in _COMPLETED.items() for verb in verbs.split()]
# A title is replaced only by its own spellings.
_TITLES = "mr mrs ms mx mister madam mme mlle sir dame jr sr"
_STREETS = """
alley arcade avenue ave av boulevard blvd bypass causeway circle cir circus court ct cove crescent
cres drive dr embankment esplanade expressway expy freeway fwy gardens gate grove heights highway
hwy hill lane ln loop mall mews motorway parade park parkway pkwy passage path pathway pike place
pl plaza promenade quay ridge road rd roadway route rte row square sq street st terrace ter trail
turnpike walkway way wharf
"""
_PLACES = """
academy agency apartments associates association bakery bank bar bistro boutique building cafe
center centre chapel church cinema clinic club co college company corp corporation cottage diner
enterprises farm firm foundation gallery garage grill group hall holdings hospital hostel hotel
house inc industries inn institute library llc lodge ltd manor market mart motel museum partners
pharmacy plc pub resort restaurant salon school shop society station store studio tavern theater
theatre tower university villa
"""

FLAGGED = {
    word_flags.PAST: f"{_PAST_AUXILIARIES} {_UNCHANGED_PASTS} could".split(),
    word_flags.FUTURE: f"{_FUTURE_AUXILIARIES} going could".split(),
    word_flags.FILLER: (
        f"{_PAST_AUXILIARIES} {_FUTURE_AUXILIARIES} could {_COURTESIES} {_GRAMMAR}".split()
    ),
    word_flags.NAME_PART: f"{_STREETS} {_PLACES}".split(),
    word_flags.LIGHT: _LIGHT.split(),
    spelling_flags.DECISIVE: _TITLES.split(),
}


def add_word_kinds(flags: dict[str, int], wordnet: Any) -> None:
    """In place. A word that `flags` lacks is unknown, and so decisive anyway."""
    pasts = [word for word in flags if _is_past(word, wordnet)]
    for flag, words in itertools.chain(FLAGGED.items(), [(word_flags.PAST, pasts)]):
        for word in flags.keys() & words:
            flags[word] |= flag
    for word in flags.keys() & _COURTESIES.split():
        flags[word] &= ~spelling_flags.NAME  # they are often capitalised, as they open a sentence


def _is_past(word: str, wordnet: Any) -> bool:
    """A past tense or a past participle."""
    if word in wordnet._exception_map["v"]:
        is_present = word in ("am", "are") or word.endswith(("s", "ing", "eed"))
        return not is_present and wordnet._exception_map["v"][word] != [word]
    if len(word) < 4 or not word.endswith("ed"):
        return False
    verbs = wordnet._morphy(word, "v")
    return bool(verbs) and word not in verbs  # `seed` is a verb itself

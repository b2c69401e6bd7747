"""The keys and flags of numbers in plain Python."""

import re

from stsnn.tables import cue_flags
from stsnn.tables import spelling_flags as flag
from tests.reference.contrasts import number_runs
from tests.reference.tables import MASK, signed, splitmix


def read_numbers(tokens, cues, reached):
    for value, run in number_runs(list(tokens), cues):
        first = tokens[run[0]]
        for at in run:
            tokens[at].flags = tokens[at].flags & ~flag.UNKNOWN | flag.NUMBER
        if abs(value) >= 1e15:
            reached["opaque number"] += 1
        elif len(run) == 1 and value % 1:
            reached["fraction"] += 1
        elif len(run) == 1 and re.match("0.", first):
            reached["leading zero"] += 1
        else:
            reached["number of several words" if run[1:] else "number"] += 1
            for at in run:
                tokens[at].key = signed(splitmix(round(value * 1000) + 1 & MASK)) | 1
            for token in tokens[run[0] + 1 : run[-1] + 1]:
                token.flags |= flag.SKIPPED
                reached["and in a number"] += cues.has(token, cue_flags.AND)

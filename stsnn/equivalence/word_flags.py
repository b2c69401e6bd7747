"""The spelling flags that only "equivalence-2" reads. Saved tables depend on the stored ones."""

# In the spelling table
PAST = 1 << 26  # lived, eaten, was. With FUTURE, past unless its text asks: could
FUTURE = 1 << 27  # will. Without FILLER, only before an infinitive: going
FILLER = 1 << 28  # adding it narrows nothing: please, the, is
NAME_PART = 1 << 29  # ends the name of a street or a business: road, store
LIGHT = FILLER | NAME_PART  # both bits: filler only before a preposition, as in `a kind of`
STORED = PAST | FUTURE | FILLER | NAME_PART

# The lowest level among the synonyms marks a particle that adds nothing to its verb: cut up
COMPLETES = 1

# A token has the same bits for how it is written.
CAPITAL = 1 << 26  # its first letter is one
AS_LETTERS = 1 << 27  # its capitals make it no article or pronoun: A.N., IT, vitamin A
BEFORE_COMMA = 1 << 28
ENDS_IN_ING = 1 << 29

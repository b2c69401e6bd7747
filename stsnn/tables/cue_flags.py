"""What a word can signal, as bits. Saved tables depend on the values, so they must never change.

The constants have a module of their own because TorchScript reads module attributes, not globals.
"""

NEGATOR = 1  # not, never, nobody
NEGATIVE = 2  # can stand in for a negator, but is no negation by itself: fail, unhappy
DIGITS = 4
NUMBER_WORD = 8  # two, twelfth, ninety
SCALE = 16  # hundred, dozen, million
AND = 32
SYMMETRIC = 64  # its two sides can trade places: and, or, is, meets
FUNCTION = 128  # names no participant: the, of, has
BE = 256
BY = 512
PARTICIPLE = 1024
HAS_ANTONYM = 2048
AFFIXED = 4096  # negated by a prefix or a suffix: unhappy, careless

NUMBER = DIGITS | NUMBER_WORD | SCALE

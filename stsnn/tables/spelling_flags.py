"""What kind of word a spelling is, as bits. Saved tables depend on them, so they never change.

The constants have a module of their own because TorchScript reads module attributes, not globals.
"""

WORD = 1  # rightly spelled, so that a typo may stand for it
SHORT = 2  # may abbreviate a longer word: dept, approx
INITIALS = 4  # may be the first letters of several words: hr, us
NAME = 8
UNIT = 16  # decisive after a number: kg, pm, minutes
DECISIVE = 32  # cannot be left out, or replaced but by a synonym: why, under, tuesday
PREPOSITION = 64
ARTICLE = 128
FUNCTION = 256  # initials may pass over it: of, the, and
OPENER = 512  # can open a question: how, does
ACCENTED = 1024  # English writes it with and without accents: cafe; or, if MARKED, it is a name
SIGN = 2048  # an operator or a symbol: > / + @
SOFT_SIGN = 4096  # mere punctuation, unless it stands beside a sign, a number or a letter: ( : -
QUESTION_MARK = 8192
LETTER = 16384  # a single letter that is no word: b, c
LOOSE_NUMBER = 32768  # a number word that often is no number: one
SOLID = 1 << 23  # never two words run together: notable, nowhere
# Has its long forms only after a name or a number: Portland, OR. With DECISIVE it is a day, which
# has them only after a preposition, or beside a number or another DECISIVE word: on Sat, Sat 5
AFTER_NAME = 1 << 24
LEAD_IN = 1 << 25  # may stand before a question (hello); or, if it is no word, a number (#)

# These are not stored, but set as a text is read.
UNKNOWN = 1 << 16
NUMBER = 1 << 17
MARKED = 1 << 18  # has accents that count
EXACT = 1 << 19  # only the same word, in the same order, will do
SKIPPED = 1 << 20  # continues the word before it, or is mere punctuation
LONG_FORM = 1 << 21  # the table lists words that it stands for
ASKS = 1 << 22  # its text is short and opens as a question does
COMBINED = 1 << 30  # its key stands for other words too, as that of the 5 in `5 million` does

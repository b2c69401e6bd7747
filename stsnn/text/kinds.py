"""A folded character is one int32 code: its kind in the high bits, its code point in the low 21.

Kinds are ordered, so `code >= DIGIT` asks for a digit or a letter in one comparison. The constants
have a module of their own because TorchScript reads module attributes, but not globals.
"""

CODE_POINT = (1 << 21) - 1

SILENT = 0  # accents, zero-width characters, and bytes that folding left unused
SPACE = 1 << 21
PUNCTUATION = 2 << 21
SYMBOL = 3 << 21  # a word by itself: $, %, an emoji, an ideograph
DIGIT = 4 << 21
LETTER = 5 << 21
CAPITAL = 6 << 21  # a letter that was upper case, which the tagger wants to know

APOSTROPHE = PUNCTUATION | ord("'")
COLON = PUNCTUATION | ord(":")
COMMA = PUNCTUATION | ord(",")
CONTROL = PUNCTUATION | 0x1F  # the last of the control characters
EQUALS = SYMBOL | ord("=")
EXCLAMATION = PUNCTUATION | ord("!")
HYPHEN = PUNCTUATION | ord("-")
MINUS = SYMBOL | 0x2212
OPEN_BRACKET = PUNCTUATION | ord("(")
PERIOD = PUNCTUATION | ord(".")
SLASH = PUNCTUATION | ord("/")
QUOTE = PUNCTUATION | ord('"')

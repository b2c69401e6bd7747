"""The columns of `Engine.fingerprints`: hashes of a text, one of which its respellings share.

They are made of the keys, flags and long forms that equivalence reads, so they follow a model's
tables. They only propose pairs, and the model judges each. Saved indexes hold them.
"""

# Four readings of the words' keys, in any order. Each listed word is read as its first, its second
# and its third (or else last) long form; then every word as itself, as a long form has it.
# A listed number, such as 2fa, is its value in the first two.
KEYS = [0, 1, 2, 3]
LETTERS = 4  # letters and digits, whatever the spacing
ALL_INITIALS = 5  # each word's first letter, and every letter of a word that may be an acronym
CONTENT_INITIALS = 6  # the same, without function words
# A typo or an abbreviation keeps a word's first letter, and its second or its last.
FRONTS = 7
ENDS = 8
INITIALS = 9  # a listed word has that of its first long form
NUMBERS = 10  # their keys, in any order
HASHES = 11

# The other columns tell which of two texts is the short form.
ACRONYMS = 11  # how many words may be one
SHORT_KEYS = 12  # a hash of the words that may stand for others
SHORT_WORDS = 13  # how many those are
LENGTH = 14  # in letters and digits
COLUMNS = 15

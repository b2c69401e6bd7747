"""The Universal Dependencies parts of speech. A tag is a position in `NAMES`."""

NAMES = (
    *("NOUN", "PROPN", "VERB", "ADJ", "ADV"),
    *("ADP", "AUX", "CCONJ", "DET", "INTJ", "NUM", "PART", "PRON", "PUNCT", "SCONJ", "SYM", "X"),
)

# The word classes that a feature may be limited to.
CLASSES = {
    "content": ("NOUN", "PROPN", "VERB", "ADJ", "ADV"),
    "nouns": ("NOUN", "PROPN"),
    "verbs": ("VERB",),
    "adjectives": ("ADJ",),
    "adverbs": ("ADV",),
}

# What a tagged lemma ends in, as in "walk/v". Other words stay as they are.
SUFFIXES = {"NOUN": "/n", "PROPN": "/n", "VERB": "/v", "ADJ": "/a", "ADV": "/r"}

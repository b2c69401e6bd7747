"""The tagger and the word forms in plain Python and NumPy integers, a text at a time."""

import functools

import numpy as np

from stsnn.annotate.tags import CLASSES, NAMES, SUFFIXES
from stsnn.builders.annotation.word_forms import STOP_WORDS
from stsnn.stored import unpack_spellings
from stsnn.text import kinds
from stsnn.text.unicode import fold_character, is_capital, kind_of
from tests.helpers import shipped_tensors
from tests.reference.tables import signed, splitmix, word_hash
from tests.reference.text import word_places, words

_STOP_WORDS = frozenset(STOP_WORDS.split())


@functools.cache
def _tagger():
    tensors = shipped_tensors("deeppurple", "tagger")
    rows = {word: row for row, word in enumerate(unpack_spellings(tensors["spellings"]))}
    return rows, {name: tensor.numpy().astype(np.int64) for name, tensor in tensors.items()}


def _shape(character, original):
    kind = kind_of(character)
    if kind == kinds.LETTER:
        return 3 if is_capital(original) else 2
    return int(kind == kinds.DIGIT)


def _clue_rows(text):
    folded = [(part, original) for original in text for part in fold_character(original)]
    for first, last in word_places(text):
        following = folded[last + 1][0] if last + 1 < len(folded) else " "
        is_mark = (
            kind_of(following) == kinds.PUNCTUATION and following.isascii() and following != '"'
        )
        yield [4 * _shape(*folded[first]) + _shape(*folded[last]), 16 + is_mark * ord(following)]


@functools.cache
def tags(text):
    rows, weights = _tagger()
    hidden = []
    for word, tagger_features in zip(words(text), _clue_rows(text), strict=True):
        ending, start = word[::-1].ljust(5), word.ljust(3)
        affixes = [ending[:n] for n in range(1, 6)] + ["\0" * 5 + start[:n] for n in range(1, 4)]
        buckets = [signed(splitmix(word_hash(a))) % len(weights["affix_vectors"]) for a in affixes]
        vector = weights["word_vectors"][rows.get(word, -1)] + weights["affix_vectors"][
            buckets
        ].sum(0)
        hidden.append((vector + weights["clue_vectors"][tagger_features].sum(0)).clip(-127, 127))
    for matrix, bias in zip(weights["layer_weights"], weights["layer_biases"], strict=True):
        padded = [0 * bias, *hidden, 0 * bias]
        mixed = [np.concatenate(padded[at : at + 3]) @ matrix + bias for at in range(len(hidden))]
        hidden = [np.minimum(h + m.clip(0) // 128, 127) for h, m in zip(hidden, mixed, strict=True)]
    return [NAMES[(h @ weights["tag_weights"] + weights["tag_biases"]).argmax()] for h in hidden]


@functools.cache
def _forms():
    tensors = shipped_tensors("deeppurple", "word_forms")
    spellings, endings = (unpack_spellings(tensors[name]) for name in ("spellings", "endings"))
    columns, cuts, forms = [*NAMES, "stem"], tensors["cuts"].tolist(), {}
    for cell, rule in zip(tensors["cells"].tolist(), tensors["cell_rules"].tolist(), strict=True):
        word = spellings[cell // len(columns)]
        forms[word, columns[cell % len(columns)]] = word[: len(word) - cuts[rule]] + endings[rule]
    return forms


def _in_form(word, tag, form):
    if form == "tagged_lemma":
        return _in_form(word, tag, "lemma") + SUFFIXES.get(tag, "")
    return _forms().get((word, {"surface": None, "lemma": tag, "stem": "stem"}[form]), word)


def chosen_words(text, form, selection):
    if (form, selection) == ("surface", "all"):
        return words(text)
    chosen = [
        _in_form(word, tag, form)
        for word, tag in zip(words(text), tags(text), strict=True)
        if selection == "all"
        or tag in CLASSES.get(selection, ())
        or (selection in ("non_stop", "keywords") and word not in _STOP_WORDS)
    ]
    return list(dict.fromkeys(chosen)) if selection == "keywords" else chosen

import sys
import unicodedata

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from stsnn.text import kinds
from stsnn.text.folding import find_leads
from stsnn.text.splitting import word_spans
from stsnn.text.strings import split_strings, words_of
from stsnn.text.unicode import fold_character
from tests.helpers import make_tokenizer
from tests.reference import text as oracle
from tests.reference.tables import signed, word_hash

TOKENIZER = make_tokenizer()
FRAGMENTS = [*"ansdt0159 .,:-'’($?é東ß\u0301\u200b\u00a0…≠", "n't", "'re", "'ll", ",000", "U.S."]
TEXTS = st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join) | st.text())


def spans(texts, locate=word_spans):
    return locate(split_strings(texts, TOKENIZER)).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A man, sings!", "a man sings"),
        ("Zoë paid 5 € in ŁÓDŹ", "zoe paid 5 € in lodz"),
        ("Straße Œuvre ﬁne İstanbul ＡＢＣ ΟΔΌΣ", "strasse oeuvre fine istanbul abc οδοσ"),
        ("It isn't; they DON’T", "it is not they do not"),
        ("won't can't shouldn't've", "wo not ca not should not 've"),
        ("it 's , is n't", "it 's is not"),
        ("John's I'm we're he'd they'll", "john 's i 'm we 're he 'd they 'll"),
        ("'quoted' dogs' o'clock O'Shea", "quoted dogs o'clock o'shea"),
        ("1,500 or 3.5 or 1,234,567.89.", "1500 or 3.5 or 1234567.89"),
        ("1,2,3 and 1,5000", "1 2 3 and 1 5000"),
        ("-5 (−3) .5 4-2 10:30", "-5 -3 .5 4 2 10:30"),
        ("007 1e5 $20 15% 10²", "007 1e5 $ 20 15 % 10 ²"),
        ("the U.S. left.Then", "the us left then"),
        ("well-known and/or soft\u00adhyphen", "well known and or softhyphen"),
        ("東京 ok🙂🙂", "東 京 ok 🙂 🙂"),
        ("???", "? ? ?"),
        (" \t\r\n\u00a0", ""),
    ],
)
def test_splits_and_folds(text, expected):
    assert words_of([text], TOKENIZER) == [tuple(expected.split())]


def test_no_rule_reaches_into_the_next_text():
    texts = ["3.", "5", "1", ",500", "isn", "'t", "a", "b", "x", "-4"]
    assert words_of(texts, TOKENIZER) == [words_of([text], TOKENIZER)[0] for text in texts]


@settings(max_examples=400)
@given(TEXTS)
def test_words_spans_and_hashes_equal_the_oracle(texts):
    located = [oracle.located_words(text) for text in texts]
    flat = [word for found in located for word in found]
    assert words_of(texts, TOKENIZER) == [tuple(word for word, _, _ in found) for found in located]
    assert spans(texts) == [[start, end] for _, start, end in flat]
    split = split_strings(texts, TOKENIZER)
    assert split.words.hashes.tolist() == [signed(word_hash(word)) for word, _, _ in flat]
    assert split.is_blank.tolist() == [not text.strip() for text in texts]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("locate", [word_spans, "scripted"])
def test_spans_point_into_the_original_text(form, locate):
    originals = [
        unicodedata.normalize(form, word) for word in ("Crème", "café", "wo", "n’t", "1,500")
    ]
    text = "\u00a0 {} “{}” {}{}: {}.".format(*originals)
    found = spans(
        ["€ first", text], torch.jit.script(word_spans) if locate == "scripted" else locate
    )
    assert [text[start:end] for start, end in found[2:]] == originals


def test_every_character_folds_as_in_python_and_as_its_decomposition_does():
    characters = [
        character
        for character in map(chr, range(sys.maxunicode + 1))
        if unicodedata.category(character) not in ("Cn", "Co", "Cs") and not character.isspace()
    ]
    expected = [ord(part) for character in characters for part in fold_character(character)]
    texts = "".join(characters), unicodedata.normalize("NFD", "".join(characters))
    encoded = (torch.tensor(list(text.encode()), dtype=torch.uint8) for text in texts)
    composed, decomposed = (TOKENIZER.folding(data, find_leads(data)) for data in encoded)
    assert (composed[composed != kinds.SILENT] & kinds.CODE_POINT).tolist() == expected
    assert torch.equal(composed[composed != kinds.SILENT], decomposed[decomposed != kinds.SILENT])


def test_words_that_break_a_polynomial_hash_stay_apart():
    thue_morse = "".join("ab"[n.bit_count() % 2] for n in range(2048))
    texts = [thue_morse, thue_morse.translate(str.maketrans("ab", "ba"))]
    texts += ["a" * at + "b" + "a" * (299 - at) for at in range(300)]
    assert len(set(split_strings(texts, TOKENIZER).words.hashes.tolist())) == len(texts)

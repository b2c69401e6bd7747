"""The tokenizer that reads signs, digit breaks and accents."""

import random
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stsnn.text.splitting import word_spans
from stsnn.text.strings import by_text, split_strings, words_of
from tests.helpers import make_tokenizer
from tests.reference import signs as oracle
from tests.reference.tables import signed
from tests.spelled import sign_tokenizer

FRAGMENTS = [
    *"aAnsx0159  .,:-'’\"!=()/+?_$é東ßøǖが한\u0301\u0323\u0338\u094d\u200b\ufe0f\u00a0…≠¡\t\x01٣",
    *["n't", "'re", ",000", "U.S.", "st", "nd", "rd", "th", "a" * 63, "1e-5", "UTC-", "-1", "1..5"],
]


def seeded_texts(count):
    generator = random.Random(0)
    return ["".join(generator.choices(FRAGMENTS, k=generator.randint(0, 12))) for _ in range(count)]


TEXTS = seeded_texts(2000)


def read(texts):
    """Each text's words, and all their marks."""
    split = split_strings(texts, sign_tokenizer())
    return by_text(split.words), sign_tokenizer().marks(split).tolist()


def assert_as_the_oracle(texts):
    located = [oracle.located_words(text) for text in texts]
    flat = [word for found in located for word in found]
    words, marks = read(texts)
    assert words == [tuple(word.spelling for word in found) for found in located]
    assert marks == [signed(word.mark()) for word in flat]
    split = split_strings(texts, sign_tokenizer())
    assert word_spans(split).tolist() == [[word.start, word.end] for word in flat]
    assert split.is_blank.tolist() == [not text.strip() for text in texts]
    return flat


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Well-known, 'quoted' \"words\"... Yes!", "well known quoted words yes"),
        ("Is it? :) C++ B-", "is it ? : ) c + + b \u2212"),
        ("if (!ready) a != b", "if ( ! ready ) a ! = b"),
        ("4-2 48 - 6 -5", "4 - 2 48 - 6 -5"),
        ("notes/plan.txt 4.2.1 U.S.", "notes / plan . txt 4.2.1 us"),
        ("80x30 KX410 3rd 3rds", "80 x 30 kx 410 3rd 3 rds"),
        ("6' by 2\" wide", "6 ' by 2 \" wide"),
        ("It isn't John's", "it is not john 's"),
        ("1e-5 UTC-5 n-10 1-x k-1", "1 e - 5 utc - 5 n - 10 1 - x k - 1"),
        ("EST-5 test-5 1..5", "est - 5 test 5 1 . 5"),
        ("COVID-19 F-16 3-D 5-year", "covid 19 f 16 3 d 5 year"),
        ("isn't-a", "is not - a"),
        ("...", ". . ."),
    ],
)
def test_splits(text, expected):
    assert words_of([text], sign_tokenizer()) == [tuple(expected.split())]


def test_words_marks_and_spans_equal_the_oracle_on_texts_that_meet_every_rule():
    words = assert_as_the_oracle(TEXTS)
    assert {word.rule for word in words} == {*oracle.SIGNS, "digit break", "wordless", ""}
    assert any(len(word.accents) > 1 for word in words)
    assert any(at >= 64 for word in words for at, _ in word.accents)


@settings(max_examples=150)
@given(st.lists(st.text() | st.text(st.characters(categories=["L", "M", "P", "Nd"]), max_size=8)))
def test_equals_the_oracle_and_its_decomposition_on_any_unicode(texts):
    assert_as_the_oracle(texts)
    assert read([unicodedata.normalize("NFD", text) for text in texts]) == read(texts)


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_composing_changes_nothing(form):
    composites = [c for c in map(chr, range(0x3100)) if unicodedata.normalize("NFD", c) != c]
    texts = [text for text in TEXTS if "\u0338" not in text]  # see the next test
    texts += [f"a{character}b" for character in composites]
    assert read([unicodedata.normalize(form, text) for text in texts]) == read(texts)


@pytest.mark.xfail(strict=True, reason="decomposing moves the stroke in before the accent")
def test_composing_changes_nothing_for_an_accented_letter_that_is_struck_through():
    assert read(["\u00e9\u0338"]) == read(["e\u0338\u0301"])


@pytest.mark.parametrize("pattern", [" {}", "{} ", "\u00a0\t{}\r\n"])
def test_outer_spaces_change_nothing(pattern):
    assert read([pattern.format(text) for text in TEXTS]) == read(TEXTS)


def test_marks_tell_which_accent_is_on_which_letter():
    words, marks = read(["lodz", "łodz", "lódz", "lòdz", "lodź", "łódź", "ŁÓDŹ"])
    assert set(words) == {("lodz",)}
    assert marks[0] == 0
    assert len(set(marks)) == 6
    assert marks[-1] == marks[-2]


def test_an_accent_does_not_reach_into_the_text_before():
    assert read(["a", "\u0301b", "c \u0301"])[1] == [0, 0, 0]


def test_the_plain_tokenizer_reads_no_marks():
    tokenizer = make_tokenizer()
    assert tokenizer.marks(split_strings(["papá, łódź"], tokenizer)).tolist() == [0, 0]

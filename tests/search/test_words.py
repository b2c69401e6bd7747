import random

import numpy as np
import pytest

from stsnn.search import words
from stsnn.search.words import COUNT, FIRST, IN_QUALIFIER, LAST, NUMERAL, SHARE, Words


def lacking(*pairs):
    firsts = 2 * np.arange(len(pairs))
    read = Words(text for pair in pairs for text in pair)
    return read.lacking(firsts, firsts + 1, np.ones((len(pairs), 2, 16), np.float32))


@pytest.mark.parametrize(
    "pair",
    [
        ("Café d\u2019Or, B. V.", "cafe dor bv"),
        ("Holstein-Gottorp", "Gottorp\u00a0Holstein"),
        ("", "?!"),
    ],
)
def test_case_accents_punctuation_and_order_leave_nothing_lacking(pair):
    assert not lacking(pair).any()


@pytest.mark.parametrize(
    "pair",
    [
        ("Suloctidil", "Sulcotidil"),
        ("Wal Mart", "Walmart"),
        ("IBM Research", "International Business Machines Research"),
        ("Acme Tech", "Acme Technologies"),
        ("The Acme Company", "Acme Ltd"),
    ],
)
def test_another_form_of_a_word_is_hardly_lacking(pair):
    assert lacking(pair)[0, :, SHARE].max() < 0.3


@pytest.mark.parametrize(
    ("pair", "where"),
    [
        (("Ronald Bowlby", "Henry Bowlby"), {FIRST}),
        (("Acme Tools Ltd", "Acme Bakery Ltd"), {LAST}),
        (("Olympia, London", "Olympia (Paris)"), {IN_QUALIFIER}),
        (("Henry VII Road", "Henry VIII Road"), {NUMERAL}),
        (("Unit 1204 East", "Unit 12045 East"), {NUMERAL}),
    ],
)
def test_a_replaced_word_is_placed(pair, where):
    (found,) = lacking(pair).min(axis=1)
    assert {at for at in (FIRST, LAST, IN_QUALIFIER, NUMERAL) if found[at] > 0.5} == where


def test_an_added_word_is_lacking_on_one_side():
    counts = np.expm1(lacking(("Acme", "Acme Marine Tools"))[0, :, COUNT])
    assert counts.tolist() == pytest.approx([0, 2])


@pytest.mark.parametrize("seed", range(10))
def test_a_pair_does_not_depend_on_the_others_or_on_its_order(seed):
    generator = random.Random(seed)
    pool = ["ab", "abc", "abcd", "bcd", "cab", "(x)", "12", "123", "ii", "ltd", *"abc,\ufb01\u4e2d"]
    texts = [" ".join(generator.choices(pool, k=generator.randrange(20))) for _ in range(60)]
    pairs = list(zip(texts[::2], texts[1::2], strict=True))
    alone = np.concatenate([lacking(pair[::-1]) for pair in pairs])[:, ::-1]
    np.testing.assert_allclose(lacking(*pairs), alone, atol=1e-6)


def test_rarity_falls_from_one_to_nothing():
    assert words.rarity(np.int32([0, 1, 10, 100]), 99).tolist() == pytest.approx([1, 1, 0.25, 0])

import pytest
import torch
from torch.nn import functional

from stsnn.builders.tables.compounds import Compounds
from stsnn.builders.tables.inflections import join_inflections
from stsnn.builders.tables.spellings import build_spellings, class_count
from stsnn.builders.tables.word_usage import count_usage
from stsnn.stored import pack_spellings
from stsnn.tables import spelling_flags
from stsnn.tables.integer_vectors import IntegerVectors
from tests.builders.tiny_data import few_senses

WORDS = ["colour", "laboratory", "dog", "receive", "car", "norway", "four", "tour"]
CORPUS = [
    *["We receive dogs in Norway from the laboratory"] * 20,
    *["We recieve the car at a lab", "The automobile has colour and color"] * 2,
    *["They told NASA about the mgmt of Zorblat", "We met at a château"] * 2,
    "We saw a frumwick",
]


@pytest.fixture(scope="module")
def table(wordnet):
    return build_spellings(few_senses(wordnet, WORDS), count_usage(CORPUS), own_classes=80)


@pytest.fixture(scope="module")
def words(table):
    return table.synonyms.vocabulary.words()


def test_usage_counts_capitals_only_where_they_are_a_words_own():
    usage = count_usage(["Dogs live up in Norway", "Why Dogs Bark", "They pay at the café in NY"])
    assert usage.counts["dogs"] == 2
    assert +usage.capitalised == {"norway": 1, "ny": 1}
    assert +usage.upper_case == {"ny": 1}
    assert usage.accented == {"cafe": 1}


def test_typos_and_words_seen_once_are_not_listed(words):
    assert {"receive", "dogs", "zorblat"} <= set(words)
    assert not {"recieve", "frumwick"} & set(words)


def test_flags_come_from_usage(table, words):
    def having(flag):
        among = ["norway", "zorblat", "nasa", "mgmt", "dog", "chateau"]
        return [word for word in among if table.flags[words.index(word)] & flag]

    assert having(spelling_flags.NAME) == ["norway", "zorblat", "nasa"]
    assert "mgmt" in having(spelling_flags.SHORT)
    assert "nasa" in having(spelling_flags.INITIALS)
    assert "dog" not in having(spelling_flags.SHORT | spelling_flags.INITIALS)
    assert having(spelling_flags.ACCENTED) == ["chateau"]
    assert int(table.classes.max()) < class_count(80)


def test_variants_units_lemmas_and_clippings(table, words):
    stored = table.stored_tensors()
    standards, lemmas = (
        dict(zip(words, (words[row] for row in stored[name]), strict=True))
        for name in ("standards", "lemmas")
    )
    assert [standards[word] for word in ("colour", "kg", "tour")] == ["color", "kilogram", "tour"]
    assert lemmas["dogs"] == "dog"
    forms = {" ".join(words[at] for at in row if at >= 0) for row in stored["long_forms"].tolist()}
    assert {"lab laboratory", "st street", "st saint", "dc district of columbia"} <= forms


def test_no_other_meaning_is_guessed_for_a_conventional_short_form(table, words):
    guessed = spelling_flags.SHORT | spelling_flags.INITIALS
    for word in ("mn", "co", "on", "rd", "mar", "kg", "gen"):
        assert not table.flags[words.index(word)] & guessed, word


def test_only_compounds_that_are_written_both_ways_may_be_split(wordnet):
    corpus = ["he is not able to come in now here", "notable"] * 5 + ["a run-off, a runoff"] * 2
    corpus += ["inactive, in-active"] * 2  # stray hyphens must not split a negating prefix off
    compounds = Compounds(few_senses(wordnet, ["healthcare", "set_up"]), count_usage(corpus))
    joined = ["healthcare", "setup", "runoff", "toothbrush", "nonprofit", "threefold", "login"]
    solid = ["notable", "nowhere", "inactive", "maybe", "carpet", "together", "resign", "mango"]
    assert [word for word in joined + solid if compounds.is_solid(word, word, True)] == solid


@pytest.mark.parametrize(("before", "after"), [(0.6, 0.894), (0.0, 0.0)])
def test_only_a_form_that_is_near_its_lemma_is_drawn_to_it(table, before, after):
    vectors = IntegerVectors(
        spellings=pack_spellings(["dog", "dogs", "car"]),
        vectors=torch.tensor([[1.0, 0.0], [before, (1 - before**2) ** 0.5], [0.8, 0.6]]),
        log_weights=torch.zeros(4),
        piece_vectors=torch.ones(4, 2, dtype=torch.int8),
        unknown_scale=torch.ones(1),
    )
    join_inflections(vectors, table, pull=1.0)
    dog, dogs, car = functional.normalize(vectors.vectors)
    assert float(dog @ dogs) == pytest.approx(after, abs=0.01)
    assert car.tolist() == pytest.approx([0.8, 0.6], abs=0.01)

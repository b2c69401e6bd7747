import pytest

from stsnn.builders.tables.compounds import Compounds
from stsnn.builders.tables.spellings import build_spellings, class_count
from stsnn.builders.tables.word_usage import count_usage
from stsnn.tables import spelling_flags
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
    compounds = Compounds(few_senses(wordnet, ["healthcare", "set_up"]), count_usage(corpus))
    joined = ["healthcare", "setup", "runoff", "toothbrush", "nonprofit", "threefold", "login"]
    solid = ["notable", "nowhere", "inactive", "maybe", "carpet", "together", "resign", "mango"]
    assert [word for word in joined + solid if compounds.is_solid(word, word, True)] == solid

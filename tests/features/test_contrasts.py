"""The contrast features on English, with the shipped cue table."""

import pytest

NAMES = {
    "negation": "cues.negation",
    "antonyms": "cues.antonyms",
    "conflict": "cues.number_conflict",
    "added": "cues.number_added",
    "respelled": "cues.number_respelled",
    "swapped": "matches.swapped_roles",
}


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("It works", "It doesn't work", "negation"),
        ("We cannot go", "We can't go", ""),
        ("I have no idea", "I do not have any idea", ""),
        ("She did not pass", "She failed", "antonyms"),
        ("a non-toxic glue", "a toxic glue", "negation"),
        ("It is fair", "It is unfair", "antonyms"),
        ("Prices rose", "Prices fell", "antonyms"),
        ("hot and cold water", "cold and hot water", ""),
        ("twenty-five cats", "25 cats", "respelled"),
        ("two hundred and five cats", "205 cats", "respelled"),
        ("three hundred thousand four hundred", "300,400 cats", "respelled"),
        ("1.1 million cats", "1,100,000 cats", "respelled"),
        ("a dozen cats", "12.0 cats", "respelled"),
        ("the 3rd cat", "the third cat", "respelled"),
        ("two and three", "five", "conflict"),
        ("-4 degrees", "4 degrees", "conflict"),
        ("0.0001 g", "0.0002 g", "conflict"),
        ("order 12345678901234567890", "order 12345678901234567891", "conflict"),
        ("sales in Q1", "sales in Q2", "conflict"),
        ("six cats", "cats", "added"),
        ("The dog bit the man", "The man bit the dog", "swapped"),
        ("from Rome to Oslo", "from Oslo to Rome", "swapped"),
        ("from Rome to Oslo", "to Oslo from Rome", ""),
        ("cats and dogs", "dogs and cats", ""),
        ("The dog chased the cat", "The cat was chased by the dog", ""),
        ("The dog chased the cat", "The dog was chased by the cat", "swapped"),
    ],
)
def test_finds_just_what_is_there(default, left, right, expected):
    values = dict(zip(default.feature_names, default.features([(left, right)])[0], strict=True))
    assert [short for short, name in NAMES.items() if values[name] > 0.5] == expected.split()


def test_word_order_stays_symmetric_on_a_long_text_of_distinct_words(default, tensor):
    words = [
        word
        for word in tensor.module.tables["vectors"].vocabulary.words()[2000:3000]
        if word.isalpha()
    ]
    moved = words[:-50] + words[-3:] + words[-50:-3]  # within the reach of a match
    left, right = " ".join(words), " ".join(moved)
    there, back = default.features([(left, right), (right, left)])
    assert there[default.feature_names.index("matches.crossed_alignment")] > 0
    assert there == pytest.approx(back, abs=1e-5)

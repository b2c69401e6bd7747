import unicodedata

import pytest

import stsnn
from tests.helpers import EDGE_PAIRS, needs_cuda, random_pairs


def texts(words):
    return [word.text for word in words]


def test_contributions_sum_to_the_score_and_words_point_into_the_texts(shipped):
    long = ("The old man walks his small dog in the park. " * 4, "A man is out with a puppy. " * 5)
    for number, (a, b) in enumerate([long, *EDGE_PAIRS, *random_pairs(15)]):
        domain = [None, *shipped.domains][number % (len(shipped.domains) + 1)]
        found = shipped.explain(a, b, domain)
        assert found.score == pytest.approx(shipped.score(a, b, domain), abs=1e-5)
        assert sum(found.contributions.values()) == pytest.approx(
            found.score - found.base, abs=1e-4
        )
        for text, side, unmatched in (
            (a, "left", found.unmatched_left),
            (b, "right", found.unmatched_right),
        ):
            linked = {getattr(link, side) for link in found.alignment}
            assert linked.isdisjoint(unmatched)
            assert all(text[word.start : word.end] == word.text for word in [*linked, *unmatched])


def test_every_model_aligns_related_words(shipped):
    found = shipped.explain("The doctor bought a car", "Zorblat, the physician, buys a car")
    links = {(link.left.text, link.right.text): link.strength for link in found.alignment}
    assert links["car", "car"] == 1
    assert {("bought", "buys"), ("The", "the")} <= set(links)
    assert "Zorblat" in texts(found.unmatched_right)


def test_offsets_follow_the_original_spelling(default):
    a = unicodedata.normalize("NFD", "  Crème won’t set")
    found = default.explain(a, "creme won't set")
    assert [link.left.text for link in found.alignment] == [a[2:8], "wo", "n’t", "set"]


def test_a_repeated_word_is_linked_to_its_own_place(default):
    found = default.explain("the cat saw the bird", "the cat saw the fish")
    assert [link.right.start for link in found.alignment if link.left.text == "the"] == [0, 12]


@pytest.mark.parametrize(
    ("a", "b", "kind", "left", "right", "term"),
    [
        ("It is safe", "It isn't safe", "negation", [], ["n't"], "negation"),
        ("The tea is hot", "The tea is cold", "antonym", ["hot"], ["cold"], "antonyms"),
        (
            "We sold two hundred cars",
            "We sold six hundred cars",
            "number",
            ["two", "hundred"],
            ["six", "hundred"],
            "different numbers",
        ),
        (
            "Today Ann paid Bob",
            "Today Bob paid Ann",
            "order",
            ["Ann", "Bob"],
            ["Bob", "Ann"],
            "swapped roles",
        ),
    ],
)
def test_a_contrast_is_named_with_its_words_and_its_cost(default, a, b, kind, left, right, term):
    found = default.explain(a, b)
    assert [(one.kind, texts(one.left), texts(one.right)) for one in found.contrasts] == [
        (kind, left, right)
    ]
    # All words of two unequal numbers are unmatched, so the word matches bear part of that cost.
    assert found.contributions[term] < (-0.25 if kind == "number" else -0.5)
    assert found.score < default.score(a, a + " now") - 0.5
    assert default.explain(a, a + " now").contributions[term] == 0


def test_the_rules_are_contributions_of_their_own(default):
    assert "identical texts" in default.explain("Go", "go!").contributions
    assert "empty text" in default.explain("", "Go").contributions
    scorer = stsnn.load()
    scorer.module.head.bias.data += 10
    assert scorer.explain("Go", "Stay").contributions["clamping"] < -5


def test_bad_texts_are_refused(default):
    with pytest.raises(stsnn.InputError, match="second text is missing"):
        default.explain("a", None)
    with pytest.raises(stsnn.InputError, match="over the limit"):
        default.explain("a" * 9000, "a")


@needs_cuda
def test_is_the_same_on_cuda(default):
    pair = "Today Ann paid Bob 5 euros", "Bob never paid Ann 6 euros"
    assert stsnn.load(device="cuda").explain(*pair).contrasts == default.explain(*pair).contrasts

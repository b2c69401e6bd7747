"""Search finds what equivalence accepts, at every size, and refuses what deduplication does."""

import itertools
import json
import random
import shutil

import numpy as np
import pyarrow as pa
import pytest

import stsnn
from stsnn.model.config import RULE_SETS
from stsnn.search import ranker
from stsnn.storage.manifest import SHIPPED
from tests.engines import both_engines, shared_scorer
from tests.helpers import EDGE_PAIRS, random_pairs

pytestmark = both_engines

WORDS = ["horse", "piano", "river", "doctor", "window", "garden", "pencil", "island", "bridge"]
OTHERS = [f"{a} {b} {c}" for a, b, c in itertools.permutations(WORDS, 3) if a < c][:160]
RESPELLINGS = [
    ("$37", "$37.00"), ("5k", "5,000"), ("twenty one", "21"), ("threefold", "three-fold"),
    ("wifi", "wi-fi"), ("dept", "department"), ("recieve", "receive"), ("colour", "color"),
    ("lab", "laboratory"), ("ASAP", "as soon as possible"), ("Jan", "January"),
]  # fmt: skip
SHORT, MOTORS, MILLS = "GMW", "General Motor Works", "General Mill Works"


def without_other_candidates(monkeypatch):
    """As in an input so large that other texts crowd the vectors and the words."""
    monkeypatch.setattr("stsnn.search.deduplicate.EXHAUSTIVE_PAIRS", 0)
    monkeypatch.setattr("stsnn.search.candidates._BLOCK", 16)
    monkeypatch.setattr("stsnn.search.candidates._SURE_CANDIDATES", 0)
    monkeypatch.setattr("stsnn.search.candidates._COSINE_MARGIN", -1)
    for module in ("contents", "searcher"):
        monkeypatch.setattr(f"stsnn.search.{module}.ALL_SCORED", 0)
    monkeypatch.setattr("stsnn.search.contents.Namespace.candidate_count", lambda *_: 0)
    monkeypatch.setattr("stsnn.search.contents._BY_TERMS", 0)
    monkeypatch.setattr(
        "stsnn.search.contents.Namespace.candidates", lambda *_: np.empty(0, np.int64)
    )


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    if request.param == "large":
        without_other_candidates(monkeypatch)


def texts_of(found):
    return [[hit["text"] for hit in hits] for hits in found]


@pytest.mark.parametrize("size", [0, 130, "crowded"])
def test_an_equivalent_pair_is_found_at_every_size(default, monkeypatch, size):
    rng = random.Random(0)
    templates = ["{}", "Ask about {} today", "{} near the old bridge"]
    pairs = [
        [template.format(form) for form in rng.sample(forms, 2)]
        for forms, template in itertools.product(RESPELLINGS, templates)
    ]
    is_same = (default.predict(pairs) >= 4.5) & (default.equivalence(pairs) >= 0.5)
    assert is_same.mean() > 0.8
    left, right = map(list, zip(*itertools.compress(pairs, is_same), strict=True))
    if size == "crowded":
        without_other_candidates(monkeypatch)
    elif size:
        monkeypatch.setattr("stsnn.search.deduplicate.EXHAUSTIVE_PAIRS", 1000)
    texts = [*right, *OTHERS[: 20 if size == "crowded" else size]]
    count, wanted = len(left), [[text] for text in right]

    removed = default.deduplicate(texts + left).removed
    assert [removed.get(len(texts) + at) for at in range(count)] == list(range(count))
    assert default.deduplicate(left, against=texts).removed == {at: at for at in range(count)}
    assert texts_of(default.index(texts).search(left, 1, equivalent=True)) == wanted
    assert texts_of(default.match(left, texts)) == wanted
    assert texts_of(default.match(left, texts, one_to_one=True)) == wanted


def test_a_glossary_reaches_search(default, monkeypatch):
    glossary = {"xq": "purchase order", "mfa": "two factor login", "lab": ["dog", "laboratory"]}
    scorer = default.with_glossary(glossary)
    left = ["Send the xq", "Turn on mfa", "A black lab", "The lab is shut"]
    right = ["Send the purchase order", "Turn on two factor login", "A black dog"]
    right.append("The laboratory is shut")
    without_other_candidates(monkeypatch)
    assert scorer.deduplicate(left + right).removed == {4: 0, 5: 1, 6: 2, 7: 3}
    assert texts_of(scorer.index(right).search(left, equivalent=True)) == [[one] for one in right]
    assert texts_of(scorer.match(right, left)) == [[one] for one in left]
    assert scorer.deduplicate(["A black laboratory", left[2], right[2]]).removed == {}


def test_a_respelled_amount_is_found_among_its_like(default):
    texts = [f"Refund of ${amount}.00" for amount in range(1, 301)]
    queries = [f"Refund of ${amount}" for amount in range(1, 301, 7)]
    wanted = [[text] for text in texts[::7]]
    assert texts_of(default.index(texts).search(queries, 1, equivalent=True)) == wanted
    assert texts_of(default.match(queries, texts)) == wanted


def test_an_equivalent_text_comes_before_one_that_shares_more_words(default):
    texts = ["1200 East Madison Street", "1200 Madison Street", "1,200 West Madison St"]
    (hits,) = default.index(texts).search(["1200 W Madison St"])
    assert hits[0]["corpus_id"] == 2
    assert 1 > hits[0]["relevance"] > hits[1]["relevance"]


def test_the_cache_serves_just_what_deduplication_merges(default):
    pairs = [*random_pairs(20), ("Thanks a lot", "Thanks"), ("It is big", "It is large")]
    pairs += [("A news paper", "The newspaper")]
    pairs += [(f"A {word}", f"The {word}") for word in WORDS]
    pairs += [(f"{word}s", word) for word in WORDS]
    assert ((default.equivalence(pairs) >= 0.5) & (default.predict(pairs) < 4.5)).any()
    queries, texts = map(list, zip(*pairs, strict=True))
    found = default.index(texts).search(queries, equivalent=True)
    served = [at for at, hits in enumerate(found) if hits]
    assert served == list(default.deduplicate(queries, against=texts).removed) != []


def test_a_short_form_that_fits_two_unlike_texts_merges_with_neither(default, either_size):
    assert default.deduplicate([SHORT, MOTORS, MOTORS.lower(), "Oats"]).kept == [0, 3]
    for texts in map(list, itertools.permutations([SHORT, MOTORS, MILLS])):
        assert default.deduplicate([*texts, SHORT.lower()]).removed == {3: texts.index(SHORT)}
        for cut in (1, 2):
            assert default.deduplicate(texts[cut:], against=texts[:cut]).removed == {}
        assert default.index(texts[1:]).search(texts[:1], 1, equivalent=True) == [[]]
    found = default.index([SHORT, MOTORS, MILLS]).search([SHORT, MILLS], equivalent=True)
    assert texts_of(found) == [[SHORT], [MILLS]]


def test_a_long_form_may_have_several_short_forms(default, either_size):
    texts = ["Sales department", "Sales dept", "Sales departmnet"]
    assert default.deduplicate(texts).kept == [0]
    assert len(default.index(texts[1:]).search(texts[:1], equivalent=True)[0]) == 2


@pytest.mark.parametrize("one_to_one", [False, True])
def test_among_ties_the_closest_as_written_wins(default, one_to_one):
    for right in map(list, itertools.permutations(["us", "US", "Us"])):
        assert texts_of(default.match(["US"], right, one_to_one=one_to_one)) == [["US"]]
    for right in (["THE ARMY", "The Army"], ["The Army", "THE ARMY"]):
        found = default.match(["the Army", "An ARMY"], right, one_to_one=one_to_one)
        assert texts_of(found) == [["The Army"], ["THE ARMY"]]
    assert texts_of(default.match(["US"], ["us"] * 200 + ["US"], one_to_one=one_to_one)) == [["US"]]


def test_one_to_one_gives_a_row_to_the_closest_of_those_that_want_it(default):
    for left in (["us", "US"], ["US", "us"]):
        assert texts_of(default.match(left, ["US"], one_to_one=True))[left.index("US")] == ["US"]
    found = default.match(["Pay $37.05", "Pay $37"], ["Pay $37.00"], one_to_one=True)
    assert texts_of(found) == [[], ["Pay $37.00"]]


def test_the_engines_give_the_same_fingerprints(default):
    texts = [text for pair in [*EDGE_PAIRS, *RESPELLINGS, *random_pairs(100)] for text in pair]
    for own in (texts, [""], []):
        column = pa.array(own, pa.large_string())
        expected = shared_scorer("default", "tensor")._runner.fingerprints(column)
        assert default._runner.fingerprints(column).tolist() == expected.tolist()


def test_a_model_may_name_its_own_ranker(default, tmp_path, monkeypatch):
    folder = shutil.copytree(SHIPPED / "default", tmp_path / "model")
    manifest = json.loads((folder / "stsnn.json").read_text())
    manifest["config"]["rule_sets"]["ranker"] = "even"
    (folder / "stsnn.json").write_text(json.dumps(manifest))
    monkeypatch.setitem(RULE_SETS, "ranker", ("even",))
    scorer = stsnn.load(folder, "cpu", engine=default.engine)
    monkeypatch.setattr("stsnn.search.index.shipped_ranker", ranker.shipped_ranker.__wrapped__)
    with pytest.raises(stsnn.CheckpointError, match="ranker, 'even', is too new"):
        scorer.index(WORDS)
    settings = ranker.shipped_ranker("english-1").settings
    settings = settings | {"gate": np.zeros_like(settings["gate"]).tolist()}
    (tmp_path / "even").write_text(json.dumps(settings))
    monkeypatch.setattr(ranker, "ranker_file", lambda name: tmp_path / name)
    assert scorer.index(WORDS)._ranker.settings == settings

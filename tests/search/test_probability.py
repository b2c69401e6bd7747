import itertools
import json
import math
import random

import numpy as np
import pyarrow as pa
import pytest

import stsnn
from stsnn.search import index as index_module
from stsnn.search.competition import FEWEST_QUERIES
from stsnn.search.hits import best_other
from stsnn.search.rivals import Queries, _Terms
from stsnn.search.terms import KIND_SHIFT, WHOLE, plain_terms
from tests.records.people import people

FAQ = [
    "When does the shop open?",
    "Do you deliver on Sundays?",
    "How can I cancel my order?",
    "Where is my parcel?",
    "Can I pay with a gift card?",
    "How do I reset my password?",
]
WORDINGS = [
    "How can I reset the password?",
    "I need to reset my password",
    "What do I do to get a new password?",
    "I forgot my password, how do I change it?",
    "Is there a way to reset my password?",
    "Please help me to reset my password",
    "Can my password be reset?",
]
FIRMS = ["Zenith Bakery", "Harbour Books", "Nova Dental", "Kestrel Marine", "Orchard Vets"]


def probabilities(hits):
    return [hit["probability"] for hit in hits]


def first(scorer, query, texts):
    return scorer.index(texts).search([query], 1)[0][0]["probability"]


@pytest.mark.both_engines
@pytest.mark.parametrize(
    ("texts", "answered", "unanswered"),
    [
        (FAQ, "how can I reset my password", "Are you hiring drivers this summer?"),
        (FIRMS, "Harbour Books Ltd.", "Pelican Laundry"),
    ],
)
def test_a_query_may_have_no_match(default, texts, answered, unanswered):
    index = default.index(texts)
    found, missed = map(probabilities, index.search([answered, unanswered]))
    assert found[0] > 0.8
    assert 0 <= min(found + missed) <= max(found[1:] + missed) < 0.3
    assert list(map(len, index.search([answered, unanswered], min_probability=0.5))) == [1, 0]
    cut = default.match([answered, unanswered], texts, 3, min_probability=0.5)
    assert list(map(probabilities, cut)) == [[pytest.approx(found[0], abs=1e-4)], []]


def test_any_model_gives_one(shipped):
    found, missed = shipped.index(FAQ).search([FAQ[3], "Are you hiring drivers this summer?"], 1)
    assert found[0]["probability"] > 0.9 > 0.4 > missed[0]["probability"]


@pytest.mark.parametrize("others", [0, 5, 300])
@pytest.mark.parametrize(
    ("query", "tied"),
    [
        ("Acme Tools", ["Acme Tools Leeds", "Acme Tools Dover"]),
        ("Springfield High School", [f"Springfield High School ({x})" for x in ("Ohio", "Texas")]),
        ("Sony Bravia TV", ["Sony Bravia TV 40 inch", "Sony Bravia TV 55 inch"]),
    ],
)
def test_different_texts_that_tie_get_about_half_each(native, query, tied, others):
    texts = tied + [name for name, *_ in people(others)]
    found = probabilities(native.index(texts).search([query], 2)[0])
    assert found == pytest.approx([0.45, 0.45], abs=0.17)


@pytest.mark.parametrize(
    ("query", "texts"), [("how can I reset my password", FAQ), ("Orchard Vets Ltd", FIRMS)]
)
@pytest.mark.parametrize("copies", [1, 3, 40])
def test_copies_do_not_lower_it(native, query, texts, copies):
    hits = native.index(texts + texts[-1:] * copies).search([query], 1 + copies)[0]
    assert len(set(probabilities(hits))) == 1
    assert hits[0]["probability"] > first(native, query, texts) - 0.03


@pytest.mark.parametrize("query", ["how to reset my password", "I can't remember my password"])
@pytest.mark.parametrize("count", [1, 3, 7])
def test_wordings_of_one_answer_do_not_lower_it(native, query, count):
    assert first(native, query, FAQ + WORDINGS[:count]) > first(native, query, FAQ) - 0.05


def test_spellings_of_one_name_do_not_halve_it(native):
    spellings = ["Acme Tools Ltd", "Acme Tools Ltd.", "Acme Tools Limited"]
    assert first(native, "Acme Tools", FIRMS + spellings) > 0.75


def test_it_does_not_depend_on_top_k_or_the_cuts(native):
    index = native.index(FAQ + WORDINGS)
    (every,) = index.search(["reset password"], None)
    assert index.search(["reset password"], 1) == [every[:1]]
    assert index.search(["reset password"], None, 3) == [[h for h in every if h["score"] >= 3]]


def test_an_index_keeps_its_rule_and_an_older_one_gains_the_shipped(native, tmp_path, monkeypatch):
    index = native.index(FAQ)
    expected = index.search(WORDINGS, 2)
    index.save(tmp_path / "new")
    stored = index._stored()
    del stored.settings["match_rule"]
    index_module.write_index(stored, tmp_path / "old")
    assert stsnn.load_index(tmp_path / "old").search(WORDINGS, 2) == expected

    later = json.loads(json.dumps(index_module.shipped_rule()))
    for layers in later["texts"]["choice"]:
        layers[-1][-1][0] -= 3
    monkeypatch.setattr(index_module, "shipped_rule", lambda: later)
    assert stsnn.load_index(tmp_path / "new").search(WORDINGS, 2) == expected
    assert stsnn.load_index(tmp_path / "old").search(WORDINGS, 2) != expected


def test_a_rule_from_a_later_release_is_refused(native, tmp_path):
    stored = native.index(FAQ)._stored()
    stored.settings["match_rule"] = {"type": "texts-99"}
    index_module.write_index(stored, tmp_path / "index")
    with pytest.raises(stsnn.StsnnError, match="texts-99"):
        stsnn.load_index(tmp_path / "index")


@pytest.mark.parametrize("least", [-0.1, 50, float("nan"), "high"])
def test_a_bad_min_probability(native, least):
    with pytest.raises(stsnn.InputError, match="min_probability must be from 0 to 1"):
        native.index(FAQ).search([], min_probability=least)


@pytest.mark.parametrize("seed", range(3))
def test_a_match_weighs_how_many_of_its_queries_have_a_partner(native, seed):
    right = [name for name, *_ in people(300, seed)]
    doubtful = [f"{name.split()[0]} holdings" for name in right[:10]]
    partnered = [name[:-1] for name in right[10:200]]
    strangers = [name for name, *_ in people(190, seed + 10)]
    many, few = (
        np.mean([hit["probability"] for (hit,) in native.match(doubtful + others, right)[:10]])
        for others in (partnered, strangers)
    )
    assert many > 1.5 * few


def test_a_match_weighs_whether_another_query_fits_better(native):
    right = [name for name, *_ in people(200)]
    left = [f"{name.split()[0]} holdings" for name in right[:10]] + right[10:150]
    free, taken = (
        np.mean([hit["probability"] for (hit,) in native.match(left + more, right)[:10]])
        for more in (right[150:160], right[:10])
    )
    assert taken < free


def test_a_small_match_is_a_search_and_copies_of_a_query_count_once(native):
    right = [name for name, *_ in people(100)]
    left = [name[1:] for name in right[:60]]
    few = left[:FEWEST_QUERIES] * 3
    assert native.match(few, right, 2) == native.index(right).search(few, 2)
    expected = native.match(left, right, 2)
    assert native.match(left + left[:1] * 50, right, 2)[:60] == expected
    assert native.match({"a": left}, {"a": right}, 2, columns=["a"]) == [
        [pytest.approx(hit, abs=1e-4) for hit in hits] for hits in expected
    ]


@pytest.mark.parametrize("seed", range(20))
def test_best_other(seed):
    generator = np.random.default_rng(seed)
    owners, values = generator.integers(0, 6, (2, seed))
    expected = [
        max((values[j] for j in range(seed) if j != i and owners[j] == owners[i]), default=-1)
        for i in range(seed)
    ]
    assert best_other(owners, values.astype(np.float32), -1).tolist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_shared_terms_are_weighed_without_the_rivals_and_their_copies(native, seed):
    generator = random.Random(seed)
    pool = ["acme", "tools", "ltd", "nova", "kx-67", "12", "leeds", "dental"]
    distinct = sorted({" ".join(generator.choices(pool, k=3)) for _ in range(12)})
    copies = [generator.randint(1, 3) for _ in range(4)] + [0, 0]  # the last two are padding
    rivals, others = distinct[:4], distinct[4:]
    held = [text for text, count in zip(rivals, copies, strict=False) for _ in range(count)]
    statistics = native.index(held + others)._contents.namespaces[None].statistics
    texts = ["acme zenith 12", *rivals]
    asked = Queries(None, None, None, [statistics], np.zeros(1, np.intp))
    places, rest = np.array([[0, 1, 2, 3, 4, 4, 4]]), np.array([len(others)])
    found = _Terms(asked, pa.array(texts, pa.large_string()), places, np.array([copies]), rest)

    expected = np.zeros((7, 7, WHOLE + 1))
    for (i, first), (j, second) in itertools.product(enumerate(texts), repeat=2):
        for term in plain_terms(first) & plain_terms(second):
            count = 1 + sum(term in plain_terms(text) for text in others)
            expected[i, j, term >> KIND_SHIFT] += (1 - math.log(count, len(others) + 31)) ** 2
    np.testing.assert_allclose(found.shared[0], expected[..., :WHOLE], rtol=1e-4)

import pickle

import numpy as np
import pytest
import torch

import stsnn
from stsnn.runtime import glossary as applying
from stsnn.storage import glossary as editing
from stsnn.tables import spelling_flags
from tests.engines import ENGINES, shared_scorer

ENTRIES = [
    ("ste", "suite"),
    ("P.O.", "Purchase Order"),
    ("hr", "human resources"),
    ("accounts payable", "AP"),  # the short form comes second
    ("sku", "stock keeping unit"),
    ("asap", "as soon as possible"),
    ("zz", "one big red fox ran over the hill"),
    ("vendor", "supplier"),
    ("w/o", "without"),
    ("B2B", "wholesale"),
    ("Stéé", "société"),
    ("usa", "united states"),
    ("us", "united states"),
    ("sp", "São Paulo"),
    ("Zürich", "Zurich"),
    ("ооо", "общество"),
    ("zorb", "Zorblaxian"),
    ("ea", "each"),
    ("mm", "market maker"),
    ("@", "at"),
    ("purch", "purchase"),
    ("purch order", "purchase order"),  # holds by the entry before it
]
GLOSSARY = dict(ENTRIES) | {"st": ["street", "saint"]}
CONTEXTS = ["{}", "Send the {} today.", "{} 12", "40 {}", "Is it 3 {} 2024?"]
SAME = [("Ste 12, P.O. 7", "suite 12, purchase order 7"), ("our SKU", "our stock keeping unit")]


@pytest.fixture(scope="module", params=ENGINES)
def glossed(request):
    return shared_scorer("default", request.param).with_glossary(GLOSSARY)


@pytest.fixture(scope="module")
def small(default):
    return default.with_glossary({name: GLOSSARY[name] for name in ("ste", "P.O.", "sku")})


def are_respelled(scorer, pairs):
    return (scorer.predict(pairs) > 4.92).tolist()


def test_every_entry_makes_two_texts_equivalent(glossed):
    pairs = [
        (context.format(entry.first), context.format(entry.second))
        for entry in applying.as_entries(GLOSSARY)
        for context in CONTEXTS
    ]
    pairs += [pair[::-1] for pair in pairs] + [("made in the USA", "made in the US")]
    results = zip(pairs, are_respelled(glossed, pairs), glossed.equivalence(pairs), strict=True)
    assert [pair for pair, is_same, level in results if not is_same or level < 0.99] == []


def test_a_short_form_stands_for_nothing_else(glossed):
    pairs = [
        ("the PO is closed", "the post office is closed"),
        ("Ste 4", "state 4"),
        ("5 mm", "5 millimeters"),
        ("Mary Street", "Mary Saint"),
        ("PO 12", "purchase order 13"),
        ("call the zorb team", "call the team"),
        ("call the Zorblaxian team", "call the team"),
    ]
    assert (glossed.equivalence(pairs) < 0.5).all()


def test_other_texts_and_the_first_scorer_are_unchanged(glossed):
    first = shared_scorer("default", glossed.engine)
    pairs = [("A man plays a guitar.", "A man is playing the giutar"), ("2 kg", "two kilos")]
    assert glossed.predict(pairs).tolist() == first.predict(pairs).tolist()
    assert are_respelled(first, [("the vendor", "the supplier")]) == [False]


def test_a_further_glossary_adds_and_replaces(small):
    further = small.with_glossary({"po": "post office", "inv": "bill"})
    pairs = [("po", "post office"), ("inv", "bill"), ("ste", "suite"), ("po", "purchase order")]
    assert are_respelled(further, pairs) == [True, True, True, False]


def test_it_is_saved_pickled_and_indexed(small, tmp_path):
    small.save(tmp_path / "model")
    for scorer in (stsnn.load(tmp_path / "model"), pickle.loads(pickle.dumps(small))):
        assert (scorer.engine, are_respelled(scorer, SAME)) == (small.engine, [True, True])
    small.index(["our stock", SAME[1][1]]).save(tmp_path / "index")
    ((hit,),) = stsnn.load_index(tmp_path / "index").search([SAME[1][0]], equivalent=True)
    assert hit["corpus_id"] == 1


@pytest.mark.filterwarnings("ignore")
def test_it_is_exported_and_fine_tuned(small, tmp_path):
    small.export(tmp_path / "model.pt")
    scores = torch.jit.load(tmp_path / "model.pt")(*map(list, zip(*SAME, strict=True)))
    assert scores.tolist() == pytest.approx(small.predict(SAME).tolist(), abs=1e-3)
    pairs = [(f"a dog has {n} toys", f"the cat ate {n % 3} fish") for n in range(20)]
    assert are_respelled(small.fit(pairs, np.arange(20) % 5), SAME) == [True, True]


@pytest.mark.parametrize(
    ("glossary", "message"),
    [
        ({"A/C": "air conditioning"}, "'A/C'.*a single word.*'a / c'"),
        ({"x": "a b c d e f g h i"}, "'x'.*9 words"),
        ({"po": " "}, "'po'.*no word"),
        ({"doz": "dozen"}, "'doz'.*beside a number"),
        ({"rosé": "pink wine"}, "'rosé'.*also apply to 'rose'"),
        ({"po": "x" * 9000}, "'po'.*over 1,000 characters"),
        ({"po": "\ud800"}, "'po'.*surrogate"),
        ({"po": None}, "'po': None is not two strings"),
        ({"po": []}, "'po'.* not two strings"),
        ("terms.csv", "a glossary is a dict"),
    ],
)
def test_an_entry_that_cannot_hold_is_named_with_its_cause(default, glossary, message):
    with pytest.raises(stsnn.InputError, match=message):
        default.with_glossary(glossary)


def test_a_model_without_a_spelling_table_says_so():
    with pytest.raises(stsnn.ConfigError, match="no spelling table"):
        stsnn.load("deeppurple-length").with_glossary({"ste": "suite"})


def test_entries_are_split_alike_without_the_extension(native):
    texts = [*(text for entry in ENTRIES for text in entry), "", "can't", "R&D", "हिंदी", "ﬁ 😀"]
    by_native = applying._split(native._stored(), texts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(applying, "extension", lambda: None)
        assert applying._split(native._stored(), texts) == by_native


def test_the_flags_are_those_of_the_table():
    for name in ("WORD", "SHORT", "INITIALS", "DECISIVE", "ACCENTED"):
        assert getattr(editing, name) == getattr(spelling_flags, name)

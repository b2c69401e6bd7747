"""Keys, flags and respellings against their oracle."""

import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

import stsnn
from scripts.benchmarks.cuda_branches import cuda_branches
from stsnn.builders.assemble import parts_of
from stsnn.model.similarity import SimilarityModel
from stsnn.spelling.respelling import counted_words, is_only_respelled
from stsnn.storage.arrays import read_stored
from stsnn.storage.checkpoint import load_checkpoint, save_checkpoint
from stsnn.storage.manifest import find_checkpoint
from stsnn.text.strings import split_strings
from tests.engines import require
from tests.helpers import EDGE_PAIRS, tensors
from tests.reference import spelling as oracle
from tests.spelled import SPELLING, batch_of, make_spelled_model, phrase_pairs, spelled_pairs

PAIRS = EDGE_PAIRS + phrase_pairs() + spelled_pairs(700) + spelled_pairs(20, 1, max_phrases=25)
TOKEN_RULES = {
    *("lone article", "dotted initials", "greeting", "number sign", "closing code", "no code"),
    *("standard spelling", "accent that does not count", "asks", "too long to ask"),
    *("number", "number of several words", "and in a number"),
    *("opaque number", "fraction", "leading zero", "ordinal"),
    *("code", "soft sign in a code", "beside a sign", "unit", "mere punctuation"),
}
PAIR_RULES = {
    *("listed 1", "listed 2", "listed 3", "listed 8", "solid", "name without accents"),
    "repeated short form",
    *("joined 2", "joined 3", "initials", "initials with gaps"),
    *("abbreviation", "swapped", "lost", "added", "changed", "no typo in a code", "another name"),
    *("several stand for one", "both ask", "beyond reach", "beyond respelling reach"),
}


@pytest.fixture(scope="module")
def model():
    return make_spelled_model(type="respelling-2")


@pytest.fixture(scope="module")
def reader(model):
    return oracle.Reader(model)


def respelled(model, pairs):
    """For each pair: each side's keys, flags, words that count and same words; and the verdict."""
    batch = batch_of(model, pairs)
    left, right = batch.left, batch.right
    sides = []
    for own, other, same in [(left, right, batch.same), (right, left, batch.same.transpose(0, 1))]:
        columns = [*own.tokens, counted_words(own.tokens, other.tokens)]
        rows = zip(own.lengths.tolist(), *(column.t().tolist() for column in columns), strict=True)
        words = [[(*word, set()) for word in zip(*row, strict=True)][:size] for size, *row in rows]
        for at, theirs, pair in same.nonzero().tolist():
            words[pair][at][-1].add(theirs)
        sides.append(words)
    return list(zip(*sides, is_only_respelled(left.tokens, right.tokens).tolist(), strict=True))


def assert_as_the_oracle(model, reader, pairs):
    for pair, found in zip(pairs, respelled(model, pairs), strict=True):
        texts = reader.read_pair(*pair)
        words = ([(w.key, w.flags, w.counts, w.same) for w in text] for text in texts)
        assert found == (*words, oracle.is_only_respelled(*texts)), pair


def test_keys_and_flags_equal_the_oracle_on_texts_that_meet_every_rule(model):
    texts, reader = [text for pair in PAIRS for text in pair], oracle.Reader(model)
    tokens = model.analyse(split_strings(texts, model.tokenizer)).views[0].tokens
    expected = [token for text in texts for token in reader.read(text)]
    assert tokens.keys.tolist() == [token.key for token in expected]
    assert tokens.flags.tolist() == [token.flags for token in expected]
    assert set(+reader.reached) == TOKEN_RULES


def test_respellings_equal_the_oracle_on_pairs_that_meet_every_rule(model):
    reader = oracle.Reader(model)
    assert_as_the_oracle(model, reader, PAIRS)
    assert set(+reader.reached) == TOKEN_RULES | PAIR_RULES


@settings(max_examples=50)
@given(st.lists(st.tuples(*[st.text(max_size=20) | st.text("ab 1.-/é?")] * 2), min_size=1))
def test_respellings_equal_the_oracle_on_any_unicode(model, reader, pairs):
    assert_as_the_oracle(model, reader, pairs)


def test_cudas_branches_give_the_same(model):
    with cuda_branches():
        found = batch_of(model, PAIRS)
    expected = batch_of(model, PAIRS)
    assert_close(
        (found.same, found.left.tokens, found.right.tokens),
        (expected.same, expected.left.tokens, expected.right.tokens),
    )


def test_the_engines_agree(model, tmp_path):
    """On `default`, with the small table that meets every rule."""
    require("native")
    shipped = load_checkpoint(find_checkpoint("default"))
    parts = {name: part for name, (part, _) in parts_of(shipped).items()}
    parts["table.spellings"] = model.tables["spellings"]
    rules = shipped.model.config.spelling | {"type": "respelling-2"}
    changed = SimilarityModel(dataclasses.replace(shipped.model.config, spelling=rules), parts)
    changed.head.load_state_dict(shipped.model.head.state_dict())
    save_checkpoint(dataclasses.replace(shipped, model=changed), tmp_path / "model")
    stored = read_stored(tmp_path / "model")
    native, tensor = (stsnn.Scorer(stored, engine) for engine in ("native", "tensor"))
    assert_close(native.predict(PAIRS), tensor.predict(PAIRS), atol=1e-3, rtol=0)
    assert_close(native.equivalence(PAIRS), tensor.equivalence(PAIRS), atol=1e-3, rtol=0)


def test_other_rows_and_swapping_the_texts_change_nothing(model):
    pairs = PAIRS[::9]
    together = respelled(model, pairs)
    assert [respelled(model, [pair])[0] for pair in pairs] == together
    swapped = respelled(model, [pair[::-1] for pair in pairs])
    assert [(right, left, verdict) for left, right, verdict in swapped] == together


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("colour", "color", True),
        ("mother-in-law", "motherinlaw", True),
        ("a part", "apart", False),
        ("department", "dept", True),
        ("department", "dapt", False),
        ("date of birth", "DOB", True),
        ("can't", "cannot", True),
        ("mum", "mother", True),
        ("mum", "mother in law", True),
        ("mum", "dog bites man and dog is not hot", True),
        ("mum", "dog bites man", False),
        ("chapter V", "chapter 5", True),
        ("two hundred and five", "205", True),
        ("3.10", "3.1", False),
        ("05", "5", False),
        ("5kg", "5 kilograms", True),
        ("color", "colro", True),
        ("web/color", "web/colro", False),
        ("Norway", "Norwya", True),
        ("Norway", "Norwey", False),
        ("café", "cafe", True),
        ("papá", "papa", False),
        ("Zörblat", "Zorblat", True),
        ("nórway", "norway", True),
        ("zörblat", "zorblat", False),
        ("Zörblat", "Zòrblat", False),
        ("Йод", "Иод", False),
        ("5 Mb", "5 mb", False),
        ("not able", "notable", False),
        ("Norway, OR", "Norway, Oregon", True),
        ("dog or", "dog Oregon", False),
        ("on Sat", "on Saturday", True),
        ("dog sat", "dog Saturday", False),
        ("St dog St", "St dog Street", True),
        ("Saint dog St", "Street dog St", False),
        ("A.N. Zorblat", "A. Zorblat", False),
        ("site #8", "site 8", True),
        ("site #8", "site number 8", True),
        ("x# 8", "x 8", False),
        ("hi, how hot?", "hi, how hot", True),
        ("hi dog, how hot?", "hi dog, how hot", True),
        ("hi, dog is hot?", "hi, dog is hot", False),
        ("(site)", "site", True),
        ("site :)", "site :(", False),
        ("how hot?", "how hot", True),
        ("hot?", "hot", False),
        ("web site", "site web", False),
        (":", "(", False),
    ],
)
def test_what_is_only_respelled(model, left, right, expected):
    assert model.compare(*tensors([(left, right)])).is_respelled.tolist() == [expected]


def test_a_names_accents_count_in_version_1():
    found = make_spelled_model(type="respelling-1").compare(*tensors([("Zörblat", "Zorblat")]))
    assert found.is_respelled.tolist() == [False]


@pytest.mark.parametrize(("word", "limit"), [("color", "reach"), ("colro", "respelling_reach")])
def test_a_match_ends_at_its_reach(model, word, limit):
    pairs = [("color" + " dog" * 19, "dog " * at + word + " dog" * (19 - at)) for at in range(20)]
    is_own = batch_of(model, pairs).left.is_own[0]
    assert is_own.tolist() == [at > SPELLING[limit] for at in range(20)]


def test_only_identical_texts_score_above_respelled_ones():
    model = make_spelled_model(respelled_score=4.8, highest_score=4.6)
    for parameter in model.head.parameters():
        parameter.data.fill_(9.0)
    pairs = [("papá", "PAPÁ"), ("colour", "color"), ("papá", "papa"), ("", "")]
    assert model(*tensors(pairs)).tolist() == pytest.approx([5, 4.8, 4.6, 0])

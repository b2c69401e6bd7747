import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from stsnn.search import terms
from stsnn.search.postings import Postings, entries_of
from tests.engines import require

TEXTS = st.lists(st.text("abcK019 -./'\t\x00éÉ東９\u00a0", max_size=24), min_size=1, max_size=5)


def column(texts):
    return pa.array(texts, pa.large_string())


def terms_and_overlap(texts):
    found, counts = terms.terms_of(column(texts)), np.zeros(terms.SLOTS, np.int32)
    np.add.at(counts, found.values % terms.SLOTS, 1)
    left, right = np.divmod(np.arange(len(texts) ** 2), len(texts))
    return found, terms.overlap(column(texts), left, right, counts, len(texts))


@settings(max_examples=150)
@given(TEXTS)
def test_the_extension_equals_the_plain_functions(texts):
    require("native")
    found, overlap = terms_and_overlap(texts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(terms, "extension", lambda: None)
        expected, expected_overlap = terms_and_overlap(texts)
    assert_array_equal(found, expected)
    assert_allclose(overlap, expected_overlap, atol=1e-4)


def test_case_accents_and_punctuation_change_no_term():
    assert terms.plain_terms("Café KX-TG6700B") == terms.plain_terms("cafe\u00a0kxtg6700b.")
    assert terms.plain_terms("kxtg6700b") != terms.plain_terms("kxtg6701b")


def test_postings_give_the_kept_rows_that_share_the_most_rare_terms():
    postings, texts = Postings(), ["red ant", "red fox 71", "fox", "owl", "red fox 71", "red"]
    for row, text in enumerate(texts):
        postings = postings.added(entries_of(terms.terms_of(column([text])), np.array([row])))
    asked, is_kept = terms.terms_of(column(["71 fox red", "gnu", "owl"])), np.arange(6) != 4
    found = postings.best(asked, 1, is_kept, len(texts))
    assert list(zip(found >> 32, found & 0xFFFFFFFF, strict=True)) == [(0, 1), (2, 3)]


def test_large_postings_are_merged_in_few_and_bounded_runs(monkeypatch):
    monkeypatch.setattr("stsnn.search.postings._FREELY_MERGED", 100)
    entries, postings = np.arange(20_000, dtype=np.uint64), Postings()
    for part in np.random.default_rng(0).permutation(entries).reshape(-1, 10):
        postings = postings.added(np.sort(part))
    assert max(map(len, postings.runs)) <= len(entries) // 4
    assert len(postings.runs) < 30
    assert postings.entries(np.ones(len(entries), bool)).tolist() == entries.tolist()

import hashlib
import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import stsnn
from stsnn.builders.corpora.held_out import tab_separated
from stsnn.runtime.contrast_check import FIXED_CUES
from tests.engines import both_engines, cut_chunks
from tests.helpers import EDGE_PAIRS, needs_cuda, random_pairs

pytestmark = both_engines

TEXTS = [text for pair in EDGE_PAIRS + random_pairs(8) for text in pair]
FAQ = [
    "A man is playing a guitar.",
    "The shop is open today.",
    "A man plays a guitar.",
    "",
    "a man is playing a guitar",
    "",
    "A man plays a guitar!",
]


@pytest.fixture(scope="module")
def sentences(data):
    return [text for row in tab_separated(data / "stsb/sts-dev.csv") for text in row[5:7]]


def greedy(scores, threshold):
    """The texts that deduplication removes, from the whole matrix."""
    kept = []
    for text, row in enumerate(scores):
        kept += [] if (row[kept] >= threshold).any() else [text]
    return set(range(len(scores))) - set(kept)


def test_the_matrix_holds_each_pairs_score(shipped, monkeypatch):
    cut_chunks(monkeypatch, 2000)
    monkeypatch.setattr("stsnn.search.rank._CELLS_AT_ONCE", 100)
    domain = next(iter(shipped.domains), None)
    matrix = shipped.similarity_matrix(TEXTS[-7:], pd.Series(TEXTS), domain=domain)
    assert (matrix.shape, matrix.dtype) == ((7, len(TEXTS)), np.float32)
    expected = shipped.predict(list(itertools.product(TEXTS[-7:], TEXTS)), domain=domain)
    assert_allclose(matrix.ravel(), expected, atol=1e-4)


def test_each_text_is_analysed_once(default, monkeypatch):
    engine, seen = default._runner.engine, []
    analyse = engine.analyse
    monkeypatch.setattr(
        engine, "analyse", lambda c, **k: seen.extend(map(len, c)) or analyse(c, **k)
    )
    default.similarity_matrix(TEXTS, FAQ)
    default.deduplicate(TEXTS)
    assert seen == [len(TEXTS) + len(FAQ), len(TEXTS)]


def test_nothing_in_gives_nothing_out(default):
    assert default.similarity_matrix([], FAQ).shape == (0, len(FAQ))
    assert default.similarity_matrix([], []).shape == (0, 0)
    assert default.rank("a", []) == []
    assert default.deduplicate([]).kept == []
    assert default.deduplicate(["", " "]).kept == [0, 1]


def test_rank_returns_the_best_first_and_ties_in_order(default):
    hits = default.rank("A man is playing a guitar", FAQ, top_k=3)
    assert [hit["corpus_id"] for hit in hits] == [0, 4, 2]
    assert hits[2] == {
        "corpus_id": 2,
        "score": pytest.approx(default.score(*FAQ[0:3:2]), abs=1e-4),
        "text": FAQ[2],
    }
    assert len(default.rank("a", iter(FAQ), top_k=None)) == len(FAQ)


def test_rank_among_candidates_finds_the_exhaustive_best(shipped, sentences, monkeypatch):
    monkeypatch.setattr("stsnn.search.rank._LEAST_CANDIDATES", 200)
    cut_chunks(monkeypatch, 20_000)
    query = "A woman is cutting an onion."
    best = np.sort(shipped.similarity_matrix([query], sentences)[0])[::-1][:5]
    assert_allclose([hit["score"] for hit in shipped.rank(query, sentences, 5)], best, atol=1e-4)


def test_deduplicate_keeps_the_first_and_names_a_kept_cause(default):
    result = default.deduplicate(FAQ)
    assert (result.kept, result.removed) == ([0, 1, 3, 5], {2: 0, 4: 0, 6: 0})
    assert_allclose(
        list(result.scores.values()), [default.score(FAQ[0], FAQ[n]) for n in (2, 4, 6)], atol=1e-4
    )


def test_numbers_and_negations_stay_apart_at_any_threshold(shipped):
    texts = [f"The council {verb} the plan for {count} homes" for verb, count in [
        ("approved", "25"), ("approved", "26"), ("never approved", "25"), ("approved", "new"),
        ("disapproved", "25"), ("approved", "twenty-five"),
    ]]  # fmt: skip
    # "disapproved" goes with "never approved", and neither with "approved". Equivalence is
    # stricter, and goes by the words.
    expected = {5: 0} if shipped._runner.engine.has_equivalence else {4: 2, 5: 0}
    assert shipped.deduplicate(texts, threshold=0.5).removed == expected
    assert shipped.deduplicate(texts, threshold=0.5, merge_contrasts=True).kept == [0]


def test_a_large_collection_keeps_numbers_apart_and_merges_their_respellings(default):
    texts = [f"Order {number} has been sent" for number in range(400)]
    found = default.deduplicate([*texts, "Order twenty-five has been sent"], threshold=3)
    assert found.removed == {400: 25}


@pytest.mark.parametrize("name", ["deeppurple", "klue"])
def test_up_to_300_texts_borrow_nothing(name, monkeypatch):
    scorer = stsnn.load(name, "cpu")
    texts = [*FAQ, "The shop is not open today.", "Go", *["Snow fell"] * 291]
    monkeypatch.setattr("stsnn.runtime.engines.borrowed_model", None)
    found = scorer.deduplicate(texts, threshold=3)
    assert {4, 299} <= set(found.removed)
    assert 7 in found.kept
    assert scorer.rank(FAQ[1], texts, 1)[0]["corpus_id"] == 1
    with pytest.raises(TypeError, match="not callable"):
        scorer.deduplicate([*texts, "One more"])


def test_the_fixed_cues_are_those_of_the_first_release():
    digest = hashlib.sha256(FIXED_CUES.read_bytes()).hexdigest()
    assert digest.startswith("f333ab89e378d439")


@pytest.mark.parametrize(("count", "threshold", "recall"), [(150, 2.0, 1.0), (500, 4.0, 0.98)])
def test_deduplicate_equals_exhaustive_scoring(
    default, sentences, monkeypatch, count, threshold, recall
):
    if count > 300:
        monkeypatch.setattr("stsnn.search.candidates._BLOCK", 64)
    texts = sentences[:count:2] + sentences[1:count:2]
    scores = default.similarity_matrix(texts, texts)
    expected = greedy(scores, threshold)
    found = default.deduplicate(texts, threshold, merge_contrasts=True)
    assert len(expected) > 50
    assert len(expected & set(found.removed)) >= recall * max(len(expected), len(found.removed))
    for text, cause in found.removed.items():
        assert cause < text
        assert cause in found.kept
        assert threshold <= found.scores[text] == pytest.approx(scores[text, cause], abs=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.rank("a", "one text"), "sequence of strings, not str"),
        (lambda s: s.rank("a", ["b", None]), "row 1: the document is missing"),
        (lambda s: s.rank(["a"], ["b"]), "the query is list"),
        (lambda s: s.rank("a", ["b"], top_k=0), "top_k"),
        (
            lambda s: s.similarity_matrix(["a"], ["b" * 9000]),
            "row 0: the right text has 9,000 bytes",
        ),
        (lambda s: s.deduplicate(pd.DataFrame({"a": ["b"]})), "not DataFrame"),
        (lambda s: s.deduplicate(["a"], threshold=90), "up to 5"),
    ],
)
def test_bad_arguments_are_named(default, call, message):
    with pytest.raises(stsnn.InputError, match=message):
        call(default)


@needs_cuda
def test_is_the_same_on_cuda(default):
    on_gpu = stsnn.load(device="cuda")
    assert_allclose(
        on_gpu.similarity_matrix(FAQ, TEXTS), default.similarity_matrix(FAQ, TEXTS), atol=1e-3
    )
    assert on_gpu.deduplicate(FAQ).removed == default.deduplicate(FAQ).removed

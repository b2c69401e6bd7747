from random import Random
from unittest import mock

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import linear_sum_assignment

import stsnn
from stsnn.search.assignment import heaviest_matching
from stsnn.search.hits import Hits
from stsnn.search.match import assign, match

FAQ = ["How do I reset my password?", "When does the shop open?", "", "Where is my parcel?"]
ASKED = ["When does the store open?", "", "I need to reset my password", "Bananas are yellow."]


def rows_of(hits):
    return [[hit["corpus_id"] for hit in own] for own in hits]


@pytest.mark.both_engines
@pytest.mark.parametrize("one_to_one", [False, True])
def test_hits_are_those_of_an_index(default, one_to_one):
    hits = default.match(ASKED, FAQ, min_score=2.5, one_to_one=one_to_one)
    assert rows_of(hits) == [[1], [], [0], []]
    (expected,) = default.index(FAQ).search(ASKED[:1], 1)[0]
    assert hits[0] == [pytest.approx(expected, abs=1e-4)]
    assert expected["score"] == pytest.approx(default.score(ASKED[0], FAQ[1]), abs=1e-4)


@pytest.mark.parametrize("one_to_one", [False, True])
def test_empty_and_bad_input(default, one_to_one):
    assert default.match([], FAQ, one_to_one=one_to_one) == []
    assert default.match(ASKED, [], one_to_one=one_to_one) == [[]] * 4
    with pytest.raises(stsnn.RowError, match="row 1: the right text is missing"):
        default.match(ASKED, ["a", None], one_to_one=one_to_one)
    with pytest.raises(stsnn.InputError, match="min_score"):
        default.match([], FAQ, min_score="high", one_to_one=one_to_one)


@pytest.mark.parametrize("one_to_one", [False, True])
def test_skipped_rows_have_no_hits_and_are_none(default, one_to_one):
    bad = [None, FAQ[1] * 400]
    hits = match(default.index, [*bad, ASKED[0]], bad + FAQ, 1, None, one_to_one, skip_errors=True)
    assert rows_of(hits) == [[], [], [3]]
    assert match(default.index, FAQ[1:2], bad, 1, None, one_to_one, skip_errors=True) == [[]]


def test_top_k(default):
    assert sorted(rows_of(default.match(ASKED, FAQ, top_k=99))[0]) == [0, 1, 3]
    with pytest.raises(stsnn.InputError, match=r"one-to-one .* top_k must be 1, not 2"):
        default.match(ASKED, FAQ, top_k=2, one_to_one=True)


def test_the_better_claim_wins_and_the_other_takes_what_is_left(default):
    left = ["When does the store open?", FAQ[1]]
    assert rows_of(default.match(left, FAQ)) == [[1], [1]]
    assert rows_of(default.match(left, FAQ, min_score=3, one_to_one=True)) == [[], [1]]
    assert rows_of(default.match(left, FAQ, one_to_one=True)) in ([[0], [1]], [[3], [1]])


def test_copies_pair_up_in_order(default):
    hits = default.match([FAQ[0], FAQ[1]] * 500, [FAQ[1]] * 500 + [FAQ[0]] * 499, 1, 4, True)
    assert rows_of(hits[1::2]) == [[row] for row in range(500)]
    assert rows_of(hits[::2]) == [[row] for row in range(500, 999)] + [[]]


@pytest.mark.parametrize("equal_side", ["left", "right", "neither"])
def test_rows_that_want_the_same_few_all_find_one(default, equal_side):
    left, right = ([" " * n + FAQ[0] for n in range(60)] for _ in range(2))
    left, right = (
        [FAQ[0]] * 60 if equal_side == x else y for x, y in [("left", left), ("right", right)]
    )
    hits = default.match(left, right, min_score=5, one_to_one=True)
    assert sorted(rows_of(hits)) == [[row] for row in range(60)]


def in_any_case(text, count, generator):
    drawn = ("".join(generator.choice([c, c.upper()]) for c in text) for _ in range(2 * count))
    return list(dict.fromkeys(drawn))[:count]


@pytest.mark.parametrize("ending", ["", " again"])
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_differ_only_in_case_are_paired_in_one_round(native, seed, ending):
    generator, text, built = Random(seed), "the us office opens as soon as possible", []
    left = in_any_case(text, 400, generator)
    right = [own + ending for own in left[:150] + in_any_case(text, 250, generator)]
    left, right = (generator.sample(side + FAQ[:2], 402) for side in (left, right))

    def build(texts):
        built.append(len(texts))
        return native.index(texts)

    hits = [hit for (hit,) in match(build, left, right, 1, None, True)]
    assert built == [0, 3]
    assert sorted(hit["corpus_id"] for hit in hits) == list(range(402))
    assert [hit["text"] for hit in hits] == [right[hit["corpus_id"]] for hit in hits]
    pairs = [(own, hit["text"]) for own, hit in zip(left, hits, strict=True)]
    assert [hit["score"] for hit in hits] == pytest.approx(native.predict(pairs), abs=1e-4)
    assert {own for own, other in pairs if own == other} == set(left) & set(right)


def assigned(relevance, scores, left, right, *advance, min_score=None):
    """With an index that reads its answers from a table; texts are row and column numbers."""

    class Table:
        def __init__(self, texts):
            self.columns = np.array(texts.to_pylist(), int)

        def job_hits(self, queries, batches):
            found = [(at, self.hits(queries.take(at), top_k)) for at, top_k in batches]
            hits = Hits.join([own._replace(queries=at[own.queries]) for at, own in found])
            return hits.take(hits.queries.argsort(kind="stable"))

        def hits(self, queries, top_k):
            cells = np.ix_(np.array(queries.to_pylist(), int), self.columns)
            order = np.argsort(-relevance[cells], axis=1, kind="stable")[:, :top_k]
            at = np.arange(len(queries)).repeat(order.shape[1]), order.ravel()
            at = tuple(x[relevance[cells][at] > 0] for x in at)
            found = relevance[cells][at]
            return Hits(*at, scores[cells][at], found, found == 1, found)

    texts = (pa.array(map(str, side), pa.large_string()) for side in (left, right))
    with mock.patch("stsnn.search.match.job_hits", Table.job_hits):
        return assign(Table, *texts, min_score, *advance)


@pytest.mark.parametrize(
    ("sure", "score", "others", "expected"),
    [(0.95, 4, 0.6, [0]), (0.95, 4, 0.9, [1, 0]), (1, 5, 0.99, [0]), (0.95, 5, 0.9, [1, 0])],
)
def test_a_certain_match_is_not_given_up(sure, score, others, expected):
    relevance, scores = np.array([[sure, others], [others, 0]]), np.array([[score, 3], [3, 0]])
    assert assigned(relevance, scores, [0, 1], [0, 1]).rows.tolist() == expected


@pytest.mark.parametrize("one_to_one", [False, True])
def test_min_score_never_brings_up_a_less_relevant_row(native, one_to_one):
    right = [f"Acme cordless phone system QZ-RW{n}B" for n in range(4100, 4400)]
    left, right = ["Acme cordless phone system QZ-RW5210B"], [*right, "qzrw5210b handset, black"]
    best, second = native.match(left, right, 2)[0]
    assert (best["corpus_id"], best["score"] < second["score"]) == (300, True)
    between = (best["score"] + second["score"]) / 2
    assert native.match(left, right, 1, between, one_to_one) == [[]]
    assert native.match(left, right, 2, between) == [[second]]
    assert native.index(right).search(left, 1, between) == [[second]]


@pytest.mark.parametrize(
    ("rival", "expected"), [((0.9, 4), [(0, 1), (1, 0)]), ((0.9, 1), []), ((0, 4), [])]
)
def test_a_row_moves_past_a_low_score_only_once_another_has_taken_it(rival, expected):
    relevance, scores = np.array([[0.8, 0.7], [rival[0], 0]]), np.array([[2, 4], [rival[1], 0]])
    hits = assigned(relevance, scores, [0, 1], [0, 1], min_score=3)
    assert list(zip(hits.queries, hits.rows, strict=True)) == expected


def test_a_low_score_does_not_take_a_row_from_one_that_passes():
    relevance, scores = np.array([[0.7, 0.6], [0.5, 0]]), np.array([[4, 4], [1, 0]])
    assert assigned(relevance, scores, [0, 1], [0, 1], min_score=3).rows.tolist() == [0]


def test_progress_goes_back_for_rows_that_are_searched_again():
    relevance, steps = np.tile(np.linspace(0.9, 0.1, 20), (20, 1)), []
    assert len(assigned(relevance, relevance, range(20), range(20), steps.append).rows) == 20
    assert steps == [20, -12, 12]


def test_with_few_copies_the_total_is_the_greatest():
    random = np.random.default_rng(0)
    for _ in range(50):
        relevance = random.random((6, 6)) * (random.random((6, 6)) < 0.6)
        left, right = (random.permutation(np.arange(6).repeat(4))[:12] for _ in range(2))
        hits = assigned(relevance, relevance, left, right)
        weights = relevance[np.ix_(left, right)] ** 2
        assert len(set(hits.rows)) == len(set(hits.queries)) == len(hits.rows)
        best = weights[linear_sum_assignment(weights, maximize=True)].sum()
        assert weights[hits.queries, hits.rows].sum() == pytest.approx(best, abs=1e-4)


def test_the_sparse_matching_is_as_heavy_as_the_dense_one():
    random = np.random.default_rng(0)
    for _ in range(200):
        shape = random.integers(1, 12, 2)
        weights = random.integers(1, 5, shape) ** 2 * (random.random(shape) < random.random())
        rows, columns = weights.nonzero()
        chosen = heaviest_matching(rows, columns, weights[rows, columns])
        assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
        best = weights[linear_sum_assignment(weights, maximize=True)].sum()
        assert weights[rows[chosen], columns[chosen]].sum() == best


def test_the_tensor_engine_matches_without_a_second_model(monkeypatch):
    scorer = stsnn.load(device="cpu", engine="tensor")
    monkeypatch.setattr("stsnn.search.index.runner_for", None)
    assert rows_of(scorer.match(ASKED, FAQ, min_score=2.5, one_to_one=True)) == [[1], [], [0], []]

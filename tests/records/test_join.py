import datetime
import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import stsnn
from stsnn.records.join import join
from stsnn.records.review import Reviewed
from tests.records.people import people

SHOPS = {
    "title": ["Acme Tools Ltd", "Acme Tools Ltd", "Zenith Bakery", "Harbour Books", "Nova Dental"],
    "town": ["Leeds", "Bristol", "Leeds", "Dover", "York"],
    "land": ["uk", "uk", "uk", "uk", "ie"],
}
ASKED = {
    "name": ["ACME Tools", "Zenith Bakery Limited", "Pelican Laundry", "Nova Dental", None],
    "city": ["Bristol", "Leeds", "Leeds", "York", None],
    "land": ["UK ", "uk", "uk", "uk", "uk"],
}
COLUMNS = [("name", "title"), ("city", "town")]


def rows_of(hits):
    return [[hit["corpus_id"] for hit in own] for own in hits]


def joined(scorer, left, right, **options):
    """Of tables that are lists of rows."""
    sides = [[pa.array(c, pa.large_string()) for c in zip(*t, strict=True)] for t in (left, right)]
    return join(scorer._matcher(None), *sides, **options)


def answers(*rows):
    left, right, is_correct = np.array(rows).T
    return Reviewed(left, right, is_correct > 0)


def pairs_of(hits):
    return list(zip(hits.queries.tolist(), hits.rows.tolist(), strict=True))


@pytest.mark.both_engines
def test_every_column_counts(default):
    hits = default.match(ASKED, SHOPS, columns=COLUMNS, min_probability=0.5)
    assert rows_of(hits) == [[1], [2], [], [4], []]
    (hit,) = hits[0]
    assert list(hit) == ["corpus_id", "id", "text", "score", "relevance", "probability"]
    assert hit["text"] == "Acme Tools Ltd"
    assert hit["score"] == pytest.approx(default.score("ACME Tools", hit["text"]), abs=1e-4)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_any_kind_of_table(native, kind):
    expected = native.match(ASKED, SHOPS, 3, columns=COLUMNS)
    assert native.match(kind(ASKED), kind(SHOPS), 3, columns=COLUMNS) == expected
    for hits in expected:
        assert [hit["relevance"] for hit in hits] == sorted(
            (hit["relevance"] for hit in hits), reverse=True
        )


def test_one_pair_of_columns_gives_the_hits_of_an_index(native):
    left, right = ASKED["name"][:4], SHOPS["title"]
    found = native.match({"a": left}, {"b": right}, 4, columns=[("a", "b")])
    expected = native.index(right).search(left, 4)
    assert found == [[pytest.approx(hit, abs=1e-4) for hit in hits] for hits in expected]


@pytest.mark.parametrize("columns", [COLUMNS, COLUMNS[:1]])
def test_only_rows_that_are_the_same_meet(native, columns):
    hits = native.match(ASKED, SHOPS, None, columns=columns, same=[("land", "land")])
    assert [sorted(own) for own in rows_of(hits)] == [[0, 1, 2, 3]] * 4 + [[]]
    left, right = ASKED | {"land": [7, 7.5, None, 8, 7]}, SHOPS | {"land": ["8", "7.0", "", "", ""]}
    assert rows_of(native.match(left, right, 9, columns=columns, same=["land"])) == [
        [1],
        [],
        [],
        [0],
        [],
    ]


def test_other_blocks_take_no_candidates_place(native):
    right = {"a": ["Acme Tools"] * 300 + ["Acme"], "b": ["Leeds"] * 301, "key": range(301)}
    left = {"a": ["Acme Tools"], "b": ["Leeds"], "key": [300]}
    assert rows_of(native.match(left, right, columns=["a", "b"], same=["key"])) == [[300]]


@pytest.mark.parametrize(
    ("asked", "offered"),
    [
        (19.9, ["$1,990.00", "$19.90", "$199"]),
        (datetime.date(2021, 4, 3), ["4 March 2021", "April 3rd, 2021", "3 Apr 2012"]),
        (pd.Timestamp("2021-04-03"), ["04/03/2021", "03/04/2021", "25/04/2021"]),
        ("+44 20 7946 0958", ["020 7946 0985", "(020) 7946-0958", "020 7496 0958"]),
        ("kx-tg 6700", ["KXTG6070", "KXTG6700", "KXTG670"]),
    ],
)
def test_a_column_is_compared_by_what_it_holds(native, asked, offered):
    left, right = {"a": ["Acme"], "b": [asked]}, {"a": ["Acme"] * 3, "b": offered}
    ((first, second),) = native.match(left, right, 2, columns=["a", "b"])
    assert (first["corpus_id"], first["probability"] > 0.7 > second["probability"]) == (1, True)


def test_rows_that_tie_share_the_probability_and_copies_do_not(native):
    others, asked = people(40), [("John Whitfield", "", "Baker")]
    row, twin = ("John Whitfield", "Leeds", "Baker"), ("John Whitfield", "Dover", "Baker")
    (alone,) = joined(native, asked, [row, *others]).hits.probability
    copied = joined(native, asked, [row] * 20 + others, top_k=2).hits
    tied = joined(native, asked, [row, twin, *others], top_k=2).hits
    assert alone > 0.9
    assert (copied.rows.tolist(), copied.probability.tolist()) == ([0, 1], [alone, alone])
    assert tied.probability.tolist() == pytest.approx([0.5, 0.5], abs=0.1)


def test_a_blank_is_no_evidence_and_a_misplaced_value_is(native):
    right = [("cordless drill 18v", "Bosch"), ("cordless drill 18v", "Makita"), ("saw", "Ryobi")]
    left = [("Makita cordless drill 18v", ""), ("saw", ""), ("saw", "Stanley"), ("saw", "Ryobi")]
    hits = joined(native, left, right).hits
    assert hits.rows.tolist() == [1, 2, 2, 2]
    misplaced, blank, other, equal = hits.probability
    assert min(misplaced, blank) > 0.7
    assert other < blank < equal


@pytest.mark.parametrize("others", [0, 1, 50])
def test_a_shared_town_does_not_join_two_names(native, others):
    right = [("Zenith", "Springfield"), *(row[:2] for row in people(others))]
    assert joined(native, [("Acme", "Springfield")], right).hits.probability[0] < 0.5


def test_a_rare_value_counts_for_more(native):
    right = [(name, "Leeds" if at else "Wick") for at, (name, *_) in enumerate(people(200))]
    left = [(name.split()[0], town) for name, town in right[:2]]
    hits = joined(native, left, right).hits
    assert hits.rows.tolist() == [0, 1]
    assert hits.relevance[0] > hits.relevance[1]


def test_the_order_of_rows_changes_nothing(native):
    right = people(80)
    left = [(name[1:], town, "") for name, town, _ in right[:30]] + people(10, seed=1)
    hits, flipped = (joined(native, left[::step], right[::step]).hits for step in (1, -1))
    assert hits.rows[:30].tolist() == list(range(30))
    assert (79 - flipped.rows[::-1]).tolist() == hits.rows.tolist()
    assert flipped.probability[::-1].tolist() == hits.probability.tolist()


@pytest.mark.parametrize("width", [1, 2])
def test_one_to_one_deals_out_copies(native, width):
    acme, nova = ("Acme Tools", "Leeds")[:width], ("Nova Dental", "York")[:width]
    left, right = [("Acme Tool", "Leeds")[:width]] + [acme] * 30 + [nova], [nova] + [acme] * 30
    hits = joined(native, left, right, one_to_one=True, min_probability=0.5).hits
    assert pairs_of(hits) == [*((row, row) for row in range(1, 31)), (31, 0)]


def test_cuts_filter_the_first_hits(native):
    left, right = (
        [("Acme", "12 Mill Lane")],
        [("Acme Tools Ltd", "12 Mill Lane"), ("Acme", "9 Elm")],
    )
    found = joined(native, left, right, min_score=4.99)
    assert (pairs_of(found.hits), pairs_of(found.best)) == ([], [(0, 0), (0, 1)])


@pytest.mark.parametrize(("width", "one_to_one"), list(itertools.product([1, 3], [False, True])))
def test_reviewed_answers_are_final(native, width, one_to_one):
    right = [row[:width] for row in people(200)]
    reviewed, options = answers((0, 0, 0), (1, 150, 1), (1, 150, 1)), {"one_to_one": one_to_one}
    found = joined(native, right[:3], right, reviewed=reviewed, min_score=4.9, **options)
    assert pairs_of(found.hits) == [(1, 150), (2, 2)]
    assert found.hits.probability[0] == 1
    assert (0, 0) not in pairs_of(found.best)
    assert np.bincount(found.best.queries).tolist() == [3, 3, 3]


@pytest.mark.parametrize("is_correct", [0, 1])
def test_reviewed_answers_adjust_the_other_rows(native, is_correct):
    right, others = people(60), people(60, seed=1)
    left = [(row[0], *other[1:]) for row, other in zip(right[:30], others, strict=False)] + right[
        30:
    ]
    reviewed = answers(*((row, row, is_correct) for row in range(20)))
    hits = joined(native, left, right, reviewed=reviewed, min_probability=0.5).hits
    assert hits.queries[hits.queries >= 20].tolist() == list(range(30 - 10 * is_correct, 60))


def test_a_no_settles_a_tie(native):
    right = [("John Whitfield", "Leeds"), ("John Whitfield", "Dover"), ("Mary Okafor", "Hull")]
    hits = joined(native, [("John Whitfield", "")], right, reviewed=answers((0, 0, 0))).hits
    assert (hits.rows[0], hits.probability[0] > 0.6) == (1, True)


def test_answers_that_conflict_are_refused(native):
    rows = people(3)
    with pytest.raises(stsnn.InputError, match="left row 1 and right row 2 have both answers"):
        joined(native, rows, rows, reviewed=answers((1, 2, 0), (1, 2, 1)))
    with pytest.raises(stsnn.InputError, match="right row 2 has two correct matches"):
        joined(native, rows, rows, reviewed=answers((0, 2, 1), (1, 2, 1)), one_to_one=True)


@pytest.mark.parametrize("width", [1, 2])
def test_progress_sums_to_the_left_rows(native, width):
    rows, steps = [row[:width] for row in people(50)], []
    joined(native, rows + rows[:7], rows, advance=steps.append)
    assert sum(steps) == 57


@pytest.mark.parametrize("one_to_one", [False, True])
@pytest.mark.parametrize("columns", [["a"], ["a", "b"]])
def test_empty_tables(native, columns, one_to_one):
    none, blank, one = {"a": [], "b": []}, {"a": [" "], "b": [None]}, {"a": ["x"], "b": ["y"]}
    for left, right in itertools.product([none, blank, one], repeat=2):
        hits = native.match(left, right, one_to_one=one_to_one, columns=columns)
        assert rows_of(hits) == [[0] * (left == right == one)] * len(left["a"])


@pytest.mark.parametrize(
    ("left", "options", "message"),
    [
        (ASKED, {"columns": [("nam", "title")]}, "left table has no column 'nam'; its columns are"),
        (ASKED, {"columns": "name"}, "columns must be a list of"),
        (ASKED, {"columns": []}, "at least one pair"),
        (ASKED, {"columns": [("a", "b", "c")]}, "but has"),
        (ASKED, {"columns": None, "same": ["land"]}, "same needs tables"),
        (ASKED, {"min_probability": 50}, "min_probability must be from 0 to 1"),
        (ASKED, {"top_k": 2, "one_to_one": True}, "top_k must be 1"),
        (["a"], {}, "the left table must be a DataFrame"),
        (ASKED | {"city": ["a"]}, {}, "5 rows in column 'name', but 1 in 'city'"),
        (ASKED | {"city": "Leeds"}, {}, "column 'city' of the left table must be a sequence"),
        (ASKED | {"city": [["a"]] * 5}, {}, "row 0: the cell in column 'city' .* is list"),
    ],
)
def test_bad_arguments(native, left, options, message):
    with pytest.raises(stsnn.InputError, match=message):
        native.match(left, SHOPS, **{"columns": COLUMNS} | options)


def test_an_over_long_cell_is_refused_or_blank(native):
    long, blank = (ASKED | {"city": ["Bristol", cell, "", "", ""]} for cell in ("x" * 9000, None))
    with pytest.raises(stsnn.RowError, match="row 1: the cell in column 'city' of the left table"):
        native.match(long, SHOPS, columns=COLUMNS)
    expected = native.match(blank, SHOPS, columns=COLUMNS)
    assert native.match(long, SHOPS, columns=COLUMNS, skip_errors=True) == expected

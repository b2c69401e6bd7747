"""`stsnn match` with a probability."""

import datetime
import decimal
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stsnn.files.reading import open_source
from stsnn.files.source import ReadOptions
from stsnn.files.tables import Table
from stsnn.jobs.join import JoinCounts, _count
from stsnn.records.join import Joined
from stsnn.search.hits import Hits
from tests.cli.joins import COLUMNS, LEFT, RIGHT, printed
from tests.cli.test_match_files import FORMATS, READ, WRITE

FILES = "match", "left.csv", "right.csv"


@pytest.fixture(autouse=True)
def files(run):
    WRITE["csv"](LEFT, "left.csv")
    WRITE["csv"](RIGHT, "right.csv")


@pytest.mark.parametrize("turn", range(5))
def test_any_format_gives_the_hits_of_the_python_call(run, default, monkeypatch, turn):
    monkeypatch.setattr("stsnn.files.source.BLOCK_ROWS", 1 + turn)
    left, right, out = (FORMATS[(turn + at) % 5] for at in range(3))
    WRITE[left](LEFT.replace({"": None}), f"a.{left}")
    WRITE[right](RIGHT, f"b.{right}")
    result = run("match", f"a.{left}", f"b.{right}", *COLUMNS, "-o", f"c.{out}")
    assert result.code == 0, result.err
    found = READ[out](f"c.{out}")
    assert found.columns.tolist() == [
        *LEFT,
        *("match_" + RIGHT.columns),
        "similarity",
        "probability",
    ]
    assert found[LEFT.columns].fillna("").values.tolist() == LEFT.values.tolist()
    assert found["match_code"].fillna("").tolist()[:4] == ["a", "b", "c", ""]
    hits = default.match(LEFT, RIGHT, columns=[("name", "title"), ("city", "town")])
    for column, key in [("similarity", "score"), ("probability", "probability")]:
        expected = [own[0][key] if own else -1 for own in hits]
        assert found[column].astype(float).fillna(-1).tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "option", ["", "--min-probability 0", "--same country land", "--review r.csv", "--columns 3 3"]
)
def test_only_a_new_option_adds_the_probability(run, option):
    found = printed(run(*FILES, *COLUMNS[:3], *option.split()))
    assert found.columns[-1] == ("probability" if option else "similarity")


def test_lines_are_read_alike_with_a_new_option(run):
    Path("a.txt").write_text("Acme Tools\nOrbit Paper, Hull\n")
    plain, more = (run("match", "a.txt", "a.txt", *x) for x in ([], ["--min-probability", 0]))
    assert [line.rpartition("\t")[0] for line in more.out.splitlines()] == plain.out.splitlines()
    assert plain.out.count("\n") == 2


def test_only_rows_that_are_the_same_meet(run):
    found = printed(run(*FILES, *COLUMNS[:3], "--same", "country", "land", "--top-k", 9))
    met = found.groupby("id")["match_code"].agg(lambda codes: "".join(sorted(codes)))
    assert met.tolist() == ["acd", "be", "acd", "", ""]


def test_a_column_that_must_be_the_same_is_not_guessed_to_be_the_text(run):
    LEFT[["country", "name"]].to_csv("a.csv", index=False)
    RIGHT[["title", "land"]].to_csv("b.csv", index=False)
    result = run("match", "a.csv", "b.csv", "--same", "country", "land")
    assert printed(result)["match_title"].tolist()[:2] == ["Acme Tools", "Acme Tools Ltd"]
    assert "took 'name' as the text" in result.err


def test_a_row_under_the_least_probability_is_kept_without_a_match(run):
    result = run(*FILES, *COLUMNS, "--min-probability", 0.5)
    assert printed(result)[["match_code", "probability"]].values.tolist()[3:] == [["", ""]] * 2
    last = result.err.splitlines()[-1]
    counts = re.fullmatch(
        r"stsnn: (\d) matched, (\d) doubtful and (\d) with no match, of 5 rows", last
    )
    assert sum(map(int, counts.groups())) == 5
    assert run(*FILES, *COLUMNS, "--min-probability", 50).code == 2


def test_each_row_is_counted_once():
    def hits(values):
        rows = np.flatnonzero(values)
        return Hits(rows, rows, rows, rows, rows, np.array(values, np.float32)[rows])

    best = [0.95, 0.95, 0.95, 0.7, 0.3, 0.05, 0.05, 0]
    given = [0.95, 0.3, 0, 0.7, 0, 0.05, 0, 0]
    counts = JoinCounts(8)
    assert _count(Joined(hits(given), hits(best)), counts).nonzero()[0].tolist() == [1, 3, 4]
    assert counts == JoinCounts(8, 1, doubtful=3, doubtful_joined=2, unlikely_joined=1)


def texts_of(name):
    with open_source(Path(name), ReadOptions(header=True)) as source:
        table = Table(source)
    return [table.compared(at, False).to_pylist() for at in range(len(source.schema))]


def test_typed_cells_are_read_as_a_csv_would_hold_them():
    day = datetime.datetime(2024, 2, 29)
    columns = {
        "price": pa.array([19.9, None], pa.float32()),
        "zip": [60614.0, float("nan")],
        "day": [day, None],
        "n": pa.array([7, None]).dictionary_encode(),
        "sum": [decimal.Decimal("1.5"), None],
        "none": [None, None],
    }
    expected = [[cell, ""] for cell in ("19.9", "60614", "2024-02-29", "7", "1.5", "")]
    pq.write_table(pa.table(columns), "a.parquet")
    assert texts_of("a.parquet") == expected
    row = dict(zip(columns, [19.9, 60614.0, "2024-02-29", 7, 1.5, None], strict=True))
    Path("a.jsonl").write_text(f'{json.dumps(row)}\n{{"price": NaN}}')
    assert texts_of("a.jsonl") == expected

    book = openpyxl.Workbook()
    book.active.append(list("abcdef"))
    book.active.append([0.7 + 0.1, 501, day, 0.046, 4.6, None])
    for cell, code in [("B2", "00000"), ("D2", "0.00%"), ("E2", '0.0"%"')]:
        book.active[cell].number_format = code
    book.save("a.xlsx")
    assert texts_of("a.xlsx") == [["0.8"], ["00501"], ["2024-02-29"], ["4.6%"], ["4.6"], [""]]


def test_an_over_long_cell_is_named_or_read_as_blank(run):
    WRITE["csv"](RIGHT.replace("York", "y" * 9000), "right.csv")
    assert "right.csv, line 4: column 'town' has 9,000 bytes" in run(*FILES, *COLUMNS).err
    result = run(*FILES, *COLUMNS, "--skip-errors")
    assert printed(result)["match_town"][2] == "y" * 9000
    assert "not compared: 1" in result.err


@pytest.mark.parametrize("content", ["", "code,title,town\n"])
def test_empty_files(run, content):
    Path("empty.csv").write_text(content)
    more = "--columns", "2", "2", "--header", "--review", "r.csv", "--reviewed", "r.csv"
    found = printed(run("match", "left.csv", "empty.csv", *more))
    assert (found["id"].tolist(), set(found["probability"])) == (LEFT["id"].tolist(), {""})
    assert run("match", "empty.csv", "right.csv", *more).err.endswith("no match, of 0 rows\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("right.csv --columns city city", "right.csv: no column 'city'; the columns are"),
        ("right.csv --same land land", "left.csv: no column 'land'"),
        ("b.jsonl --columns city tags", "b.jsonl: column 'tags' holds an object or a list"),
        ("right.csv --review right.csv", "right.csv is the input"),
        ("right.csv --review r.csv -o r.csv", "two different files"),
        ("right.csv --reviewed r.csv -o r.csv", "two different files"),
        ("right.csv --review r.doc", "must end in one of"),
        ("right.csv --reviewed r.csv", "cannot read r.csv"),
        ("right.csv --reviewed left.csv", "left.csv: it has no 'correct' column"),
        ("right.csv --reviewed -", "takes a file"),
        ("right.csv --review b.jsonl", "--review leaves it alone"),
        ("right.csv --min-probability 0.5 --one-to-one --top-k 2", "top_k must be 1"),
    ],
)
def test_what_cannot_be_done_is_named(run, arguments, cause):
    Path("b.jsonl").write_text('{"title": "Acme", "tags": ["x"]}\n' * 2)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, out, err = run("match", "left.csv", *COLUMNS[:3], *arguments.split())
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before

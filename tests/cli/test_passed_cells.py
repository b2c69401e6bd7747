"""The cells that a command only passes through reach each output as they were."""

import csv
import datetime
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stsnn.files.reading import all_rows, open_source
from stsnn.files.source import ReadOptions

TEXTS = ["A dog runs.", "A dog runs.", "Stocks fell."]


def cells(name, column):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return [row[column] for row in csv.DictReader(file)]


def sheet_cells(name, column):
    header, *rows = openpyxl.load_workbook(name).active.values
    return [row[header.index(column)] for row in rows]


def strict_json(name, column):
    lines = Path(name).read_text().splitlines()
    return [json.loads(x, parse_float=Decimal, parse_constant=pytest.fail)[column] for x in lines]


@pytest.mark.parametrize(
    ("index", "column"),
    [
        (pd.RangeIndex(101, 104, name="id"), "id"),
        (pd.RangeIndex(3, name="id"), "id"),
        (pd.RangeIndex(30, 0, -10), "__index_level_0__"),
        (pd.RangeIndex(1, 4, name="text"), "__index_level_0__"),
    ],
)
def test_an_index_that_pandas_keeps_in_metadata_is_a_column(run, index, column):
    frame = pd.DataFrame({"text": TEXTS}, index)
    frame.to_parquet("in.parquet", row_group_size=2)
    assert pq.read_schema("in.parquet").names == ["text"]
    run("dedupe", "in.parquet", "-o", "out.parquet", "--removed", "gone.csv")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.iloc[[0, 2]])
    assert cells("gone.csv", column) == [str(index[1])]
    run("match", "in.parquet", "in.parquet", "-o", "out.jsonl")
    assert strict_json("out.jsonl", column) == list(index)
    assert strict_json("out.jsonl", f"match_{column}")[2] == index[2]
    with open_source(Path("in.parquet"), ReadOptions(block_rows=2)) as source:
        assert [x for block in source.blocks([1]) for x in block.columns[0].tolist()] == list(index)


def test_row_numbers_and_an_outdated_index_are_not_ids(run):
    pd.DataFrame({"text": TEXTS}).to_parquet("plain.parquet")
    table = pa.table(pd.DataFrame({"text": TEXTS}, pd.RangeIndex(5, 8)))
    pq.write_table(table.slice(1), "cut.parquet")
    for name in ("plain.parquet", "cut.parquet"):
        run("dedupe", name, "-o", "out.csv")
        assert Path("out.csv").read_text().split("\n")[0] == "text"


@pytest.mark.parametrize(
    ("numbers", "in_parquet"),
    [
        (["1", "2.50"], [1, 2.5]),
        (["1e5", "0.10000000000000001"], [1e5, 0.1]),
        (["0.1234567890123456789012", "2"], None),
        (["1e999", "1e-999"], None),
        (["[1.10, 0.1234567890123456789012]", '{"a": 1E2}'], None),
    ],
)
def test_json_numbers_keep_their_digits(run, numbers, in_parquet):
    rows = zip(TEXTS[1:], numbers, strict=True)
    Path("in.jsonl").write_text("".join(f'{{"text": "{x}", "n": {n}}}\n' for x, n in rows))
    for output in ("out.csv", "out.jsonl", "out.parquet"):
        assert run("match", "in.jsonl", "in.jsonl", "-o", output).code == 0
    for column in ("n", "match_n"):
        assert cells("out.csv", column) == numbers
        assert all(f'"{column}": {n},' in Path("out.jsonl").read_text() for n in numbers)
        assert pq.read_table("out.parquet")[column].to_pylist() == (in_parquet or numbers)


def test_a_key_that_is_not_unicode_is_named(run):
    Path("in.jsonl").write_text('{"a": "x", "b": "y"}\n{"a": "x", "b": "y", "\\ud800": 1}')
    assert "line 2: the key '\\ud800' holds a lone surrogate" in run("score", "in.jsonl").err


def test_typed_cells_keep_their_values(run):
    day, views = datetime.datetime(2024, 2, 1), pa.list_(pa.string_view())
    nan, far = float("nan"), 3_000_000
    # Each column, and its two cells in a CSV.
    columns = {
        "price": (pa.array([19.99, None], pa.float32()), ["19.99", ""]),
        "sum": (pa.array([0.1 + 0.2, 1.5]), ["0.30000000000000004", "1.5"]),
        "rate": (pa.array([Decimal("1E-8"), Decimal(0)]), ["0.00000001", "0.00000000"]),
        "vector": (pa.array([[0.1, nan], []], pa.list_(pa.float32())), ["[0.1, null]", "[]"]),
        "pair": (pa.array([[0.1], [2]], pa.list_(pa.float32(), 1)), ["[0.1]", "[2.0]"]),
        "map": (pa.array([{"a": 0.1}, {}], pa.map_("str", "f4")), ['[["a", 0.1]]', "[]"]),
        "tags": (pa.array([["a"], None], views), ['["a"]', ""]),
        "far": (pa.array([far, 19754], pa.date32()), ["10183-09-21", "2024-02-01"]),
        "inner": (
            pa.array([{"a": far}, None], pa.struct({"a": pa.date32()})),
            ['{"a": "10183-09-21"}', ""],
        ),
        "old": (pa.array([day.replace(year=1850), day]), ["1850-02-01 00:00:00", str(day)]),
        "fine": (pa.array([day.replace(microsecond=1), day]), [f"{day}.000001", str(day)]),
    }
    if int(pa.__version__.split(".")[0]) < 21:  # which cannot write views
        del columns["tags"]
    table = pa.table({"text": TEXTS[1:], **{name: both[0] for name, both in columns.items()}})
    pq.write_table(table, "in.parquet")
    for output in ("out.csv", "out.jsonl", "out.xlsx", "out.parquet"):
        assert run("match", "in.parquet", "in.parquet", "-o", output).code == 0
    for name, (_, shown) in columns.items():
        assert cells("out.csv", name) == cells("out.csv", f"match_{name}") == shown
    assert strict_json("out.jsonl", "vector") == [[Decimal("0.1"), None], []]
    assert strict_json("out.jsonl", "match_price") == [Decimal("19.99"), None]
    assert sheet_cells("out.xlsx", "price") == [19.99, None]
    assert sheet_cells("out.xlsx", "sum") == [0.1 + 0.2, 1.5]
    for name in ("far", "old", "fine"):
        assert sheet_cells("out.xlsx", name) == [columns[name][1][0], day]
    assert pq.read_table("out.parquet")["far"] == table["far"]


@pytest.mark.parametrize(
    "text", ["a\tb", '"Go away."', '"Wait', "two\nlines", "a\rb", "\n", " ", ""]
)
def test_a_tsv_of_one_column_is_read_back(run, text):
    texts = ["Stocks fell.", text, "It rains, so we stay in."]
    pq.write_table(pa.table({"text": texts}), "in.parquet")
    assert run("dedupe", "in.parquet", "-o", "out.tsv").code == 0
    with open_source(Path("out.tsv"), ReadOptions(texts_in_a_row=1)) as source:
        assert all_rows(source).columns[0].to_pylist() == texts


def test_quotes_that_were_text_in_one_column_are_read_back(run):
    lines = '"Wait for me\nStocks fell."\n'
    Path("in.tsv").write_text(f"text\n{lines}")
    run("dedupe", "in.tsv", "--quoting", "none", "-o", "out.tsv")
    assert run("dedupe", "out.tsv").out == lines


def test_one_column_that_we_would_not_have_quoted_so_is_not_joined(run):
    Path("in.tsv").write_text('text\n"Go away."\n"Wait for me\nStocks fell."\n')
    assert "--quoting" in run("dedupe", "in.tsv").err


def test_lines_are_quoted_in_a_tsv_and_not_in_a_text_file(run):
    lines = '"Go away."\nStocks\tfell today.\nIt rains all day.\n'
    Path("in.txt").write_text(lines)
    for output in ("out.txt", "out.tsv"):
        run("dedupe", "in.txt", "-o", output)
    assert Path("out.txt").read_text() == lines
    assert run("dedupe", "out.tsv", "--no-header").out == lines


@pytest.mark.parametrize(
    ("cell", "is_formula"),
    [
        *((cell, True) for cell in ["=1+1", "@SUM(A1)", "+A1", "-2+3", "- a point", "\t=A1"]),
        *((cell, False) for cell in ["-5", "+1.5e-3", "-1,000", "-5%", "-", "a = b"]),
    ],
)
def test_a_formula_in_a_text_output_is_noted_once(run, cell, is_formula):
    pd.DataFrame({"text": TEXTS, "note": cell}).to_csv("in.csv", index=False)
    assert "formula" not in run("dedupe", "in.csv", "-o", "out.xlsx", "--removed", "gone.jsonl").err
    err = run("dedupe", "in.csv", "-o", "out.csv", "--removed", "gone.tsv").err
    assert err.count("formula") == err.count("write .xlsx") == is_formula
    assert all(line.startswith("stsnn: ") for line in err.splitlines() if "formula" in line)
    assert cells("out.csv", "note") == [cell] * 2

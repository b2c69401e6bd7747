import datetime
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stsnn.files.writing import _FORMULA_NOTE

ASKED = ["When does the store open?", "", "Please, reset my password", "Bananas are yellow."]
FAQ = ["How do I reset my password?", "When does the shop open?"]
LEFT = pd.DataFrame({"id": ["007", "008", "009", "010"], "text": ASKED})
RIGHT = pd.DataFrame({"question": FAQ, "answer": ['=1+1, or "ask"', "At 9.\nNot on Sundays."]})
WRITE = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
READ = {
    "csv": lambda path: pd.read_csv(path, dtype=str),
    "tsv": lambda path: pd.read_csv(path, dtype=str, sep="\t"),
    "jsonl": lambda path: pd.read_json(path, lines=True, dtype=False),
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, dtype=str, engine="openpyxl"),
}
FORMATS = list(WRITE)


@pytest.fixture(autouse=True)
def files(run):
    WRITE["csv"](LEFT, "left.csv")
    WRITE["csv"](RIGHT, "right.csv")


def printed(result):
    assert result.code == 0, result.err
    return READ["tsv"](io.StringIO(result.out)).fillna("")


@pytest.mark.parametrize("out", range(5))
@pytest.mark.parametrize("right", range(5))
def test_any_mix_of_formats(run, default, monkeypatch, right, out):
    monkeypatch.setattr("stsnn.files.source.BLOCK_ROWS", 1 + out % 3)
    left, right, out = (FORMATS[at % 5] for at in (right + out, right, out))
    WRITE[left](LEFT, f"a.{left}")
    # pandas would write a formula
    faq = RIGHT.replace("^=", "", regex=True) if right == "xlsx" else RIGHT
    WRITE[right](faq, f"b.{right}")
    more = ["--one-to-one"] * (left > out)
    result = run("match", f"a.{left}", f"b.{right}", "-o", f"c.{out}", "--min-score", 2.5, *more)
    note = f"stsnn: {_FORMULA_NOTE}\n" * (out in ("csv", "tsv") and right != "xlsx")
    assert result == (0, "", f"{note}stsnn: matched 2 of 4 rows\n")
    found = READ[out](f"c.{out}")
    scores = found.pop("similarity").astype(float).fillna(-1).tolist()
    assert found.fillna("").to_dict("list") == {
        **LEFT.to_dict("list"),
        **{f"match_{name}": [faq[name][1], "", faq[name][0], ""] for name in faq},
    }
    first, third = default.predict([(ASKED[0], FAQ[1]), (ASKED[2], FAQ[0])])
    assert scores == pytest.approx([first, -1, third, -1], abs=1e-4)


def test_top_k_gives_a_row_for_each_hit(run):
    found = printed(run("match", "left.csv", "right.csv", "--top-k", 9))
    assert found["id"].tolist() == ["007", "007", "008", "009", "009", "010", "010"]
    assert found["match_question"].tolist()[:5] == [FAQ[1], FAQ[0], "", *FAQ]


def test_a_guessed_text_column_is_reported(run):
    LEFT.rename(columns={"text": "title"}).to_csv("a.csv", index=False)
    assert "a.csv: took 'title' as the text" in run("match", "a.csv", "right.csv").err
    assert "took" not in run("match", "a.csv", "right.csv", "--columns", "title", "question").err


def test_a_percentage_is_not_taken_for_a_score(run):
    code, out, err = run("match", "left.csv", "right.csv", "--min-score", 80)
    assert (code, out) == (2, "")
    assert "--min-score" in err


@pytest.mark.parametrize("out", ["csv", "xlsx"])
def test_text_like_a_formula_stays_text(run, out):
    cells = ["=SUM(A1:A2)", "#N/A"]
    Path("a.csv").write_text("text,=note\n" + ",".join(cells))
    assert run("match", "a.csv", "a.csv", "-o", f"c.{out}").code == 0
    if out == "csv":
        assert Path("c.csv").read_text().splitlines()[1].split(",")[:4] == cells * 2
    else:
        header, row = openpyxl.load_workbook("c.xlsx").active
        assert [cell.value for cell in row[:4]] == cells * 2
        assert {cell.data_type for cell in (*header, *row[:4])} == {"s"}


def test_typed_cells_keep_their_types(run):
    day = datetime.datetime(2024, 2, 29)
    writes_views = pa.cpp_version_info.major >= 21
    columns = {
        "text": pa.array(FAQ, pa.string_view() if writes_views else pa.large_string()),
        "price": pa.array([19.5, 0.25], pa.float32()),
        "day": [day, day],
        "tags": [["a"], []],
        "kind": pa.array(["x", "y"]).dictionary_encode(),
    }
    table = pa.table(columns)
    table = table.append_column(
        pa.field("n", pa.int8(), nullable=False), pa.array([1, 2], pa.int8())
    )
    pq.write_table(table, "b.parquet")
    for name in ("c.parquet", "c.xlsx"):
        assert run("match", "left.csv", "b.parquet", "-o", name).code == 0
    found = pq.read_table("c.parquet")
    assert found.schema.types[2:-1] == pq.read_schema("b.parquet").types
    assert found["match_n"].to_pylist()[:3] == [2, None, 1]
    assert [*openpyxl.load_workbook("c.xlsx").active.values][1][3:8] == (0.25, day, "[]", "y", 2)

    book = openpyxl.Workbook()
    book.active.append(["text", "share", "day"])
    book.active.append([FAQ[1], 0.5, day])
    book.active["B2"].number_format = "0%"
    book.save("b.xlsx")
    assert run("match", "left.csv", "b.xlsx", "-o", "c.xlsx").code == 0
    _, _, _, share, date, _ = openpyxl.load_workbook("c.xlsx").active[2]
    assert (share.value, share.number_format, date.value) == (0.5, "0%", day)


def test_json_values_stay_what_they_were(run):
    rows = [{"text": FAQ[0], 'a "b"': {"c": [1]}, "n": 2**60}, {"text": FAQ[1], "n": "7"}]
    Path("b.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("match", "left.csv", "b.jsonl", "-o", "c.jsonl").code == 0
    found = [json.loads(line) for line in Path("c.jsonl").read_text().splitlines()]
    values = [(row['match_a "b"'], row["match_n"]) for row in found[:3]]
    assert values == [(None, "7"), (None, None), ({"c": [1]}, 2**60)]


def test_a_name_clash_loses_nothing(run):
    RIGHT.assign(answer_2="more").to_csv("more.csv", index=False)
    run("match", "left.csv", "right.csv", "-o", "once.csv")
    result = run("match", "once.csv", "more.csv")
    found = printed(result)
    assert found.iloc[:, :5].equals(READ["csv"]("once.csv").fillna(""))
    added = ["match_question_2", "match_answer_3", "match_answer_2", "similarity_2"]
    assert found.columns[5:].tolist() == added
    assert "'match_answer' is taken, so the new one is 'match_answer_3'" in result.err


@pytest.mark.parametrize("columns", [[], ["--columns", "1", "question"]])
@pytest.mark.parametrize("name", ["-", "a.txt"])
def test_lines_are_texts(run, name, columns):
    lines = ["Shop hours", '"Reset", my password', "One, question", "a\tb"]
    Path("a.txt").write_text("\n".join(lines))
    result = run("match", name, "right.csv", *columns, stdin=Path("a.txt").read_bytes())
    assert printed(result)["column1"].tolist() == lines


@pytest.mark.parametrize("form", ["csv", "tsv", "jsonl", "parquet"])
def test_a_table_on_standard_input(run, form):
    WRITE[form](LEFT, "piped")
    result = run("match", "-", "right.csv", "--one-to-one", stdin=Path("piped").read_bytes())
    assert printed(result)["match_question"].tolist() == [FAQ[1], "", FAQ[0], ""]


@pytest.mark.parametrize("header", ["Report\nid,text", "id, text", "id,title"])
def test_a_piped_table_is_not_taken_for_lines(run, header):
    result = run("match", "-", "right.csv", stdin=f"{header}\n1,{FAQ[1]}\n2,{FAQ[0]}\n".encode())
    assert printed(result)["id"].tolist() == ["1", "2"]


def test_ragged_files_without_headers(run):
    Path("a.tsv").write_text(f"1\t{FAQ[0]}\n2\t{FAQ[1]}\tnote\n3\t{FAQ[1]}\n")
    Path("b.tsv").write_text(f'{FAQ[1]}\t5\n{FAQ[0]}\t6\t"so\n{FAQ[1]}\t7\n')
    assert run("match", "a.tsv", "b.tsv", "--one-to-one").out.splitlines() == [
        f'1\t{FAQ[0]}\t\t{FAQ[0]}\t6\t"so\t5.000000',
        f"2\t{FAQ[1]}\tnote\t{FAQ[1]}\t5\t\t5.000000",
        f"3\t{FAQ[1]}\t\t{FAQ[1]}\t7\t\t5.000000",
    ]


def test_each_file_may_have_its_own_reading_options(run):
    expected = printed(run("match", "left.csv", "right.csv"))
    LEFT.to_csv("a.csv", index=False, sep="~", encoding="utf-16")
    each = "--encoding utf-16 --encoding utf-8 --delimiter ~ --delimiter auto"
    assert printed(run("match", "a.csv", "right.csv", *each.split())).equals(expected)
    with pd.ExcelWriter("book.xlsx") as book:
        LEFT.to_excel(book, sheet_name="Asked", index=False)
        RIGHT[["question"]].to_excel(book, sheet_name="FAQ", index=False, header=False)
    assert printed(run("match", "book.xlsx", "right.csv", "--sheet", "Asked")).equals(expected)
    each = "--sheet Asked --sheet FAQ --header --no-header"
    found = printed(run("match", "book.xlsx", "book.xlsx", *each.split()))
    assert found["match_column1"].tolist() == expected["match_question"].tolist()


@pytest.mark.parametrize("more", [[], ["--one-to-one"]])
def test_missing_texts_are_named_or_skipped(run, more):
    Path("b.jsonl").write_text(
        f'{{"text": null}}\n{{"text": "{FAQ[0]}"}}\n{{"text": "{"a" * 9000}"}}'
    )
    for pair in (["b.jsonl", "right.csv"], ["right.csv", "b.jsonl"]):
        expected = (1, "", "stsnn: error: b.jsonl, line 1: the text is missing\n")
        assert run("match", *pair, *more) == expected
    result = run("match", "b.jsonl", "b.jsonl", "--skip-errors", *more)
    assert printed(result)["match_text"].tolist() == ["", FAQ[0], ""]
    assert "not compared: 4" in result.err


@pytest.mark.parametrize("out", FORMATS)
def test_empty_files(run, out):
    Path("header.csv").write_text("text,n\n")
    Path("nothing.txt").touch()
    for name, added in [("header.csv", ["match_text", "match_n"]), ("nothing.txt", [])]:
        result = run("match", "left.csv", name, "-o", f"c.{out}")
        assert result.err == "stsnn: matched 0 of 4 rows\n"
        found = READ[out](f"c.{out}")
        assert (len(found), found.columns.tolist()) == (4, ["id", "text", *added, "similarity"])
        assert run("match", name, "right.csv", "-o", f"c.{out}").err.endswith("0 of 0 rows\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("left.csv right.csv -o right.csv", "right.csv is the input"),
        ("left.csv right.csv -o left.csv", "left.csv is the input"),
        ("left.csv right.csv --columns text title", "right.csv: no column 'title'; the columns"),
        ("left.csv two.csv", "two.csv: choose each file's text column with --columns A B"),
        ("left.csv absent.csv", "cannot read absent.csv"),
        ("left.csv right.csv --one-to-one --top-k 2", "top_k must be 1"),
        ("left.csv right.csv --sheet A", "--sheet is for xlsx files"),
        ("left.csv right.csv --header --header --header", "give --header once for both"),
        ("- -", "only one of the two files can be standard input"),
    ],
)
def test_what_cannot_be_done_is_named(run, arguments, cause):
    RIGHT.assign(text="x").to_csv("two.csv", index=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, out, err = run("match", *arguments.split())
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before

import csv
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

TEXTS = [
    "A man is playing a guitar.",
    "It costs 5 euros, he said",
    "A man is playing a giutar.",  # a respelling, which no retraining can part
    "It costs 6 euros, he said",
]
KEPT = [TEXTS[0], TEXTS[1], TEXTS[3]]
FRAME = pd.DataFrame({"id": ["007", "008", "009", "010"], "Text": TEXTS})
FORMS = {
    "lines.txt": lambda path: path.write_text("\ufeff" + "\r\n\r\n".join(TEXTS), encoding="utf-8"),
    "table.csv": lambda path: FRAME.to_csv(path, index=False),
    "one-column.csv": lambda path: FRAME[["Text"]].to_csv(path, index=False),
    "bare.csv": lambda path: FRAME.to_csv(path, index=False, header=False, sep=";"),
    "own-name.tsv.gz": lambda path: FRAME.set_axis(["n", "body"], axis=1).to_csv(
        path, index=False, sep="\t"
    ),
    "rows.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "table.parquet": FRAME.to_parquet,
    "table.xlsx": lambda path: FRAME.to_excel(path, index=False),
}


@pytest.mark.parametrize("name", FORMS)
def test_any_format_gives_the_kept_texts(run, name):
    FORMS[name](Path(name))
    result = run("dedupe", name)
    assert (result.out.splitlines(), result.err) == (KEPT, "stsnn: removed 1 of 4 rows\n")


def test_kept_and_removed_rows_come_back_whole(run, default):
    FRAME.to_csv("in.csv", index=False)
    assert run("dedupe", "in.csv", "-o", "kept.xlsx", "--removed", "gone.jsonl").out == ""
    rows = list(openpyxl.load_workbook("kept.xlsx").active.values)
    assert rows == [("id", "Text"), *zip(["007", "008", "010"], KEPT, strict=True)]
    assert json.loads(Path("gone.jsonl").read_text()) == {
        "id": "009",
        "Text": TEXTS[2],
        "duplicate_of_row": 2,
        "duplicate_of": TEXTS[0],
        "duplicate_score": pytest.approx(default.score(TEXTS[0], TEXTS[2]), abs=1e-4),
    }


def test_a_skipped_row_is_kept_and_the_others_stay_lined_up(run):
    lines = "\n".join(["word " * 2000, *TEXTS]).encode()
    assert "line 1: the text has 10,000 bytes" in run("dedupe", "-", stdin=lines).err
    result = run("dedupe", "-", "--skip-errors", "--removed", "gone.csv", stdin=lines)
    assert result.out.splitlines()[1:] == KEPT
    assert "without being compared: 1" in result.err
    assert next(csv.reader(Path("gone.csv").read_text().splitlines()))[:3] == [
        TEXTS[2],
        "2",
        TEXTS[0],
    ]


def test_an_exact_copy_of_an_over_long_text_is_removed(run):
    long = "word " * 2000
    texts = [long, None, TEXTS[0], long + "more", long, None, TEXTS[2]]
    Path("in.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    result = run("dedupe", "in.jsonl", "--skip-errors", "--removed", "gone.csv")
    assert result.out.splitlines() == [long, "", TEXTS[0], long + "more", ""]
    assert "removed 2 of 7 rows\nstsnn: rows kept without being compared: 4" in result.err
    gone = pd.read_csv("gone.csv")
    assert (gone["duplicate_of_row"].tolist(), gone["duplicate_score"][0]) == ([1, 3], 5)
    result = run("dedupe", "in.jsonl", "--skip-errors", "--against", "-", stdin=long.encode())
    assert result.out.splitlines() == ["", TEXTS[0], long + "more", "", TEXTS[2]]


def test_what_is_unclear_or_would_lose_rows_is_refused(run):
    FRAME.assign(sentence=TEXTS).to_csv("in.csv", index=False)
    assert "--column; the columns are 'id', 'Text', 'sentence'" in run("dedupe", "in.csv").err
    assert run("dedupe", "in.csv", "--column", "3").out.splitlines() == KEPT
    assert "is the input" in run("dedupe", "in.csv", "--removed", "in.csv").err
    assert (
        "two different files" in run("dedupe", "in.csv", "-o", "a.csv", "--removed", "./a.csv").err
    )


def test_a_delimiter_makes_a_table_of_a_text_file(run):
    FRAME.to_csv("in.txt", index=False, sep="|")
    assert run("dedupe", "in.txt", "--delimiter", "|").out.splitlines() == KEPT


def test_a_line_break_cannot_be_written_to_a_file_of_lines(run):
    Path("in.csv").write_text('text\n"It\nrains."\n')
    assert "line 2: a cell holds a tab or a line" in run("dedupe", "in.csv", "-o", "out.txt").err


def test_an_empty_file(run):
    assert run("dedupe", "-") == (0, "", "stsnn: removed 0 of 0 rows\n")


@pytest.mark.parametrize("name", FORMS)
def test_against_a_file_in_any_format(run, name):
    FORMS[name](Path(name))
    Path("train.csv").write_text(f"body,n\nIt rains.,1\n{TEXTS[0]},2\nIt rains.,3\n")
    result = run("dedupe", "train.csv", "--column", "body", "--against", name)
    assert (result.out, result.err) == ("It rains.\nIt rains.\n", "stsnn: removed 1 of 3 rows\n")


def test_causes_name_rows_of_the_other_file_and_its_column_of_the_same_name(run):
    FRAME.rename(columns={"Text": "body"}).to_csv("in.csv", index=False)
    rows = [{"text": TEXTS[1], "Body": body} for body in (None, "It rains.", TEXTS[3])]
    Path("test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = ["dedupe", "in.csv", "--against", "test.jsonl", "--removed", "gone.csv"]
    assert "test.jsonl, line 1: the text is missing" in run(*command).err
    result = run(*command, "--skip-errors")
    assert result.out.splitlines() == TEXTS[:3]
    assert "rows of test.jsonl not compared: 1" in result.err
    (_, gone) = csv.reader(Path("gone.csv").read_text().splitlines())
    assert gone == ["010", TEXTS[3], "3", TEXTS[3], "5.000000"]


def test_an_empty_file_on_either_side_removes_nothing(run):
    FRAME.to_csv("in.csv", index=False)
    result = run("dedupe", "in.csv", "--against", "-", "--removed", "gone.csv")
    assert result.out.splitlines() == TEXTS
    assert run("dedupe", "-", "--against", "in.csv") == (0, "", "stsnn: removed 0 of 0 rows\n")


def test_groups_keep_every_row(run, monkeypatch):
    monkeypatch.setattr("stsnn.files.source.BLOCK_ROWS", 2)
    FRAME.assign(group="ours").to_csv("in.csv", index=False)
    result = run("dedupe", "in.csv", "--groups", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet").equals(FRAME.assign(group="ours", group_2=[1, 2, 1, 3]))
    assert "the new one is 'group_2'\nstsnn: groups in 4 rows: 3" in result.err
    lines = run("dedupe", "-", "--groups", stdin="\n".join(TEXTS).encode()).out.splitlines()
    assert lines == [f"{text}\t{group}" for text, group in zip(TEXTS, "1213", strict=True)]


def test_each_named_column_must_agree(run):
    rows = [("Paris", TEXTS[0]), ("Oslo", TEXTS[0]), ("Paris", TEXTS[2]), ("Paris", TEXTS[1])]
    frame = pd.DataFrame(rows, columns=["city", "body"])
    frame.to_csv("in.csv", index=False)
    command = ["dedupe", "in.csv", "--column", "city", "--column", "body"]
    result = run(*command, "--removed", "gone.csv")
    assert result.out.splitlines() == ["\t".join(rows[at]) for at in (0, 1, 3)]
    assert pd.read_csv("gone.csv")["duplicate_of"].tolist() == [f"Paris | {TEXTS[0]}"]
    frame.iloc[1:2, ::-1].to_excel("test.xlsx", index=False)
    result = run(*command, "--against", "test.xlsx")
    assert result.out.splitlines() == ["\t".join(rows[at]) for at in (0, 2, 3)]


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl", "in.parquet"])
def test_a_column_of_numbers_counts_in_any_format(run, name):
    frame = pd.DataFrame({"name": "Joe's Pizza", "zip": [10014, 10041, 10014]})
    frame.to_csv("in.csv", index=False)
    frame.to_json("in.jsonl", orient="records", lines=True)
    frame.to_parquet("in.parquet")
    result = run("dedupe", name, "--column", "name", "--column", "zip")
    assert result.out == "Joe's Pizza\t10014\nJoe's Pizza\t10041\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--groups --removed gone.csv", "--groups keeps every row"),
        ("--groups --against test.txt", "takes no --against"),
        ("--against test.txt -o test.txt", "test.txt is the input"),
        ("--column text --column 2", "--column names the same column twice"),
        (
            "--column id --column text --against test.txt",
            "test.txt: name the text columns 'id' and",
        ),
    ],
)
def test_options_that_do_not_go_together(run, arguments, cause):
    FRAME.to_csv("in.csv", index=False)
    Path("test.txt").write_text(TEXTS[0])
    result = run("dedupe", "in.csv", *arguments.split())
    assert result.code == 1
    assert cause in result.err

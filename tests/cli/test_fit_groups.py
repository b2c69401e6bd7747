from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import stsnn
from stsnn.files.source import ReadOptions
from stsnn.jobs.read_groups import read_grouped
from tests.grouped import GROUPS, JARGON, TEXTS

TABLE = pd.DataFrame({"intent": GROUPS, "body": TEXTS})
BY_INTENT = ReadOptions(label="intent", texts_in_a_row=1)


def test_saves_what_the_library_fits_on_all_files(run, default):
    TABLE[:40].to_csv("a.csv", index=False)
    TABLE[40:].to_parquet("b.parquet", index=False)
    result = run("fit", "a.csv", "b.parquet", "--group", "intent", "-o", "tuned", "--seed", 3)
    assert result.code == 0
    assert result.out.startswith("top-1 of 15 held-out texts: ")
    assert "a.csv: texts from column 'body', groups from 'intent'" in result.err
    assert "75 texts in 5 groups" in result.err
    expected = default.fit_groups(TEXTS, GROUPS, seed=3).predict(JARGON)
    assert_array_equal(stsnn.load("tuned").predict(JARGON), expected)


def test_every_format_names_the_same_groups(tmp_path):
    table = pd.DataFrame({"intent": [7, 8], "body": ["a late card", "a lost card"]})
    table.to_csv(tmp_path / "a.txt", sep="\t", index=False)
    table.to_excel(tmp_path / "a.xlsx", index=False)
    table.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    table.astype({"intent": float}).to_parquet(tmp_path / "a.parquet", index=False)
    grouped = read_grouped(sorted(tmp_path.iterdir()), BY_INTENT, False).grouped
    assert grouped.groups.tolist() == [0, 1] * 4
    assert grouped.texts.to_pylist() == table.body.tolist() * 4


def test_the_group_column_is_never_taken_for_the_texts(tmp_path):
    (path := tmp_path / "faq.csv").write_text("question,wording\nfees,what does it cost\n")
    read = read_grouped([path], ReadOptions(label="question", texts_in_a_row=1), False)
    assert read.columns == [("wording", "question")]


def test_a_missing_group_names_its_line_unless_skipped(run):
    Path("a.csv").write_text("body,intent\nlate card,x\n,\nlost card,\nnew card, x \n")
    result = run("fit", "a.csv", "--group", "intent", "-o", "tuned")
    assert result.code == 1
    assert "a.csv, line 4: the group is missing" in result.err
    read = read_grouped([Path("a.csv")], BY_INTENT, True)
    assert (read.skipped, read.grouped.groups.tolist()) == (1, [0, 0])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--group intent --method ridge", "--method is for pairs"),
        ("--group intent --label-range 0 1", "--label-range is for pairs"),
        ("--group intent --columns 1 2", "name the text column with --column"),
        ("--group intent --column intent", "--column and --group name the same column"),
        ("--group topic --header", "no column 'topic'"),
        ("--column body", "--column is for --group"),
    ],
)
def test_refuses_options_that_do_not_fit(run, flags, cause):
    TABLE.to_csv("a.csv", index=False)
    result = run("fit", "a.csv", "-o", "tuned", *flags.split())
    assert result.code == 1
    assert cause in result.err
    assert not Path("tuned").exists()

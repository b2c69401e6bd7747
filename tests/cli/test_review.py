"""The review file, as people edit it and save it again."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from stsnn.jobs import join
from tests.cli.joins import COLUMNS, LEFT, RIGHT, printed
from tests.cli.test_match_files import FORMATS, READ, WRITE

MATCH = "match", "left.csv", "right.csv", *COLUMNS
BOTH = "--review", "r.csv", "--reviewed", "r.csv"


@pytest.fixture(autouse=True)
def files(run, monkeypatch):
    """Every row without a yes is doubtful, so that these tests do not follow the rule's weights."""
    monkeypatch.setattr(join, "_DOUBTFUL", (0, 0.9999999))
    WRITE["csv"](LEFT, "left.csv")
    WRITE["csv"](RIGHT, "right.csv")


def read(name="r.csv"):
    return READ[name.partition(".")[2]](name).fillna("")


@pytest.fixture
def marked(run):
    """With no to the true match of 001, and yes to a wrong one of 002."""
    assert run(*MATCH, "--review", "r.csv").code == 0
    lines = read()
    pairs = lines["id"] + lines["match_code"]
    lines.loc[pairs == "001a", "correct"], lines.loc[pairs == "002a", "correct"] = "no", "yes"
    WRITE["csv"](lines, "r.csv")
    return lines


def assert_answers_hold(result):
    found = printed(result).set_index("id")
    assert found.loc["001", "match_code"] != "a"
    assert found.loc["002", ["match_code", "probability"]].tolist() == ["a", "1.000000"]
    assert ": 2\n" in result.err
    assert "not used" not in result.err


@pytest.mark.parametrize("form", FORMATS)
def test_doubtful_rows_come_with_three_candidates_and_are_read_back(run, form):
    name = f"r.{form}"
    result = run(*MATCH, "--review", name, "--min-probability", 0.5)
    assert printed(result)["id"].tolist() == LEFT["id"].tolist()
    assert "0 matched, 4 doubtful and 1 with no match" in result.err
    lines = read(name)
    assert " ".join(lines) == (
        "left_row correct probability name match_title city match_town "
        "id country match_code match_land right_row pair_id"
    )
    assert lines["id"].tolist() == [x for x in ("001", "002", "003", "005") for _ in range(3)]
    assert set(lines["correct"]) == {""}
    assert [str(lines[x][3]) for x in ("left_row", "match_code", "right_row")] == ["3", "b", "3"]
    lines.loc[[0, 4], "correct"] = "no", "yes"
    WRITE[form](lines, name)
    assert_answers_hold(run(*MATCH, "--reviewed", name))


@pytest.mark.parametrize(
    ("words", "name", "saving"),
    [
        (("Yes ", "NO"), "r.csv", {"sep": ";", "encoding": "cp1252"}),
        (("x", "n"), "r.txt", {"sep": "\t", "encoding": "utf-16"}),
        (("TRUE", "FALSE"), "r.csv", {"encoding": "utf-8-sig", "quoting": 1}),
        ((1.0, 0.0), "r.csv", {"encoding": "mac-roman", "lineterminator": "\r"}),
        ((True, False), "r.xlsx", {}),
        ((1, 0), "r.xlsx", {"startrow": 2}),
    ],
)
def test_it_may_be_sorted_cut_and_saved_in_another_form(run, marked, words, name, saving):
    marked["correct"] = [{"yes": words[0], "no": words[1]}.get(x) for x in marked["correct"]]
    lines = marked.iloc[-2::-1, ::-1].drop(columns=["city", "left_row"]).assign(id=7)
    (lines.to_excel if name == "r.xlsx" else lines.to_csv)(name, index=False, **saving)
    assert_answers_hold(run(*MATCH, "--reviewed", name))


def test_answers_follow_their_rows_when_the_inputs_change(run, marked):
    left = pd.concat([LEFT[::-1], LEFT[:1].assign(id="000", name="New")]).assign(seen="today")
    WRITE["csv"](left, "left.csv")
    WRITE["xlsx"](RIGHT.iloc[::-1, ::-1], "right.xlsx")
    more = "--columns", "country", "land"
    assert_answers_hold(run(*MATCH, "--reviewed", "r.csv"))
    WRITE["csv"](LEFT[::-1], "left.csv")
    assert_answers_hold(run("match", "left.csv", "right.xlsx", *COLUMNS, *more, *BOTH))


def test_the_keys_of_a_saved_review_file_stay_valid(run):
    no = "l2-84db6b800fdef70753ae-r2-409efb34c951647b0950"
    yes = "l3-855e9af4c5d89206de00-r2-409efb34c951647b0950"
    Path("r.csv").write_text(f"correct,pair_id\nno,{no}\nyes,{yes}\n")
    assert_answers_hold(run(*MATCH, "--reviewed", "r.csv"))


def test_an_answer_to_a_changed_row_is_reported_and_kept_but_not_used(run, marked):
    WRITE["csv"](LEFT.replace("Tampa", "Reno"), "left.csv")
    result = run(*MATCH, *BOTH)
    assert "r.csv, line 6: answers not used, as one of their rows has changed" in result.err
    assert "1.000000" not in printed(result)["probability"].tolist()
    WRITE["csv"](LEFT, "left.csv")
    assert_answers_hold(run(*MATCH, *BOTH))


def test_an_answer_does_not_pass_to_a_twin_of_its_row(run):
    WRITE["csv"](pd.concat([RIGHT, RIGHT[:1].assign(code="twin")]), "right.csv")
    run(*MATCH, *BOTH)
    lines = read()
    lines.loc[lines["id"] + lines["match_code"] == "001twin", "correct"] = "yes"
    WRITE["csv"](lines, "r.csv")
    assert printed(run(*MATCH, *BOTH))["match_code"][0] == "twin"
    WRITE["csv"](RIGHT, "right.csv")
    assert "answers not used" in run(*MATCH, *BOTH).err


def test_one_file_serves_every_round_and_keeps_answers_and_notes(run, marked):
    marked["=note"] = ["", "ask Zoë", "", "", "rang them", *[""] * 7]
    marked.loc[12] = [""] * 3 + ["checked in May"] + [""] * 10
    marked.to_csv("r.csv", index=False, sep=";", encoding="cp1252")
    assert_answers_hold(run(*MATCH, *BOTH))
    once = Path("r.csv").read_bytes()
    assert_answers_hold(run(*MATCH, *BOTH))
    assert Path("r.csv").read_bytes() == once
    lines = pd.read_csv("r.csv", sep=";", dtype=str).fillna("")
    assert lines["correct"].tolist() == [""] * 9 + ["no", "yes", ""]
    assert lines["'=note"][lines["'=note"] != ""].tolist() == ["ask Zoë", "rang them"]
    assert lines["name"].tolist()[-1] == "checked in May"
    assert lines["id"].tolist().count("002") == 1


def test_answers_are_never_written_over(run, marked, monkeypatch):
    before = Path("r.csv").read_bytes()
    assert "r.csv holds answers that --review would" in run(*MATCH, "--review", "r.csv").err
    for _ in range(2):
        assert_answers_hold(run(*MATCH, "--reviewed", "r.csv", "--review", "next.xlsx"))
    assert_answers_hold(run(*MATCH, "--reviewed", "next.xlsx"))
    LEFT.assign(more="x" * 9).rename(columns={"more": "id"}).to_csv("a.csv", index=False)
    failed = run("match", "a.csv", *MATCH[2:], *BOTH, "-o", "out.parquet")
    assert "two columns are named" in failed.err
    assert Path("r.csv").read_bytes() == before

    def save_meanwhile(*arguments, count=join._count):
        Path("r.csv").write_bytes(before + b"\n")
        return count(*arguments)

    monkeypatch.setattr(join, "_count", save_meanwhile)
    assert "r.csv was saved during the run" in run(*MATCH, *BOTH).err
    assert Path("r.csv").read_bytes() == before + b"\n"


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx"])
def test_users_text_stays_text_and_their_columns_keep_their_cells(run, name):
    left = LEFT[:1].assign(name="=1+1", city=" @SUM(A1)", correct="maybe", pair_id="-5")
    WRITE["csv"](left, "left.csv")
    for _ in range(2):
        assert run(*MATCH, "--review", name, "--reviewed", name).code == 0
    mark = "'" * (name == "r.csv")
    cells = read(name).loc[0, ["name", "city", "correct", "correct_2", "pair_id_2"]].tolist()
    assert cells == [f"{mark}=1+1", f"{mark} @SUM(A1)", "", "maybe", "-5"]
    if name == "r.xlsx":
        assert openpyxl.load_workbook(name).active["D2"].data_type == "s"


@pytest.mark.parametrize(
    ("line", "changes", "cause"),
    [
        (1, {"correct": "maybe"}, "r.csv, line 3: column 'correct' has 'maybe'"),
        (0, {"pair_id": "l2"}, "r.csv, line 2: column 'pair_id' was changed"),
        (0, {"pair_id": ""}, "r.csv, line 2: column 'pair_id' is empty"),
        (4, {"right_row": "5"}, "r.csv, line 6: column 'right_row' has 5, but"),
        (12, {"correct": "yes"}, "r.csv, lines 2 and 14: one pair has both yes and no"),
        (3, {"correct": "yes"}, "r.csv, lines 5 and 6: two lines say yes to one row"),
    ],
)
def test_an_answer_that_cannot_be_used_is_named(run, marked, line, changes, cause):
    marked.loc[12] = marked.loc[0]
    marked.loc[line, list(changes)] = list(changes.values())
    WRITE["csv"](marked[: max(12, line + 1)], "r.csv")
    before = Path("r.csv").read_bytes()
    code, out, err = run(*MATCH, *BOTH, "--one-to-one")
    assert (code, out, Path("r.csv").read_bytes()) == (1, "", before)
    assert cause in err

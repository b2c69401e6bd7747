import datetime
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from tests.cli.joins import printed
from tests.cli.test_match_files import FORMATS, READ, WRITE

ROWS = pd.DataFrame(
    [
        ["01", "Brightwater Plumbing", "", "0113 496 0142"],
        ["02", "Orbit Paper", "Hull", "01632 960 777"],
        ["03", "Brightwater Plumbing Ltd", "Leeds", "0113 496 0142"],
        ["04", "", "", ""],
        ["05", "Brightwater Plumbing Ltd", "Leeds", "0113 496 0142"],
        ["06", "Juniper Glass", "Reno", "775 555 0131"],
    ],
    columns=["id", "name", "city", "phone"],
)


@pytest.mark.parametrize("turn", range(5))
def test_every_row_is_kept_with_its_group_and_the_groups_values(run, monkeypatch, turn):
    monkeypatch.setattr("stsnn.files.source.BLOCK_ROWS", 1 + turn)
    form, out = FORMATS[turn], FORMATS[(turn + 1) % 5]
    WRITE[form](ROWS.replace({"": None}), f"a.{form}")
    result = run("group", f"a.{form}", "-o", f"b.{out}")
    assert result.err.splitlines() == [
        "stsnn: compared 'name', 'city', 'phone'; --column C chooses",
        "stsnn: groups in 6 rows: 4",
    ]
    found = READ[out](f"b.{out}")
    assert found.pop("group").astype(int).tolist() == [1, 2, 1, 3, 1, 4]
    assert found.columns[4:].tolist() == ["group_name", "group_city", "group_phone"]
    assert found.iloc[:, :4].fillna("").values.tolist() == ROWS.values.tolist()
    assert (
        found.iloc[:, 4:].fillna("").values.tolist() == ROWS.values[[2, 1, 2, 3, 2, 5], 1:].tolist()
    )


@pytest.mark.parametrize("least", [0.001, 1])
def test_the_groups_are_those_of_the_python_call(run, default, least):
    WRITE["csv"](ROWS.assign(group="mine"), "a.csv")
    result = run("group", "a.csv", "--column", "Name", "--column", 3, "--min-probability", least)
    found, expected = printed(result), default.group(ROWS, ["name", "city"], least)
    assert found.columns[4:].tolist() == ["group", "group_name", "group_city", "group_2"]
    assert found["group_2"].tolist() == [str(number + 1) for number in expected.groups]
    assert "'group' is taken" in result.err


def test_a_header_of_usual_names_needs_no_option(run):
    WRITE["csv"](ROWS[["name", "city"]].rename(columns=str.title), "a.csv")
    assert printed(run("group", "a.csv"))["Name"].tolist() == ROWS["name"].tolist()


def test_lines_on_standard_input(run):
    result = run("group", "-", stdin=b"Acme, Inc.\nOrbit Paper\nACME, INC.\nAcme, Inc.\n")
    assert [line.split("\t")[1:] for line in result.out.splitlines()] == [
        ["Acme, Inc.", "1"],
        ["Orbit Paper", "2"],
        ["Acme, Inc.", "1"],
        ["Acme, Inc.", "1"],
    ]


def test_a_groups_values_keep_their_types(run):
    book, day = openpyxl.Workbook(), datetime.datetime(2024, 2, 29)
    for row in [["name", "share", "since"], ["Acme Tools", 0.5, None], ["Acme Tools", 0.5, day]]:
        book.active.append(row)
    book.active["B2"].number_format = book.active["B3"].number_format = "0%"
    book.save("a.xlsx")
    assert run("group", "a.xlsx", "-o", "b.xlsx").code == 0
    *_, share, since, _ = openpyxl.load_workbook("b.xlsx").active[2]
    assert (share.value, share.number_format, since.value) == (0.5, "0%", day)

    rows = [{"name": "Acme", "tags": [1]}, {"name": "Acme", "n": 7}, {"name": "Orbit", "n": "x"}]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("group", "a.jsonl", "-o", "b.jsonl").code == 0
    first = json.loads(Path("b.jsonl").read_text().splitlines()[0])
    assert first == rows[0] | {"group_name": "Acme", "group_n": 7, "group": 1}


@pytest.mark.parametrize("content", ["", "name,city\n"])
def test_a_file_without_rows(run, content):
    Path("a.csv").write_text(content)
    assert run("group", "a.csv", "--column", "name", "-o", "b.csv").err.endswith("0 rows: 0\n")
    assert Path("b.csv").read_text().strip() == "name,city,group_name,group" * bool(content)


def test_what_cannot_be_done_is_named(run):
    WRITE["csv"](ROWS.replace("Hull", "h" * 9000), "a.csv")
    assert "a.csv, line 3: column 'city' has 9,000 bytes" in run("group", "a.csv").err
    assert len(printed(run("group", "a.csv", "--skip-errors"))) == 6
    assert "a.csv: no column 'town'" in run("group", "a.csv", "--column", "town").err
    assert "a.csv is the input" in run("group", "a.csv", "-o", "a.csv").err
    assert run("group", "a.csv", "--min-probability", 2).code == 2

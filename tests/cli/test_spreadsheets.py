import datetime
import gzip
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

PAIRS = [("A man sings.", "A guy is singing."), ("=1+1", "007"), ("None", "NA")]


def save(name, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row):
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
            if cell.value == 7:
                cell.number_format = "000"
    workbook.save(name)
    return name


def printed(result):
    assert result.code == 0, result.err
    return [float(line) for line in result.out.split()]


def test_a_workbook_keeps_its_values_types_and_text(run, default):
    day = datetime.datetime(2024, 2, 1)
    rows = [[7, *pair, day, 1.5, True] for pair in PAIRS]
    header = ["id", "Question 1", "Question 2", "day", "price", "ok"]
    save("IN.XLSX", pairs=[["My pairs"], [], header, rows[0], [], *rows[1:], [None, None]])
    assert printed(run("score", "IN.XLSX")) == pytest.approx(default.predict(PAIRS), abs=1e-4)

    run("score", "IN.XLSX", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [list(row[:-1]) for row in sheet.values] == [header, *rows]
    assert (sheet["B3"].data_type, sheet["A2"].number_format) == ("s", "000")
    assert sheet["G2"].value == pytest.approx(default.score(*PAIRS[0]), abs=1e-4)
    run("score", "IN.XLSX", "-o", "out.csv")
    assert (
        Path("out.csv").read_text().splitlines()[2].startswith("007,=1+1,007,2024-02-01,1.5,TRUE,")
    )


def test_other_formats_become_a_workbook_without_loss(run):
    pd.DataFrame({"=a": ["=cmd", "#N/A"], "b": ["007", None], "n": [2**60, 3]}).to_parquet(
        "in.parquet"
    )
    run("score", "in.parquet", "-o", "out.xlsx", "--skip-errors")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [row[:3] for row in sheet.values][1:] == [("=cmd", "007", str(2**60)), ("#N/A", None, 3)]
    assert [cell.data_type for cell in sheet["A"]] == ["s"] * 3
    assert sheet["D3"].value is None


def test_several_sheets_need_a_choice(run, default):
    save("in.xlsx", notes=[["read me"]], pairs=PAIRS)
    assert "--sheet; the sheets are 'Sheet', 'notes', 'pairs'" in run("score", "in.xlsx").err
    scores = printed(run("score", "in.xlsx", "--sheet", "Pairs"))
    assert scores == pytest.approx(default.predict(PAIRS), abs=1e-4)


def test_the_only_sheet_with_usual_names_is_taken(run):
    save("in.xlsx", notes=[["read", "me"]], pairs=[["text_a", "text_b"], *PAIRS])
    assert len(printed(run("score", "in.xlsx"))) == len(PAIRS)


def test_what_xlsx_cannot_be_or_hold_is_named(run):
    Path("fake.xlsx").write_text("a,b\n")
    assert "cannot be read as xlsx" in run("score", "fake.xlsx").err
    Path("in.tsv").write_text("a dog\tthe cat\nbell\x07\tthe cat\n")
    assert "line 2: a cell has a control character" in run("score", "in.tsv", "-o", "out.xlsx").err
    assert sorted(path.name for path in Path().iterdir()) == ["fake.xlsx", "in.tsv"]


def test_gzip_in_and_out(run, default):
    pd.DataFrame(PAIRS, columns=["a", "b"]).to_csv("in.csv.gz", index=False)
    Path("in.csv.gz").rename("IN.CSV.GZ")
    run("score", "IN.CSV.GZ", "-o", "out.jsonl.gz")
    rows = map(json.loads, gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines())
    assert [row["similarity"] for row in rows] == pytest.approx(default.predict(PAIRS), abs=1e-4)
    Path("cut.csv.gz").write_bytes(Path("IN.CSV.GZ").read_bytes()[:40])
    assert "cannot read cut.csv.gz: Compressed file ended" in run("score", "cut.csv.gz").err


def test_semeval_gold_files_are_found_or_named(run, default):
    pairs = [(f"A man sings {'well ' * n}", "A guy, singing") for n in range(4)]
    Path("STS.input.news.txt").write_text("".join(f"{a}\t{b}\tsource\n" for a, b in pairs))
    scores = default.predict(pairs)
    Path("STS.gs.news.txt").write_text(f"{scores[0]}\n\n{scores[2]}\n{scores[3]}\n")
    for arguments in (["STS.gs.news.txt"], [], ["--gold", "STS.gs.news.txt"]):
        found = json.loads(run("evaluate", "STS.input.news.txt", *arguments, "--json").out)
        assert [(row["pairs"], row["left_out"]) for row in found["files"]] == [(3, 1)]
        assert found["weighted"]["rmse"] < 1e-4
    Path("STS.gs.news.txt").write_text("1\n2\n")
    assert "4 pairs, but STS.gs.news.txt has 2 lines" in run("evaluate", "STS.input.news.txt").err

import datetime
import gzip
import json
import struct
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from stsnn.files import workbook as reader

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
    Path("in.tsv").write_text(f"a dog\tthe cat\t1\na bell\tthe cat\t{'1' * 32_768}\n")
    assert "line 2: a cell has over 32,767" in run("score", "in.tsv", "-o", "out.xlsx").err
    assert sorted(path.name for path in Path().iterdir()) == ["fake.xlsx", "in.tsv"]


def edit(name, part, old, new, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name) as archive:
        parts = {path: archive.read(path) for path in archive.namelist()}
    assert old.encode() in parts[part]
    parts[part] = parts[part].replace(old.encode(), new.encode())
    with zipfile.ZipFile(name, "w", compression) as archive:
        for path, content in parts.items():
            archive.writestr(path, content)


def rows_of(run, name, *options):
    result = run("score", name, "-o", "rows.jsonl", *options)
    assert result.code == 0, result.err
    return [
        list(json.loads(line).values()) for line in Path("rows.jsonl").read_bytes().splitlines()
    ]


SHEET = "xl/worksheets/sheet1.xml"
HEADER = ["text1", "text2"]


@pytest.mark.parametrize("inline", [False, True])
def test_escapes_are_read_and_written(run, inline):
    texts = ["A dog\r\nruns.", "_x000D_", "ax005F_b", "bell\x07", "a\uffff", " a "]
    with xlsxwriter.Workbook("in.xlsx", {"constant_memory": inline}) as book:
        sheet = book.add_worksheet()
        for number, text in enumerate(["text1", *texts]):
            sheet.write_row(number, 0, [text, "text2"])
    assert [row[0] for row in rows_of(run, "in.xlsx")] == texts

    texts += ["_x005F_x000D_", "_x0041_x0042_", "_x0041\x07"]
    pd.DataFrame({"text1": texts, "text2": "a"}).to_parquet("in.parquet")
    run("score", "in.parquet", "-o", "out.xlsx")
    stored = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["A"]]
    assert stored[1:3] == ["A dog\r\nruns.", "_x005F_x000D_"]
    edit("out.xlsx", SHEET, "similarity", "before")
    assert [row[0] for row in rows_of(run, "out.xlsx")] == texts


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_formula_that_was_never_computed_is_missing(run, engine):
    rows = [["a dog", "a dog", 5], ["a cat", "=A2", 1], ["=A2", "=A2", "=C2"]]
    pd.DataFrame(rows, columns=[*HEADER, "score"]).to_excel("in.xlsx", index=False, engine=engine)
    for command in (["score"], ["evaluate"], ["dedupe", "--column", "text2"]):
        result = run(*command, "in.xlsx")
        assert result.code == 1
        assert "in.xlsx, row 3" in result.err
        assert "missing" in result.err
    assert rows_of(run, "in.xlsx", "--skip-errors") == [
        ["a dog", "a dog", "5", 5],
        ["a cat", None, "1", None],
        [None, None, None, None],
    ]


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ('t="str"><f>A1</f><v>a_x000D_b</v>', "a\rb"),
        ('t="str"><f>""</f><v></v>', ""),
        ('t="str"><f>A1</f>', None),
        ('t="b"><f>1=2</f><v>0</v>', "FALSE"),
        ('t="e"><f>NA()</f><v>#N/A</v>', "#N/A"),
        ("><f>1+1</f><v>2</v>", "2"),
        ("><v>NaN</v>", None),
        ("><v>INF</v>", "INF"),
        ("><v>1,5</v>", "1,5"),
        ('s="99"><v>1.5</v>', "1.5"),
        ('t="d"><v>2024-02-01T10:00:00</v>', "2024-02-01 10:00:00"),
        ('t="inlineStr"><is><t>_xD83D__xDE00_ _xD83D_</t></is>', "😀 \ufffd"),
        ('t="inlineStr"><is><r><t>a</t></r><r><t>b</t></r><rPh><t>c</t></rPh></is>', "ab"),
    ],
)
def test_each_kind_of_cell_is_read(run, cell, shown):
    save("in.xlsx", pairs=[[*HEADER, "note"], ["a dog", "a dog", 1]])
    edit("in.xlsx", "xl/worksheets/sheet2.xml", 't="n"><v>1</v>', cell)
    edit("in.xlsx", "xl/styles.xml", '<family val="2"/>', '<family val="34"/>')
    assert rows_of(run, "in.xlsx") == [["a dog", "a dog", shown, 5]]
    assert run("score", "in.xlsx", "-o", "out.xlsx").code == 0


@pytest.mark.parametrize("from_1904", [False, True])
def test_dates_and_times_come_back(run, from_1904):
    values = [datetime.datetime(2024, 2, 1), datetime.time(10, 30), datetime.timedelta(hours=30)]
    codes = ["dd/mm/yyyy", "h:mm", "[h]:mm"]
    with xlsxwriter.Workbook("in.xlsx", {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [*HEADER, "day", "time", "length"])
        sheet.write_row(1, 0, PAIRS[0])
        for column, (value, code) in enumerate(zip(values, codes, strict=True), 2):
            sheet.write(1, column, value, book.add_format({"num_format": code}))
    run("score", "in.xlsx", "-o", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2][2:5]
    assert [cell.value for cell in cells] == values
    assert [cell.number_format for cell in cells] == codes


def test_far_cells_cost_nothing(run):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.write_row(0, 0, HEADER)
        for row in range(5000):
            sheet.write_blank(row, 16_383, None, bold)
        sheet.write_row(1_048_575, 0, ["a dog", "a dog"])
    assert rows_of(run, "in.xlsx") == [["a dog", "a dog", 5]]


def declare_size(name, part, size):
    data = bytearray(Path(name).read_bytes())
    struct.pack_into("<I", data, data.rindex(part.encode()) - 22, size)
    Path(name).write_bytes(data)


def test_a_workbook_past_the_limits_is_refused(run):
    save("in.xlsx", pairs=PAIRS)
    edit(
        "in.xlsx", "xl/worksheets/sheet2.xml", "A man sings.", "a" * (reader.MAX_ROW_BYTES + 10**5)
    )
    assert "a row or cell is over 4 MB" in run("score", "in.xlsx").err
    declare_size("in.xlsx", "xl/worksheets/sheet2.xml", 900_000_000)
    assert "it unpacks to over 600 MB" in run("score", "in.xlsx").err
    declare_size("in.xlsx", "xl/worksheets/sheet2.xml", 1000)
    assert "cannot be read as xlsx (Bad CRC" in run("score", "in.xlsx").err


@pytest.mark.parametrize(
    ("old", "new", "compression"),
    [
        ("</worksheet>", "", zipfile.ZIP_DEFLATED),
        ('r="A1"', 'r="!1"', zipfile.ZIP_DEFLATED),
        ("<v>0</v>", "<v>99</v>", zipfile.ZIP_DEFLATED),
        ("<v>0</v>", "<v>-1</v>", zipfile.ZIP_DEFLATED),
        ("<v>0</v>", "<v>0</v>", zipfile.ZIP_BZIP2),
    ],
)
def test_a_damaged_workbook_is_named(run, old, new, compression):
    pd.DataFrame(PAIRS[:1], columns=HEADER).to_excel("in.xlsx", index=False, engine="xlsxwriter")
    edit("in.xlsx", SHEET, old, new, compression)
    assert "in.xlsx: cannot be read as xlsx" in run("score", "in.xlsx").err


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(run, state):
    for shown in ([["Old", "New"], ["a dog", "a dog"]], []):
        save("in.xlsx", old=[HEADER, *PAIRS], shown=shown)
        book = openpyxl.load_workbook("in.xlsx")
        book["old"].sheet_state = state
        book.save("in.xlsx")
        result = run("score", "in.xlsx", "--header")
        if shown:
            assert printed(result) == [5]
        else:
            assert "--sheet; the sheets are 'Sheet', 'old' (hidden), 'shown'" in result.err
        assert len(printed(run("score", "in.xlsx", "--sheet", "old"))) == len(PAIRS)


def test_merged_cells_hold_their_value_and_a_merged_title_stays_a_title(run):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:C1", "My pairs")
        sheet.write_row("A2", [*HEADER, "note"])
        sheet.merge_range("A3:A4", "a dog")
        sheet.write_column("B3", ["a dog", "a cat"])
        sheet.merge_range("C3:C9", "pets")
        sheet.merge_range("A5:B5", "a bird")
    assert [row[:3] for row in rows_of(run, "in.xlsx")] == [
        ["a dog", "a dog", "pets"],
        ["a dog", "a cat", "pets"],
        ["a bird", "a bird", "pets"],
    ]


def test_built_in_formats_of_other_locales_are_dates(run):
    formats = [*range(27, 37), *range(50, 59)]
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [*HEADER, "day", "time"])
        for row, number in enumerate(formats, 1):
            sheet.write_row(row, 0, PAIRS[0])
            sheet.write_row(row, 2, [45323, 0.4375], book.add_format({"num_format": number}))
    with zipfile.ZipFile("in.xlsx") as archive:
        styles = archive.read("xl/styles.xml").decode()
    assert "<numFmts" not in styles
    assert [row[2:4] for row in rows_of(run, "in.xlsx")] == [["2024-02-01", "10:30:00"]] * 19
    run("score", "in.xlsx", "-o", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2][2:4]
    assert [cell.value for cell in cells] == [datetime.datetime(2024, 2, 1), datetime.time(10, 30)]


def test_the_names_of_parts_have_no_case(run):
    pd.DataFrame(PAIRS[:1], columns=HEADER).to_excel("a.xlsx", index=False, engine="xlsxwriter")
    with zipfile.ZipFile("a.xlsx") as given, zipfile.ZipFile("in.xlsx", "w") as archive:
        for name in given.namelist():
            archive.writestr(name.upper(), given.read(name))
    assert [tuple(row[:2]) for row in rows_of(run, "in.xlsx")] == PAIRS[:1]


def test_a_workbook_may_be_gzipped(run):
    save("in.xlsx", pairs=[HEADER, *PAIRS])
    assert run("dedupe", "in.xlsx", "--column", "text1", "-o", "out.xlsx.gz").code == 0
    assert [tuple(row[:2]) for row in rows_of(run, "out.xlsx.gz")] == PAIRS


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

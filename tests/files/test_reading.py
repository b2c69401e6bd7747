import gzip
import io
import json
import sys
from pathlib import Path

import pandas as pd
import pytest

from stsnn import InputError
from stsnn.files.columns import text_columns
from stsnn.files.reading import open_source, read_labelled
from stsnn.files.source import MAX_ROW, ReadOptions

YES = ("Yes, it runs.", "Yes it runs.")
BODY = "A dog runs.,A dog is running.\nIt rains.,Stocks fell.\n"
FRAME = pd.DataFrame({"a": ["A dog runs.", "It rains."], "b": ["A dog.", "Snow fell."]})
RECORDS = list(FRAME.itertuples(index=False, name=None))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def texts(name, content, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with open_source(Path(name), ReadOptions(**options)) as source:
        blocks = source.blocks(text_columns(source))
        return [row for b in blocks for row in zip(*(c.tolist() for c in b.columns), strict=True)]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("in.tsv", 'a\tb\n"x\ty"\tz\n', [("x\ty", "z")]),
        ("in.tsv", 'a\tb\n"He said ""hi"""\tz\n', [('He said "hi"', "z")]),
        ("in.tsv", 'a\tb\n"Yes, it runs."\tYes it runs.\n', [YES]),
        ("in.tsv", '"a"\t"b"\t"n"\n"x"\t"y"\t1\n', [("x", "y")]),
        ("in.tsv", 'a\tb\n"Go away."\tLeave.\n', [('"Go away."', "Leave.")]),
        ("in.tsv", 'a\tb\n"Go\taway"\n', [('"Go', 'away"')]),
        ("in.tsv", 'a\tb\n"Go," he said\t""\n', [('"Go," he said', '""')]),
        *((name, mark.join(YES), [YES]) for mark in "|;\t" for name in ("in.csv", "in.txt")),
        ("in.csv", "sep=;\r\n" + ";".join(YES), [YES]),
        ("in.csv", '"A dog\truns.",A dog runs.\n', [("A dog\truns.", "A dog runs.")]),
        (
            "in.csv",
            "A dog\truns.,A dog.\nIt is.,It was.\n",
            [("A dog\truns.", "A dog."), ("It is.", "It was.")],
        ),
        ("in.csv", "a,b\nx,y,\nz,w,\n", [("x", "y"), ("z", "w")]),
        ("in.csv", "old,new,mean,sd\ncar,automobile,4,1\n", [("car", "automobile")]),
        ("in.csv", "word1,word2\ncar,automobile\n", [("car", "automobile")]),
        ("in.tsv", "car\tautomobile\t4\ncat\tdog\t2\n", [("car", "automobile"), ("cat", "dog")]),
        ("in.json", FRAME.to_json(orient="records"), RECORDS),
        ("in.json", FRAME.to_json(orient="records", indent=2), RECORDS),
        ("in.txt", FRAME.assign(more=[[1], {}]).to_json(orient="records"), RECORDS),
    ],
)
def test_clear_evidence_needs_no_option(name, content, expected):
    assert texts(name, content) == expected


@pytest.mark.parametrize(
    "header",
    [
        "Ground truth,Prediction",
        "Model output,Reference answer",
        "Text (EN),Text (MT)",
        "Answer given by the model,Answer that was expected",
        "Model v1.5,Model v2.0",
        "0,1",
    ],
)
def test_unusual_names_are_never_scored_unasked(header):
    with pytest.raises(InputError, match="--header or --no-header"):
        texts("in.csv", f"{header}\n{BODY}")
    assert len(texts("in.csv", f"{header}\n{BODY}", header=True)) == 2
    assert len(texts("in.csv", f"{header}\n{BODY}", header=False)) == 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.tsv", "car\tautomobile\t-\ncat\tdog\t2\n", "--no-header"),
        ("in.tsv", "car\tautomobile\tunknown\ncat\tdog\t2\n", "--no-header"),
        ("in.csv", "source,target\ncar,automobile\n", "--no-header"),
        ("in.csv", "sep=;\nold;new\n" + ";".join(YES), "--no-header"),
        ("in.csv", f"a,b\n{BODY}a,b\n{BODY}", "line 4: the header is repeated"),
        ("in.tsv", '"It is\tIt was\nIt rains"\tIt snows\n', "--quoting"),
        ("in.tsv", 'a\tb\tid\nx\t"y\nz"\t1\n"cut', "--quoting"),
        ("in.txt", "Yes, it runs.\nNo, it does not.\n", "--delimiter"),
        ("in.txt", "It costs 1,000 euros.\n", "--delimiter"),
        ("in.csv", "Yes, it runs.; Yes it runs.\n", "--delimiter"),
        ("in.csv", "text1,text2,note\nYes, it runs.,Yes it runs.,\n", "line 2: 4 cells where 3"),
        ("in.csv", "a,b,note\n" + "Yes, it runs.,Yes it runs.,\n" * 2, "line 2: 4 cells where 3"),
        ("in.txt", "| a | b |\n|---|---|\n| x | y |\n", "Markdown"),
        ("in.jsonl", '{"id": "x7", "answer": "It rains."}', "--columns"),
        *(
            ("in.json", FRAME.to_json(orient=orient), 'orient="records"')
            for orient in ("columns", "index", "split", "table", "values")
        ),
        ("in.json", json.dumps(FRAME.to_dict("list")), 'orient="records"'),
        ("in.json", FRAME.to_json(orient="records")[:-1], "item 3: not one JSON object"),
        ("in.jsonl", '{"a": "x", "b": "y"}\n{"a": "x", "b": ["y"]}', "'b' holds an object or a"),
    ],
)
def test_weak_evidence_is_refused_with_the_way_out(name, content, message):
    with pytest.raises(InputError, match=message):
        texts(name, content)


@pytest.mark.parametrize("text", ["It rains; we stay in.", "It rains, we stay in.", "a|b"])
def test_one_column_is_not_split(text):
    assert texts("in.csv", f"text\n{text}\n", texts_in_a_row=1) == [(text,)]


def test_one_named_column_beside_pandas_index():
    assert texts("in.csv", ",body\n0,x\n1,y\n", texts_in_a_row=1, header=True) == [("x",), ("y",)]


@pytest.mark.parametrize(
    ("other", "decimal_comma", "expected"),
    [("3,5", None, [1.25, 3.5]), ("3", True, [1.25, 3]), ("3", False, [1250, 3])],
)
def test_a_comma_in_a_label(other, decimal_comma, expected):
    Path("in.tsv").write_text(f"a\tb\tscore\nx\ty\t1,250\nx\tz\t{other}\n")
    options = ReadOptions(decimal_comma=decimal_comma)
    assert read_labelled(Path("in.tsv"), options)[1].tolist() == expected


def test_an_array_is_read_through_a_window(monkeypatch):
    monkeypatch.setattr("stsnn.files.json_lines.MAX_ROW", 50)
    content = pd.concat([FRAME] * 20).to_json(orient="records")
    assert texts("in.json", content) == RECORDS * 20


TEMPLATES = {"tsv": "a\tb\nx\t%s\n", "csv": 'a,b\nx,"%s"\n', "jsonl": '{"a": "x", "b": "%s"}\n'}


@pytest.mark.parametrize("suffix", TEMPLATES)
def test_a_cell_is_read_up_to_the_limit(suffix):
    cell = "x" * (MAX_ROW - 100)
    assert len(texts(f"in.{suffix}", TEMPLATES[suffix] % cell)[0][1]) == len(cell)
    with pytest.raises(InputError, match=r"line \d: a row is over the limit of 16,777,216"):
        texts(f"in.{suffix}", TEMPLATES[suffix] % ("x" * MAX_ROW))


def test_limits_on_a_cell_of_many_lines_and_on_columns():
    with pytest.raises(InputError, match="line 2: a row is over the limit"):
        texts("in.csv", TEMPLATES["csv"] % (("x" * 1023 + "\n") * 20_000))
    with pytest.raises(InputError, match="line 2: a row has over 16,384 cells"):
        texts("in.csv", "a,b\n" + "," * 20_000)


def test_a_stream_is_refused_before_its_end(monkeypatch):
    monkeypatch.setattr("stsnn.files.reading.MAX_ROW", 1000)
    monkeypatch.setattr("stsnn.files.reading._MAX_UNPACKED", 10_000)
    stream = io.BytesIO(b"x" * 100_000)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    with pytest.raises(InputError, match="a row is over the limit"):
        read_labelled(Path("-"), ReadOptions())
    assert stream.tell() == 4000
    with pytest.raises(InputError, match="unpacks to over the limit"):
        texts("in.tsv.gz", gzip.compress(b"\n" * 1_000_000))

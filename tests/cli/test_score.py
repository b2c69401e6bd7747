import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

PAIRS = [
    ("A man sings, loudly.", "A guy is singing."),
    ('Zoë said "no"; then she left', "She said no"),
    ("Two dogs run.", "A dog sleeps."),
    ("007", "1e5"),
    ("None", "NA"),
    ("null", "null"),
]
HEADER = ("sentence1", "sentence2")
ROWS = [(f"00{n}", *pair) for n, pair in enumerate(PAIRS)]


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def jsonl(rows, names):
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def as_parquet(rows, names):
    sink = io.BytesIO()
    pq.write_table(pa.table(list(zip(*rows, strict=True)), names=list(names)), sink)
    return sink.getvalue()


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def printed(result):
    assert (result.code, result.err) == (0, "")
    return [float(line) for line in result.out.splitlines()]


FORMATS = {
    "tsv": tsv([("id", *HEADER), *ROWS]),
    "csv": as_csv([("id", *HEADER), *ROWS]),
    "jsonl": jsonl(ROWS, ("id", *HEADER)),
    "parquet": as_parquet(ROWS, ("id", *HEADER)),
}
SAVED_FORMS = {
    "bare.tsv": tsv(PAIRS),
    "bare.csv": as_csv(PAIRS),
    "no-last-newline.txt": tsv(PAIRS).rstrip(),
    "windows.TSV": "\ufeff" + tsv([HEADER, *PAIRS]).replace("\n", "\r\n"),
    "old-mac.tsv": tsv([HEADER, *PAIRS]).replace("\n", "\r"),
    "pasted.tsv": tsv(PAIRS).replace("\t", "\r\t").replace("\n", "\r\n"),
    "blank-lines.csv": "\n" + as_csv([HEADER, *PAIRS], lineterminator="\n\n"),
    "empty-rows.csv": as_csv([HEADER, *PAIRS]) + ",\n,\n",
    "semicolons.csv": as_csv([HEADER, *PAIRS], delimiter=";"),
    "bare-semicolons.csv": as_csv([(*pair, "3,5") for pair in PAIRS], delimiter=";"),
    "tabs.csv": tsv(PAIRS),
    "quoted.tsv": as_csv([HEADER, *PAIRS], delimiter="\t", quoting=csv.QUOTE_ALL),
    "title.csv": "My pairs,\n,\n" + as_csv([("Text A", "TEXT_B"), *PAIRS]),
    "grouped.csv": "Details,Texts,\n" + as_csv([("id", *HEADER), *ROWS]),
    "labelled.tsv": tsv([("4.2", *pair) for pair in PAIRS]),
    "own-names.csv": as_csv([("n", "old", "new"), *ROWS]),
    "pandas-index.csv": pd.DataFrame(PAIRS, columns=HEADER).to_csv(),
    "own-names.jsonl": "\ufeff" + jsonl(PAIRS, ("old", "new")) + "\n",
    **{f"pairs.{suffix}": content for suffix, content in FORMATS.items()},
}


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr("stsnn.files.source.BLOCK_ROWS", 4)


@pytest.fixture(scope="module")
def expected(default):
    return default.predict(PAIRS)


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_a_file_as_people_save_it_gives_the_librarys_scores(run, expected, name):
    assert_allclose(printed(run("score", write(name, SAVED_FORMS[name]))), expected, atol=1e-4)


@pytest.mark.parametrize("suffix", FORMATS)
def test_standard_input_takes_any_format(run, expected, suffix):
    content = Path(write("content", FORMATS[suffix])).read_bytes()
    assert_allclose(printed(run("score", "-", stdin=content)), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (tsv([("x", "Old", "new"), *(("a b", *p) for p in PAIRS)]), "--columns old new"),
        (tsv([("a b", *pair) for pair in PAIRS]), "--columns 2 3"),
        (tsv([("What they said", "What we heard"), *PAIRS]), "--header"),
        (as_csv([HEADER, *PAIRS], delimiter=":"), "--delimiter : --quoting csv"),
        (tsv([HEADER, *((*pair, "note") for pair in PAIRS)]), "--delimiter tab --quoting none"),
        (tsv(PAIRS).encode("utf-16-le"), "--encoding utf-16-le"),
        (tsv(PAIRS).encode("cp1252"), "--encoding cp1252"),
        (tsv(PAIRS).encode("utf-16"), "--encoding utf-16 --device cpu --model default"),
    ],
)
def test_flags_settle_what_the_file_does_not(run, expected, content, flags):
    result = run("score", write("in.tsv", content), *flags.split())
    assert_allclose(printed(result), expected, atol=1e-4)


def test_within_file_z_scores_depend_on_the_other_rows_and_only_on_request(run):
    files = write("few.tsv", tsv(PAIRS[:3])), write("more.tsv", tsv(PAIRS))
    stored, within = (
        [
            printed(run("score", name, "--model", "klue", "--domain", "msr", *flags))[:3]
            for name in files
        ]
        for flags in ([], ["--within-file"])
    )
    assert stored[0] == pytest.approx(stored[1], abs=1e-4)
    assert within[0] != pytest.approx(within[1], abs=0.01)


def test_no_header_scores_the_first_row(run):
    assert len(printed(run("score", write("in.tsv", tsv([HEADER, *PAIRS])), "--no-header"))) == 7


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("target", FORMATS)
def test_output_is_the_input_unchanged_plus_scores(run, expected, source, target):
    assert run("score", write(f"in.{source}", FORMATS[source]), "-o", f"out.{target}") == (
        0,
        "",
        "",
    )
    as_text = {"dtype": str, "keep_default_na": False}
    frame = {
        "tsv": lambda: pd.read_csv("out.tsv", sep="\t", quoting=csv.QUOTE_NONE, **as_text),
        "csv": lambda: pd.read_csv("out.csv", **as_text),
        "jsonl": lambda: pd.read_json("out.jsonl", lines=True, dtype=False),
        "parquet": lambda: pd.read_parquet("out.parquet"),
    }[target]()
    assert list(frame.columns) == ["id", *HEADER, "similarity"]
    assert list(frame.iloc[:, :3].itertuples(index=False, name=None)) == ROWS
    assert_allclose(frame["similarity"].astype(float), expected, atol=1e-4)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.jsonl"])
def test_a_byte_order_mark_is_kept_except_in_json(run, mark, output):
    run("score", write("in.csv", mark + FORMATS["csv"]), "-o", output)
    start = '{"id' if output == "out.jsonl" else mark + "id"
    assert Path(output).read_bytes().startswith(start.encode())


def test_a_quoted_tsv_is_scored_by_row_and_quoted_once(run):
    write("in.tsv", 'text1\ttext2\tid\nA dog runs.\t"A dog\nruns."\t"He said ""hi"""\n')
    assert printed(run("score", "in.tsv")) == [5]
    run("score", "in.tsv", "-o", "out.csv")
    assert Path("out.csv").read_bytes().endswith(b',"A dog\nruns.","He said ""hi""",5.000000\r\n')


def test_json_lines_keep_their_own_text(run):
    lines = ['{"a": "Go", "b": "Go", "n": 1e5, "id": 7}', '{"id": [1], "b": "", "a": "\\u00e9"}']
    run("score", write("in.jsonl", "\n".join(lines)), "-o", "out.jsonl")
    assert Path("out.jsonl").read_text().splitlines() == [
        lines[0][:-1] + ', "similarity": 5.000000}',
        lines[1][:-1] + ', "similarity": 0.000000}',
    ]
    run("score", "in.jsonl", "-o", "out.parquet")
    assert pq.read_table("out.parquet", columns=["n", "id"]).to_pydict() == {
        "n": [1e5, None],
        "id": ["7", "[1]"],
    }


def test_a_stray_quote_and_extra_fields_in_a_tsv_lose_nothing(run, default):
    rows = [('"A man sings', "A guy sings"), ("A dog runs", "A cat runs", "x", "y"), PAIRS[0]]
    scores = printed(run("score", write("in.tsv", tsv(rows))))
    assert_allclose(scores, default.predict([row[:2] for row in rows]), atol=1e-4)
    run("score", "in.tsv", "-o", "out.tsv")
    written = [line.split("\t") for line in Path("out.tsv").read_text().splitlines()]
    assert [row[:4] for row in written] == [[*row, "", ""][:4] for row in rows]
    assert [float(row[4]) for row in written] == scores


@pytest.mark.parametrize("content", ["", "\n", tsv([HEADER])])
def test_no_pairs_print_nothing(run, content):
    assert run("score", write("in.tsv", content)) == (0, "", "")


def test_an_empty_row_between_pairs_keeps_its_place(run):
    assert printed(run("score", write("in.csv", "Go,Go\n,\nGo,Go\n"))) == [5, 0, 5]


def test_skipped_rows_stay_lined_up(run):
    content = tsv([("Go", "Go"), ("only one text",), ("word " * 40_000, "x"), ("", "Go")])
    result = run("score", write("in.tsv", content), "--skip-errors")
    assert result == (0, "5.000000\n\n\n0.000000\n", "stsnn: rows left without a score: 2\n")
    run("score", "in.tsv", "--skip-errors", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["similarity"].to_pylist() == [5, None, None, 0]


GOOD = tsv([HEADER, *PAIRS])
LATE_NULL = [*PAIRS, ("a b", None)]


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("absent.tsv", None, "", "cannot read absent.tsv: No such file"),
        (".", None, "", "cannot read .: Is a directory"),
        ("in.xls", "PK", "", "cannot read .xls files"),
        ("in.tsv", GOOD, "--columns sentence1 other", "no column 'other'; the columns are 'sent"),
        ("in.tsv", GOOD, "--columns 0 1", "no column '0'"),
        ("in.tsv", GOOD, "--columns 1 1", "the same column twice"),
        ("in.tsv", tsv(ROWS), "--columns 1 2", "column 1 holds numbers"),
        ("in.tsv", tsv([("a b", "c d", "e f")] * 2), "", "--columns A B"),
        ("in.csv", "a,a,b\nx,y,z\n", "", "the columns are 'a', 'a', 'b'"),
        ("in.txt", "A man sings\nA dog runs\n", "", "found one column"),
        ("in.csv", as_csv([("old", "new"), *PAIRS[:3]]), "", "--header or --no-header"),
        ("in.tsv", "#DIV/0!\tGo away.\tLeave.\n1\tx\ty\n", "", "--header or --no-header"),
        ("in.csv", "n,a,b\ncode,old,new\n1,x,y\n2,x,y\n", "", "looks like a second header"),
        ("in.csv", "```csv\na,b\nx,y\n```\n", "", "Markdown code fence"),
        ("in.tsv", GOOD + "one text\n", "", "in.tsv, line 8: the second text is missing"),
        ("in.tsv", GOOD + "x\t" + "word " * 40_000, "", "line 8: the second text has 200,000"),
        ("in.tsv", GOOD + "one\ttext\tother\n", "", "line 8: 3 cells where 2 are expected"),
        ("in.tsv", GOOD.encode("cp1252"), "", "line 3: not utf-8 text"),
        ("in.tsv", GOOD.encode("utf-16"), "", "line 1: not utf-8 text"),
        ("in.tsv", GOOD.encode("utf-16-le"), "--encoding utf-16", "or utf-16-le"),
        ("in.tsv", "a b\tc d".encode("utf-16-le"), "", "line 1: not utf-8 text"),
        ("in.tsv", GOOD, "--encoding klingon", "unknown encoding"),
        ("in.csv", 'a,b\nx,y\n"open,y\nx,y\n', "", "line 3: a quote is not closed"),
        ("in.csv", "a,b\nWell, yes,no\n", "", "line 2: 3 cells where 2 are expected"),
        ("in.jsonl", jsonl(LATE_NULL, HEADER), "", "line 7: the second text is missing"),
        ("in.jsonl", jsonl(PAIRS, HEADER) + "{", "", "line 7: not one JSON object"),
        ("in.jsonl", '["a", "b"]', "", "line 1: expected an object"),
        ("in.jsonl", '{"a": "\\ud800", "b": ""}', "", "line 1: 'a' holds a lone surrogate"),
        ("in.parquet", as_parquet(LATE_NULL, HEADER), "", "row 7: the second text is missing"),
        ("in.parquet", FORMATS["parquet"][:-20], "", "cannot be read as Parquet"),
        ("in.tsv", GOOD, "--model absent", "neither a shipped model"),
        ("in.tsv", GOOD, "--model .", "not a checkpoint"),
        ("in.tsv", GOOD, "--within-file", "no z-scores"),
        ("in.tsv", GOOD, "--domain news", "unknown domain"),
        ("in.tsv", GOOD, "--device tpu", "unknown device"),
    ],
    ids=lambda value: str(value)[:30],
)
@pytest.mark.parametrize("output", ["", "-o old.csv"])
def test_a_failure_is_one_line_and_leaves_no_output(run, name, content, flags, message, output):
    if content is not None:
        write(name, content)
    write("old.csv", "earlier results")
    files = set(Path().iterdir())
    result = run("score", name, *flags.split(), *output.split())
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err
    assert set(Path().iterdir()) == files
    assert Path("old.csv").read_text() == "earlier results"


@pytest.mark.parametrize(
    ("content", "output", "message"),
    [
        ("a,b\nx,y\n", "in.csv", "is the input"),
        ("a,b\nx,y\n", "out.xls", "must end in"),
        ("a,b\nx,y\n", "absent/out.csv", f"cannot write {Path('absent/out.csv')}"),
        ("a,b,similarity\nx,y,1\n", "out.csv", "already has a 'similarity' column"),
        ("a,b,n,n\nx,y,1,2\n", "out.jsonl", "two columns are named 'n'"),
    ],
)
def test_an_output_that_would_lose_something_is_refused(run, content, output, message):
    result = run("score", write("in.csv", content), "-o", output)
    assert result.code == 1
    assert message in result.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"in.csv": content}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_standard_output_stays_clean(tmp_path):
    import fcntl
    import termios

    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, bytes([24, 0, 80, 0, 0, 0, 0, 0]))
    command = [sys.executable, "-m", "stsnn", "score", "-"]
    result = subprocess.run(command, input=b"Go\tGo\n", stdout=subprocess.PIPE, stderr=terminal)
    os.write(terminal, b"end")
    shown = os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert result.stdout == b"5.000000\n"
    assert b"pairs/s" in shown


@pytest.mark.parametrize(("last", "code"), [("Go,Go\n", 0), ('"Go,Go\n', 1)])
def test_a_huge_cell_is_read_and_the_csv_limit_stays_as_it_was(run, last, code):
    write("in.csv", as_csv([HEADER, ("word " * 40_000, "Go"), *PAIRS]) + last)
    original = csv.field_size_limit(1000)
    try:
        result = run("score", "in.csv", "--skip-errors")
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(original)
    assert result.code == code
    assert "quote is not closed" in result.err if code else float(result.out.split()[-1]) == 5

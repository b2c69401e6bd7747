"""Every command that takes one text a row finds the same texts in a file."""

import json
from pathlib import Path

import pytest

TEXTS = ["A man is playing a guitar.", "Stocks fell sharply on Monday."]
TABLES = [
    "id,text\n1,{}\n2,{}\n",
    "Report\nid;question\n1;{}\n2;{}\n",
    "id\tbody\n1\t{}\n2\t{}\n",
    "1\t{}\n2\t{}\n",
]
LINES = [
    ["Well, it rains.", "Yes, stocks fell; bonds rose."],
    ["It costs 1,000 euros.", "2,500 people came."],
    ["2\tHigh Road", "It rains.", '"Stocks fell'],
    ["text", "It rains."],
]
CASES = [(name, table.format(*TEXTS), TEXTS) for table in TABLES for name in ("-", "a.txt")]
CASES += [(name, "\n".join(lines), lines) for lines in LINES for name in ("-", "a.txt")]
CASES += [
    ("-", "id,body\n1,{}\n2,{}\n".format(*TEXTS), TEXTS),
    ("a.txt", "Smith,John\nOslo,Norway\n", ["Smith,John", "Oslo,Norway"]),
]


@pytest.mark.parametrize(("name", "content", "texts"), CASES)
def test_every_command_chooses_alike(run, name, content, texts):
    Path("a.txt").write_text(content)
    Path("b.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    stdin = content.encode()
    assert run("dedupe", name, stdin=stdin).out.splitlines() == texts

    run("dedupe", "b.jsonl", "--against", name, "--removed", "gone.jsonl", stdin=stdin)
    gone = map(json.loads, Path("gone.jsonl").read_text().splitlines())
    assert [row["duplicate_of"] for row in gone] == texts

    run("match", name, "b.jsonl", "-o", "out.jsonl", stdin=stdin)
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [list(row.values())[-3:] for row in rows] == [[text, text, 5] for text in texts]


def test_a_piped_table_comes_back_whole(run):
    table = f"id,text\n1,{TEXTS[0]}\n2,{TEXTS[0]}\n3,{TEXTS[1]}\n"
    assert run("dedupe", "-", "-o", "out.csv", stdin=table.encode()).code == 0
    assert Path("out.csv").read_text() == f"id,text\n1,{TEXTS[0]}\n3,{TEXTS[1]}\n"


def test_a_delimiter_that_is_not_in_the_file_keeps_lines_whole(run):
    lines = "1\tMain Street\n2\tHigh Road\n"
    options = ["--delimiter", "~", "--quoting", "none", "--no-header"]
    assert run("dedupe", "-", *options, stdin=lines.encode()).out == lines

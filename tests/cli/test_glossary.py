import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from stsnn.cli.model_options import Model
from stsnn.errors import InputError
from stsnn.files.glossary import read_glossary

ENTRIES = [("desc", "description"), ("NA", "North America"), ("vendor", "supplier")]
FRAME = pd.DataFrame(ENTRIES, columns=["Abbreviation", "Stands for"])
TEXT = "desc,description\nNA,North America\nvendor,supplier\n"
FORMS = {
    "bare.csv": lambda path: path.write_text(TEXT),
    "typed.csv": lambda path: path.write_text(TEXT.replace(",", ", ").replace("\n", "\n\n")),
    "excel.csv": lambda path: FRAME.to_csv(path, index=False, sep=";", encoding="utf-8-sig"),
    "title.csv": lambda path: path.write_text(f"Our terms,\n,\nshort,long\n{TEXT},\n"),
    "notes.tsv": lambda path: FRAME.assign(note="old").to_csv(path, sep="\t"),
    "series.csv": lambda path: pd.Series(dict(ENTRIES)).to_csv(path),
    "bare.txt": lambda path: path.write_text(TEXT.replace(",", "\t")),
    "object.json": lambda path: path.write_text(json.dumps(dict(ENTRIES), indent=2)),
    "rows.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "own-names.parquet": lambda path: FRAME.set_axis(["x", "y"], axis=1).to_parquet(path),
    "table.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "bare.xlsx": lambda path: FRAME.to_excel(path, index=False, header=False, startcol=1),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_glossary_is_read_as_people_save_it(tmp_path, name):
    FORMS[name](tmp_path / name)
    assert [entry[:2] for entry in read_glossary(tmp_path / name)] == ENTRIES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no entries"),
        (b"short,long\n", "no entries"),
        (b"ste\npo\n", "two columns, but this has 1"),
        (b"ste,suite,x\npo,order,y\n", "this has 3; name two"),
        (b"ste,suite\npo,\n", "line 2: the entry 'po' lacks"),
        (b"ste,soci\xe9t\xe9\n", "not utf-8 text; save the glossary as a UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "terms.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"terms.csv.*{message}"):
        read_glossary(tmp_path / "terms.csv")


@pytest.fixture
def files(run):
    Path("terms.csv").write_text(TEXT)
    Path("more.csv").write_text("inv,bill\n")
    Path("in.txt").write_text("Our NA vendor\nour North America supplier\n")


def test_commands_take_glossaries(run, files):
    given = ["--glossary", "terms.csv", "--glossary", "more.csv"]
    Path("in.tsv").write_text("a\tb\nthe vendor inv\tthe supplier bill\n")
    assert float(run("score", "in.tsv", *given).out) == pytest.approx(4.94)
    assert run("dedupe", "in.txt", *given).out == "Our NA vendor\n"


def test_the_native_engine_takes_one_without_torch(files, native):
    native.with_glossary(dict(ENTRIES)).export("call.stsnn", format="native")
    program = "import sys, stsnn.cli; sys.modules['torch'] = None; stsnn.cli.main()"
    command = ["export", "-o", "command.stsnn", "--format", "native", "--glossary", "terms.csv"]
    subprocess.run([sys.executable, "-c", program, *command], check=True)
    assert Path("command.stsnn").read_bytes() == Path("call.stsnn").read_bytes()
    assert b"north america" in Path("command.stsnn").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--glossary bad.csv", "bad.csv, line 2: cannot use the entry 'Q1': 'first quarter'"),
        ("--glossary terms.csv --model klue", "no spelling table"),
        ("--glossary terms.csv -o terms.csv", "terms.csv is the glossary"),
        ("--glossary absent.csv", "cannot read absent.csv"),
    ],
)
def test_a_glossary_that_cannot_be_used_gets_one_line(run, files, arguments, message):
    Path("bad.csv").write_text("ste,suite\nQ1,first quarter\n")
    result = run("dedupe", "in.txt", *arguments.split())
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err
    assert Path("terms.csv").read_text() == TEXT


def test_the_fingerprint_of_a_stopped_run_follows_the_entries(files):
    FRAME.to_parquet("same.parquet")
    terms, same, more = (
        Model(glossary=[Path(name)]).fingerprint()
        for name in ("terms.csv", "same.parquet", "more.csv")
    )
    assert terms == same
    assert len({terms, more, Model().fingerprint()}) == 3

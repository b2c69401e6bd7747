"""A command never replaces its input, and one that fails changes no file."""

import contextlib
from pathlib import Path

import pytest

TABLE = "text,text1,text2\n" + "It rains.,A dog runs.,A dog ran.\n" * 2


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "score - -o",
        "match - b.txt -o",
        "match b.txt - -o",
        "dedupe - -o",
        "dedupe - --removed",
        "dedupe b.txt --against - -o",
    ],
)
def test_a_file_on_standard_input_is_not_replaced(run, command):
    Path("a.csv").write_text(TABLE)
    Path("b.txt").write_text("It rains.\n")
    before = files()
    with Path("a.csv").open() as stdin:
        code, _, message = run(*command.split(), "a.csv", stdin=stdin)
        assert (code, files()) == (1, before)
        assert "a.csv is the input" in message
        assert run(*command.split(), "c.csv", stdin=stdin).code == 0


def test_printed_rows_are_not_replaced_by_the_removed_ones(run):
    Path("a.csv").write_text(TABLE)
    with Path("b.tsv").open("w") as stream, contextlib.redirect_stdout(stream):
        code, _, message = run("dedupe", "a.csv", "--removed", "b.tsv")
    assert code == 1
    assert "b.tsv is also standard output" in message


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("failing", ["kept.csv", "gone.csv"])
def test_both_outputs_change_or_neither(run, monkeypatch, failing, exists):
    Path("a.csv").write_text(TABLE)
    for name in ("kept.csv", "gone.csv") * exists:
        Path(name).write_text(f"the old {name}")
    before, replace = files(), Path.replace
    command = ["dedupe", "a.csv", "-o", "kept.csv", "--removed", "gone.csv"]

    def refuse(path, target):
        if target.name == failing:
            raise PermissionError(13, "Permission denied")
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        assert run(*command).err == f"stsnn: error: cannot write {failing}: Permission denied\n"
    assert files() == before
    assert run(*command).code == 0
    lines = {name: content.count(b"\n") for name, content in files().items()}
    assert lines == {"a.csv": 3, "kept.csv": 2, "gone.csv": 2}

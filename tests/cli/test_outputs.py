"""What every command does about an output that is taken, or cannot be written."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from stsnn.cli import app
from stsnn.storage.atomic import claiming, claiming_folder, writing_to

# No input exists, so a refusal of the output shows that it comes before any work.
WRITE_FILES = [
    "score in.tsv -o",
    "match in.txt other.txt -o",
    "dedupe in.txt -o",
    "dedupe in.txt --removed",
    "evaluate in.tsv --plot",
    "explain a b --model none --html",
    "export --model none -o",
    "build contexts in.txt -o",
]
WRITE_FOLDERS = ["fit in.tsv -o", "build model config.yaml in.tsv -o"]
PRINT = ["score in.tsv", "dedupe in.tsv --header --column 1", "explain a b", "--version"]
PRINT += ["match in.tsv in.tsv --columns text1 text2"]


@pytest.mark.parametrize("command", WRITE_FILES + WRITE_FOLDERS)
def test_a_second_run_is_refused_and_the_first_goes_on(run, command):
    output, is_folder = Path("out.csv"), command in WRITE_FOLDERS
    file = output / "part" if is_folder else output
    names = ["out.csv"]
    if sys.platform != "win32":  # where a link needs a privilege
        Path("link.csv").symlink_to(output)
        names.append("link.csv")
    with (claiming_folder if is_folder else claiming)(output), writing_to(file) as first:
        first.write(b"whole")
        for name in names:
            message = f"stsnn: error: another run is writing {name}; wait for it, or stop it\n"
            assert run(*command.split(), name) == (1, "", message)
    assert file.read_bytes() == b"whole"
    assert not list(Path().rglob(".*"))


def test_every_command_with_an_output_claims_it():
    commands = typer.main.get_command(app).commands
    for command in [*commands.values(), *commands["build"].commands.values()]:
        if any("-o" in parameter.opts for parameter in command.params):
            assert hasattr(command.callback.__wrapped__, "__wrapped__"), command.name


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
@pytest.mark.parametrize("command", WRITE_FILES + WRITE_FOLDERS)
def test_an_impossible_output_is_named_and_nothing_is_left(run, command):
    Path("loop.csv").symlink_to("loop.csv")
    os.mkfifo("pipe.csv")
    causes = {"loop.csv": "symbolic links", "loop.csv/a.csv": "symbolic links", "pipe.csv": ""}
    if command in WRITE_FILES:
        causes |= {"/": "it is a folder", ".": "it is a folder", "new/a.csv": "No such file"}
    for output, cause in causes.items():
        code, _, message = run(*command.split(), output)
        assert (code, message.count("\n")) == (1, 1)
        assert message.startswith(f"stsnn: error: cannot write {output}: ")
        assert cause in message
    assert run(*command.split(), "new/deeper" if command in WRITE_FOLDERS else "a.csv").code == 1
    assert sorted(path.name for path in Path().iterdir()) == ["loop.csv", "pipe.csv"]


@pytest.fixture
def pairs(run):
    Path("in.tsv").write_text("text1\ttext2\nA dog runs.\tA dog ran.\n")


@pytest.mark.parametrize("command", PRINT)
def test_a_closed_standard_output_is_named(run, pairs, command):
    with contextlib.redirect_stdout(None):
        code, _, message = run(*command.split())
    assert code == 1
    assert message.splitlines()[-1] == "stsnn: error: standard output is closed"


def test_a_run_that_prints_nothing_needs_no_streams(run, pairs):
    with contextlib.redirect_stdout(None), contextlib.redirect_stderr(None):
        assert run("score", "in.tsv", "-o", "out.tsv").code == 0
    assert "similarity" in Path("out.tsv").read_text()


@pytest.mark.parametrize("command", PRINT)
@pytest.mark.parametrize("fault", ["broken pipe", "full disk"])
def test_a_failed_print_is_not_tried_again_at_exit(run, pairs, command, fault):
    if fault == "broken pipe":
        reader, writer = os.pipe()
        os.close(reader)
    elif Path("/dev/full").exists():
        writer = os.open("/dev/full", os.O_WRONLY)
    else:
        pytest.skip("needs /dev/full")
    with (
        contextlib.suppress(BrokenPipeError),
        os.fdopen(writer, "w") as stream,
        contextlib.redirect_stdout(stream),
    ):
        code, _, message = run(*command.split())
        if not stream.closed:
            try:
                sys.stdout.flush()  # as Python does at exit
            except OSError as error:
                pytest.fail(str(error))
    assert code == 1
    assert message.count("error") == message.count("No space left") == (fault == "full disk")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("rows", [1, 2000], ids=["in the archive", "in the sheet"])
def test_a_workbook_that_does_not_fit_is_named_and_nothing_is_left(tmp_path, rows):
    (tmp_path / "in.csv").write_text("text,n\n" + "A dog runs.,1\n" * rows)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
    command = [sys.executable, "-B", "-c", f"{limit}; from stsnn.cli import main; main()"]
    command += ["dedupe", "in.csv", "--groups", "--device", "cpu", "-o", "out.xlsx"]
    variables = {**os.environ, "TMPDIR": str(tmp_path)}
    result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, check=False)
    assert result.stderr == b"stsnn: error: cannot write out.xlsx: File too large\n"
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]

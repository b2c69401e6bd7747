import collections
import io
import sys

import pytest

from stsnn.cli import main

Result = collections.namedtuple("Result", "code out err")


@pytest.fixture
def run(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, stdin=b""):
        monkeypatch.setattr("stsnn.files.unknown_words._watched", [])  # as in a new process
        monkeypatch.setattr(sys, "argv", ["stsnn", *map(str, arguments)])
        stream = io.TextIOWrapper(io.BytesIO(stdin)) if isinstance(stdin, bytes) else stdin
        monkeypatch.setattr(sys, "stdin", stream)
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capfd.readouterr())

    return run_command

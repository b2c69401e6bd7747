from pathlib import Path

import pytest

from stsnn.runtime.native_engine import NativeEngine
from stsnn.runtime.tensor_engine import TensorEngine

ROWS = "A man sings.\tA guy is singing.\t4\nIt rains.\tStocks fell.\t0\nGo home\tGo away\t2\n"
COMMANDS = [["score"], ["dedupe", "--column", "1"], ["evaluate", "--bootstrap", "0"]]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_command_runs_on_the_engine_that_it_is_given(run, monkeypatch, command, engine):
    Path("in.tsv").write_text(ROWS)
    monkeypatch.setattr(TensorEngine if engine == "native" else NativeEngine, "analyse", None)
    result = run(*command, "in.tsv", "--no-header", "--engine", engine)
    assert (result.code, len(result.out.splitlines())) == (0, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score in.tsv --engine fast", "the engine is auto, native or tensor, not 'fast'"),
        ("score in.tsv --engine native --device cuda", "runs on the CPU"),
        ("dedupe in.tsv --engine native --model klue", "cannot run this model"),
        ("export -o out --format onnx", "the format is torchscript or native, not 'onnx'"),
        ("export -o out --format native --model klue", "cannot run this model"),
    ],
)
def test_a_wrong_engine_or_format_gets_one_line(run, arguments, message):
    Path("in.tsv").write_text(ROWS)
    result = run(*arguments.split())
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["in.tsv"]


def test_export_writes_the_c_librarys_file(run, native):
    assert run("export", "-o", "command.stsnn", "--format", "native").code == 0
    native.export("call.stsnn", format="native")
    assert Path("command.stsnn").read_bytes() == Path("call.stsnn").read_bytes()

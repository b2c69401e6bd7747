"""`--encoder`, with a stand-in behind each name."""

import json
from pathlib import Path

import pytest

from tests.encoders import StandIn
from tests.grouped import JARGON
from tests.helpers import random_pairs

SYNONYMS = dict(JARGON)
PAIR = "the zorblat broke", "the quenvix broke"


class Limited(StandIn):
    max_seq_length = 20

    def encode(self, texts, **_):
        return super().encode(texts)

    def tokenizer(self, texts, **_):
        return {"input_ids": [text.split() for text in texts]}


@pytest.fixture(autouse=True)
def loaded(run, monkeypatch):
    names = []

    def load(name, device):
        names.append(name)
        return Limited(int(name == "other"), SYNONYMS)

    monkeypatch.setattr("stsnn.runtime.encoders._loaded", load)
    monkeypatch.setenv("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    Path("pairs.tsv").write_text("text1\ttext2\n" + "\t".join(PAIR))
    for side, name in enumerate(["left.txt", "right.txt"]):
        Path(name).write_text("".join(f"the {names[side]} broke\n" for names in JARGON))
    return names


@pytest.mark.parametrize(
    "command",
    [
        ["score", "pairs.tsv"],
        ["score", "pairs.tsv", "--engine", "tensor", "--equivalence"],
        ["explain", *PAIR, "--json"],
        ["match", "left.txt", "right.txt"],
        ["match", "left.txt", "right.txt", "--min-probability", 0],
    ],
)
def test_commands_give_the_score_of_the_python_call(run, default, loaded, command):
    expected = default.with_encoder(StandIn(synonyms=SYNONYMS)).score(*PAIR)
    result = run(*command, "--encoder", "mine")
    if "--json" in command:
        found = json.loads(result.out)["score"]
    else:
        row = next(line for line in result.out.splitlines() if "." in line)
        found = float(next(cell for cell in row.split("\t") if "." in cell))
    assert found == pytest.approx(expected, abs=1e-3)
    assert loaded == ["mine"]


@pytest.mark.parametrize("command", ["dedupe", "group"])
def test_dedupe_and_group_take_it(run, loaded, command):
    assert run(command, "left.txt", "--encoder", "mine").out.count("\n") >= 5
    assert loaded == ["mine"]


def test_a_fitted_folder_names_its_encoder_and_refuses_another(run, default, loaded):
    pairs = [pair for pair in random_pairs(60) if max(len(x.split()) for x in pair) <= 20]
    rows = [
        (*pair, score) for pair, score in zip(pairs, default.predict(pairs).tolist(), strict=True)
    ]
    keys = "text1", "text2", "score"
    Path("a.jsonl").write_text("\n".join(json.dumps(dict(zip(keys, x, strict=True))) for x in rows))
    assert run("fit", "a.jsonl", "--encoder", "mine", "-o", "tuned").code == 0
    assert run("score", "pairs.tsv", "--model", "tuned").code == 0
    assert loaded == ["mine", "mine"]
    refused = run("score", "pairs.tsv", "--model", "tuned", "--encoder", "other")
    assert "'other' gives other vectors than the one it was saved with, 'mine'" in refused.err
    for model in (["--model", "tuned"], ["--encoder", "mine"]):
        assert "use distil" in run("export", *model, "-o", "model.pt").err
    signatures = [
        json.loads(run("evaluate", "a.jsonl", "--json", "--bootstrap", 0, *more).out)["signature"]
        for more in ([], ["--encoder", "mine"], ["--encoder", "other"])
    ]
    assert len(set(signatures)) == 3


@pytest.mark.filterwarnings("default:the encoder")
def test_a_text_that_the_encoder_cuts_gives_one_warning(run):
    lines = "".join(f"{'word ' * 30}{row}\tshort\n" for row in range(300))
    result = run("score", "-", "--no-header", "--encoder", "mine", stdin=lines.encode())
    assert result.out.count("\n") == 300
    assert result.err.count("stsnn: warning: the encoder 'mine' reads only the first 20") == 1

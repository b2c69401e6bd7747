from pathlib import Path

import pandas as pd
import pytest

import stsnn
from tests.training.test_distil import ENGLISH, made_up, shorten, teacher

GERMAN = [
    "Die Lieferung ist gestern beschädigt angekommen und niemand antwortet",
    "Wie kann ich meine Bestellung noch ändern oder stornieren",
    "Meine Rechnung enthält einen falschen Betrag für den Versand",
    "Könnten Sie mir bitte sagen, wann das Paket zugestellt wird",
]
CHINESE = ["这个包裹昨晚送到时已经损坏", "请问怎样取消订单并申请退款"]
PLAIN = [
    "The parcel arrived damaged yesterday and nobody answers my emails",
    "How can I still change or cancel my order of the xylotrope",
]
NAMES = ["Zbigniew Wrzesniak Quorvex Holdings", "Xanthippe Okwuosa Brelquist Partners"] * 3


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    shorten(monkeypatch, tmp_path / "cache")
    monkeypatch.setattr("stsnn.training.distillation.domain._LEAST_STEPS", 1)

    class Loaded:
        def encode(self, texts, **_):
            return teacher().encode(texts)

    monkeypatch.setattr("stsnn.runtime.encoders._loaded", lambda *_: Loaded())


def test_distil_saves_the_model_of_the_python_call(run, default, stand_in):
    texts = made_up(ENGLISH.split())
    pd.DataFrame({"id": range(260), "topic": "a b", "body": texts}).to_csv("a.csv", index=False)
    result = run("distil", "a.csv", "--column", "body", "--teacher", "some/name", "-o", "mine")
    assert result.code == 0
    assert "correlation with the teacher went from" in result.out
    expected = default.distil(texts, teacher()).encode(texts)
    assert (stsnn.load("mine").encode(texts) == expected).all()


def test_too_few_texts_leave_nothing_behind(run, stand_in):
    result = run("distil", "-", "--teacher", "some/name", "-o", "mine", stdin=b"one text\n")
    assert (result.code, Path("mine").exists()) == (1, False)
    assert "at least 200" in result.err


@pytest.mark.parametrize(
    ("texts", "warnings"), [(GERMAN, 1), (CHINESE, 1), (PLAIN, 0), (NAMES, 0)], ids=range(4)
)
def test_prose_of_unknown_words_is_warned_of_once(run, texts, warnings):
    pd.DataFrame({"text": texts}).to_csv("a.csv", index=False)
    pd.DataFrame({"a": texts, "b": texts, "score": range(len(texts))}).to_csv("b.csv", index=False)
    commands = [("score", "b.csv"), ("match", "a.csv", "a.csv"), ("dedupe", "a.csv")]
    for command in [*commands, ("group", "a.csv"), ("evaluate", "b.csv")]:
        assert run(*command).err.count("stsnn distil") == warnings, command

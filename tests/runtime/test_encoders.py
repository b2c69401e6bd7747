import json
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from stsnn.errors import CheckpointError, DependencyError, InputError
from stsnn.runtime import encoders
from stsnn.runtime.encoders import Encoder
from tests.encoders import MINILM, StandIn, minilm


def test_each_distinct_text_is_encoded_once_in_batches():
    texts, model = [f"text {n % 600}" for n in range(1500)], StandIn()
    encoder = Encoder(model)
    vectors = encoder.encode([*texts, " "])
    assert (encoder.name, vectors.dtype, vectors.shape) == (None, np.float32, (1501, 64))
    assert np.allclose(vectors[:-1], StandIn().encode(texts) / 3, atol=1e-6)
    assert not vectors[-1].any()
    encoder.encode(texts[:9])
    assert [len(call) for call in model.calls] == [4, 256, 256, 88]
    assert encoder.encode([]).shape == (0, 64)


def test_spaces_accents_and_apostrophes_change_nothing():
    model = StandIn()
    Encoder(model).encode(["Zoë's café", " Zoe\u0308\u2019s\u00a0cafe\u0301\n"])
    assert model.calls[1:] == [["Zoë's café"]]


def test_only_recent_and_held_vectors_take_memory(monkeypatch):
    monkeypatch.setattr(encoders, "_RECENT", 2)
    encoder = Encoder(model := StandIn())
    held = encoder.hold(["held"]) + encoder.hold(["saved"], np.ones((1, 64), np.float32))
    for text in ["a", "b", "c", "c", "held", "saved", "a"]:
        encoder.encode([text])
    assert model.seen[4:] == ["held", "a", "b", "c", "a"]
    assert (encoder.encode(["held", "saved"]) == held).all()


def test_a_fingerprint_tells_encoders_apart_but_not_precisions():
    half = SimpleNamespace(encode=lambda texts: torch.tensor(StandIn().encode(texts)).bfloat16())
    own = Encoder(StandIn()).fingerprint()
    assert Encoder(half).matches(own)
    assert pickle.loads(pickle.dumps(Encoder(StandIn()))).matches(own)
    assert not Encoder(StandIn(seed=1)).matches(own)
    assert not Encoder(StandIn()).matches(own[:, :8])


@pytest.mark.parametrize(
    ("encode", "cause"),
    [
        (None, "an encoder is a sentence-transformers name"),
        (lambda texts: np.ones(len(texts)), "a dense vector a text"),
        (lambda texts: np.ones((1, 3)), "a dense vector a text"),
        (lambda texts: [[1] * len(text) for text in texts], "a dense vector a text"),
        (lambda texts: np.ones((len(texts), len(texts))), "of 4 numbers, and then of 2"),
        (lambda texts: [[1, np.nan if x == "b" else 0] for x in texts], "NaN or infinity for 'b'"),
    ],
)
def test_what_is_no_encoder_is_named(encode, cause):
    with pytest.raises(InputError, match=cause):
        Encoder(SimpleNamespace(encode=encode)).encode(["a", "b"])


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(DependencyError, match="install the encoder extra"):
        Encoder(MINILM).encode(["a"])


def test_a_missing_folder_is_named():
    with pytest.raises(CheckpointError, match="gone': there is no such folder"):
        Encoder("./gone").encode(["a"])


def test_no_code_is_run_from_a_folder(tmp_path):
    pytest.importorskip("sentence_transformers")
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    module = {"idx": 0, "name": "0", "path": "", "type": "own.Module"}
    (tmp_path / "modules.json").write_text(json.dumps([module]))
    with pytest.raises(CheckpointError, match=r"cannot load the encoder .* third-party code"):
        Encoder(tmp_path).encode(["a"])
    assert not (tmp_path / "ran").exists()


def test_minilm_by_name():
    cat, kitten, tax = minilm().encode(["A cat sleeps.", "A kitten is napping.", "Taxes rose."])
    assert (minilm().name, cat.shape) == (MINILM, (384,))
    assert cat @ kitten > 0.5 > 0.2 > cat @ tax
    minilm().encode(["word " * 254])
    with pytest.warns(UserWarning, match="reads only the first 256 tokens"):
        minilm().encode(["word " * 255])

"""The six promises of docs/scoring.md, for every shipped model, on every engine."""

import json
import math
import random
import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import stsnn
from stsnn.storage.manifest import shipped_names
from tests.engines import MODELS, cut_chunks, require
from tests.helpers import EDGE_PAIRS, needs_cuda, random_pairs

SENTENCES = [
    ("A man is playing a guitar.", "A guy plays the guitar."),
    ("Goats climb rocks", "Sheep cross fields"),
    ("She won't eat the crème brûlée.", "She isn't eating dessert at the café."),
    ("Zoë paid 5 € in Łódź", "Zoe spent five euros"),
]
PAIRS = SENTENCES + EDGE_PAIRS + random_pairs(300)


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-4, rtol=0, equal_nan=False)


def swapped(pairs):
    return [(right, left) for left, right in pairs]


@given(st.lists(st.tuples(st.text(), st.text()), max_size=8))
def test_1_scores_are_finite_in_range_and_symmetric(shipped, pairs):
    pairs = pairs + PAIRS[:30]
    scores = shipped.predict(pairs)
    assert ((scores >= 0) & (scores <= 5)).all()
    close(shipped.predict(swapped(pairs)), scores)


def test_1_and_2_hold_in_every_domain(shipped):
    domains = random.Random(0).choices([None, *shipped.domains], k=len(PAIRS))
    scores = shipped.predict(PAIRS, domain=domains)
    assert ((scores >= 0) & (scores <= 5)).all()
    close(shipped.predict(swapped(PAIRS), 5, domains), scores)


def test_1_holds_when_the_head_overshoots(engine, tmp_path):
    scorer = stsnn.load(device="cpu")
    with torch.no_grad():
        scorer.module.head.weight.mul_(100)
        scorer.module.head.bias.sub_(200)
    scorer.save(tmp_path)
    scorer = stsnn.load(tmp_path, "cpu", engine=engine)
    scores = scorer.predict([*SENTENCES, ("Snow fell", "She baked a cake")])
    assert (scores.min(), scores.max()) == (0, np.float32(4.9))  # 5 is for identical texts


@pytest.mark.parametrize("batch_size", [1, 3, 64])
def test_2_batch_size_changes_nothing(shipped, batch_size):
    close(shipped.predict(PAIRS, batch_size), shipped.predict(PAIRS))


def test_2_order_and_chunking_change_nothing(shipped, monkeypatch):
    scores = shipped.predict(PAIRS)
    order = random.Random(0).sample(range(len(PAIRS)), len(PAIRS))
    cut_chunks(monkeypatch, 700)
    close(shipped.predict([PAIRS[row] for row in order]), scores[order])


def test_2_other_rows_change_nothing(shipped):
    long_row = ("the dog runs " * 100, "a man sings " * 100)
    for pair in SENTENCES:
        alone = shipped.score(*pair)
        close(shipped.predict([pair] * 50), alone)
        close(shipped.predict([long_row, pair])[1], alone)


def test_2_sorting_by_length_is_undone(shipped):
    words = "the old man walks his small brown dog in a park near home".split()  # noqa: SIM905
    pairs = [(" ".join(words[:n]), " ".join(words[n - 1 :])) for n in range(1, len(words))]
    pairs.append(pairs[2])
    alone = [shipped.score(*pair) for pair in pairs]
    assert len(set(alone)) > 3
    close(shipped.predict(pairs), alone)


def test_2_a_callers_autocast_changes_nothing(shipped):
    with torch.autocast("cpu", dtype=torch.bfloat16):
        scores = shipped.predict(PAIRS)
    close(scores, shipped.predict(PAIRS))


@needs_cuda
@pytest.mark.parametrize("name", shipped_names())
def test_2_the_device_changes_nothing(name):
    pairs = [*PAIRS, ("the dog runs " * 600, "a man runs " * 700)]
    on_gpu, on_cpu = (stsnn.load(name, device).predict(pairs) for device in ("cuda", "cpu"))
    assert_allclose(on_gpu, on_cpu, atol=1e-3, rtol=0)


@pytest.mark.parametrize("text", ["Go", "Snow fell", "Zorblat quindled", "???", "東京", "\u200b"])
def test_3_short_and_unknown_texts_score_5_against_themselves(shipped, text):
    assert shipped.score(text, text) == 5


@given(st.text().filter(str.strip))
def test_3_any_text_scores_5_against_itself(shipped, text):
    assert shipped.score(text, text) == 5


@pytest.mark.parametrize("empty", ["", "   ", "\u00a0\r\n"])
def test_3_an_empty_text_scores_0_and_leaves_other_rows_alone(shipped, empty):
    scores = shipped.predict([(empty, "A man sings."), SENTENCES[0], ("?", empty), (empty, empty)])
    assert scores[[0, 2, 3]].tolist() == [0, 0, 0]
    close(scores[1], shipped.score(*SENTENCES[0]))


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: f"  {text}\r",
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("'", "’"),
    ],
    ids=["outer spaces", "no-break spaces", "decomposed accents", "curly apostrophes"],
)
def test_4_typography_changes_nothing(shipped, retype):
    pairs = PAIRS + [(left, left) for left, _ in SENTENCES]
    close(shipped.predict([(retype(left), right) for left, right in pairs]), shipped.predict(pairs))


@pytest.mark.parametrize("missing", [None, math.nan, np.float32("nan"), pd.NA])
@pytest.mark.parametrize("side", [0, 1])
def test_5_a_missing_value_names_its_row(shipped, missing, side):
    rows = [list(pair) for pair in SENTENCES]
    rows[2][side] = missing
    for pairs in (rows, pd.DataFrame(rows), np.array(rows, dtype=object)):
        with pytest.raises(
            stsnn.RowError, match=f"row 2: the {['first', 'second'][side]} .* missing"
        ):
            shipped.predict(pairs)
        scores = shipped.predict(pairs, skip_errors=True)
        assert np.isnan(scores[2])
        close(np.delete(scores, 2), np.delete(shipped.predict(SENTENCES), 2))


def test_5_the_limit_is_8192_bytes_and_nothing_is_cut(shipped):
    longest = "élan vital " * 682 + "dog runs"
    assert len(longest.encode()) == 8192
    features = shipped.features([(longest, longest), (longest, longest[:-4] + "eats")])
    assert (features[0] != features[1]).any()
    with pytest.raises(stsnn.RowError, match="row 0: the second text has 8,193 bytes"):
        shipped.score("dog", longest + "!")


def test_5_one_huge_row_is_refused_or_skipped(shipped):
    pairs = [SENTENCES[0]] * 999
    pairs.insert(500, ("word " * 20_000, "word"))
    with pytest.raises(stsnn.RowError, match="row 500") as refusal:
        shipped.predict(pairs)
    assert refusal.value.row == 500
    assert np.flatnonzero(np.isnan(shipped.predict(pairs, skip_errors=True))).tolist() == [500]
    assert np.isnan(shipped.features(pairs, skip_errors=True)[500]).all()


GUARDED_RUN = """
import sys, torch
def refuse(event, arguments):
    if event.startswith("socket.") or event == "pickle.find_class":
        print(event)
def touched(*_, **__):
    print("torch.jit or torch.load")
torch.jit.script = torch.jit.trace = torch.jit.export = torch.jit.load = torch.load = touched
sys.addaudithook(refuse)
import stsnn
print(stsnn.load(sys.argv[1], engine=sys.argv[2]).score("A man sings.", "A man sings."))
"""


@pytest.mark.parametrize(("name", "engine"), MODELS)
def test_6_scoring_uses_no_network_pickle_or_jit_and_warns_of_nothing(name, engine):
    require(engine)
    command = [sys.executable, "-W", "error", "-c", GUARDED_RUN, name, engine]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.stdout, result.stderr) == ("5.0\n", "")


def test_6_a_checkpoint_is_safetensors_and_json_that_describe_it(shipped, tmp_path):
    shipped.save(tmp_path)
    manifest = json.loads((tmp_path / "stsnn.json").read_text())
    assert manifest["format_version"] == 2
    assert manifest["feature_names"] == shipped.feature_names
    assert manifest["sources"].keys() == manifest["files"].keys()
    for sources in manifest["sources"].values():
        assert sources
        assert all(source["name"] and source["terms"] for source in sources)
    others = [path for path in tmp_path.iterdir() if path.name != "stsnn.json"]
    assert all(safetensors.torch.load_file(path) for path in others)

"""No result depends on the caller's torch settings, and no call changes them."""

import contextlib
import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_equal

import stsnn
from tests.helpers import default_dtype, random_pairs

PAIRS = random_pairs(40)
TEXTS = [left for left, _ in PAIRS] + ["Two dogs run.", "Two dogs run!", "Two dogs do not run."]
LABELS = np.linspace(0, 5, len(PAIRS))
STATES = {
    "autocast": lambda: torch.autocast("cpu"),
    "inference_mode": torch.inference_mode,
    "no_grad": torch.no_grad,
    "float16": lambda: default_dtype(torch.float16),
    "bfloat16": lambda: default_dtype(torch.bfloat16),
    "float64": lambda: default_dtype(torch.float64),
    "device": lambda: torch.device("meta"),
}


def settings():
    modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
    made = torch.zeros(1)
    return modes, torch.is_autocast_enabled("cpu"), made.dtype, made.device


@contextlib.contextmanager
def under(*states):
    with contextlib.ExitStack() as stack:
        for state in states:
            stack.enter_context(STATES[state]())
        before = settings()
        yield
        assert settings() == before


def results(name, folder):
    scorer = stsnn.load(name, "cpu")
    train = ["head", "word_weights"] if name == "default" else "head"
    tuned = scorer.fit(PAIRS, LABELS, "gradient", epochs=2, train=train)
    tuned.save(folder)
    return {
        "predict": scorer.predict(PAIRS),
        "features": scorer.features(PAIRS),
        "explain": dataclasses.asdict(scorer.explain("Two dogs do not run.", "A dog ran 3 km")),
        "rank": scorer.rank("a dog runs", TEXTS),
        "matrix": scorer.similarity_matrix(TEXTS[:3], TEXTS),
        "deduplicate": scorer.deduplicate(TEXTS, 3.5).scores,
        "ridge": scorer.fit(PAIRS, LABELS).predict(PAIRS),
        "gradient": tuned.predict(PAIRS),
        "saved": sorted(path.name for path in folder.iterdir()),  # named by their content
    }


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return results("default", tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize("state", STATES)
def test_every_call_gives_the_same_results(state, expected, tmp_path):
    with under(state):
        found = results("default", tmp_path)
    assert_equal(found, expected)


@pytest.mark.parametrize("name", ["klue", "deeppurple-length"])
def test_so_do_the_papers_models(name, tmp_path):
    with under("autocast", "inference_mode", "bfloat16", "device"):
        found = results(name, tmp_path / "found")
    assert_equal(found, results(name, tmp_path / "plain"))


def test_an_export_gives_the_same_scores(default, tmp_path):
    with under("autocast", "inference_mode", "bfloat16", "device"):
        default.export(tmp_path / "model.pt")
    with under("float16"):
        scores = torch.jit.load(tmp_path / "model.pt")(*map(list, zip(*PAIRS, strict=True)))
    assert scores.numpy() == pytest.approx(default.predict(PAIRS), abs=1e-4)


def test_a_scorer_loaded_in_inference_mode_can_be_trained_outside_it(expected):
    with under("inference_mode"):
        scorer = stsnn.load(device="cpu")
    assert not any(tensor.is_inference() for tensor in scorer.module.state_dict().values())
    tuned = scorer.fit(PAIRS, LABELS, "gradient", epochs=2, train=["head", "word_weights"])
    assert_equal(tuned.predict(PAIRS), expected["gradient"])


def test_threads_keep_their_own_settings(default, expected):
    def predict(state):
        with under(state):
            return default.predict(PAIRS), torch.get_default_dtype()

    with under("float16"), ThreadPoolExecutor(4) as pool:
        found = list(pool.map(predict, ["autocast", "inference_mode", "no_grad", "device"] * 3))
    assert_equal(found, [(expected["predict"], torch.float16)] * 12)

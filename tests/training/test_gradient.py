import json
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import stsnn
from stsnn.storage.checkpoint import Checkpoint
from stsnn.training.lightning_module import TrainingModule
from stsnn.training.report import FitReport
from tests.helpers import make_model, needs_cuda

FEATURES = [
    {"type": "alignment", "table": "word_vectors"},
    {"type": "soft_hit_rates", "table": "word_vectors", "max_order": 2},
    {"type": "affect", "table": "affect"},
    {"type": "skip_bigrams", "form": "lemma"},
]
PARAMETERS = {
    "word_weights": ["tables.word_vectors.log_weights"],
    "word_vectors": ["tables.word_vectors.vectors", "tables.word_vectors.piece_vectors"],
    "affect": ["tables.affect.ratings"],
    "length_gate": ["head.edges"],
    "head": [f"head.bands.{band}.{name}" for band in (0, 1) for name in ("weight", "bias")],
}


@pytest.fixture
def small():
    model = make_model(FEATURES, {"type": "length_gated", "bounds": [6]})
    for value, band in enumerate(model.head.bands, 1):
        band.weight.data.fill_(0.2 * value)
    return stsnn.Scorer(Checkpoint(model, {}))


@pytest.fixture
def one_run(monkeypatch):
    """Without the further runs that hold rows out, and the shrinking that may follow."""
    report = FitReport(None, None, 1.0, True)
    monkeypatch.setattr("stsnn.training.fine_tune.compare_and_shrink", lambda *_: report)


@pytest.fixture
def epochs_run(monkeypatch, one_run):
    seen = []
    monkeypatch.setattr(
        TrainingModule, "on_train_epoch_start", lambda module: seen.append(module.current_epoch)
    )
    return seen


def test_a_linear_head_converges_to_the_ridge_solution(linear, labelled, one_run):
    options = {"epochs": 1000, "validation": 0, "batch_size": 1000, "learning_rate": 0.05}
    descended = linear.fit(
        *labelled, "gradient", alpha=3.0, warm_start=False, **options
    ).module.head
    solved = linear.fit(*labelled, alpha=3.0).module.head
    assert (solved.weight - linear.module.head.weight).abs().max() > 0.3
    torch.testing.assert_close(descended.state_dict(), solved.state_dict(), atol=0.005, rtol=0)


def test_the_hidden_layer_moves_only_on_request(default, tensor, labelled, one_run):
    for train, moves in (("head", False), (["head", "networks"], True)):
        head = default.fit(*labelled, "gradient", train=train, epochs=2, validation=0).module.head
        assert torch.equal(head.slopes, tensor.module.head.slopes) != moves


@pytest.mark.parametrize("part", PARAMETERS)
def test_just_the_chosen_part_trains_and_is_saved(small, labelled, part, tmp_path, one_run):
    tuned = small.fit(*labelled, "gradient", train=part, epochs=2, validation=0, temperature=0.05)
    old = small.module.state_dict()
    assert [
        n for n, new in tuned.module.state_dict().items() if not torch.equal(new, old[n])
    ] == PARAMETERS[part]
    assert tuned.module.tables["affect"].ratings.abs().max() <= 1
    tuned.save(tmp_path)
    assert_array_equal(stsnn.load(tmp_path, "cpu").predict(labelled[0]), tuned.predict(labelled[0]))


def test_the_head_alone_computes_features_once(small, labelled, monkeypatch, one_run):
    compare, calls = type(small.module).compare_texts, []
    monkeypatch.setattr(
        type(small.module), "compare_texts", lambda *a: calls.append(a) or compare(*a)
    )
    small.fit(*labelled, "gradient", epochs=3, warm_start=False)
    assert len(calls) == 3  # the labelled rows, the anchors, and the unrelated pairs


def test_the_pearson_loss_raises_the_correlation(small, labelled):
    def correlation(scorer):
        both = [
            torch.tensor(values).float() for values in (scorer.predict(labelled[0]), labelled[1])
        ]
        return torch.stack(both).corrcoef()[0, 1]

    assert (
        correlation(small.fit(*labelled, "gradient", loss="pearson", epochs=10, warm_start=False))
        > correlation(small) + 0.1
    )


def test_a_seed_repeats_a_run_and_it_leaves_no_trace(small, labelled, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    first, again, other = (
        small.fit(*labelled, "gradient", epochs=2, seed=seed).predict(labelled[0])
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, again)
    assert (first != other).any()
    assert (list(tmp_path.iterdir()), *capfd.readouterr()) == ([], "", "")


@pytest.mark.parametrize("train", ["head", ["head", "word_vectors"]])
def test_it_leaves_the_global_generators_alone(small, labelled, train):
    def states():
        return torch.get_rng_state().numpy(), np.random.get_state(), random.getstate()

    before = states()
    small.fit(*labelled, "gradient", train=train, epochs=2)
    np.testing.assert_equal(states(), before)


def test_a_run_that_only_gets_worse_stops_early_and_keeps_its_start(default, labelled, epochs_run):
    pairs = labelled[0]
    scores = default.predict(pairs)
    tuned = default.fit(pairs, scores, "gradient", patience=3, learning_rate=1.0, warm_start=False)
    assert epochs_run == [0, 1, 2]
    assert_array_equal(tuned.predict(pairs), scores)


def test_an_interrupted_run_resumes_to_the_same_result(
    small, labelled, tmp_path, monkeypatch, epochs_run
):
    def fit(**options):
        tuned = small.fit(
            *labelled, "gradient", train=["head", "word_vectors"], epochs=5, **options
        )
        return tuned.predict(labelled[0])

    def fail_in_epoch_3(module, *_):
        if module.current_epoch == 3:
            raise RuntimeError("power cut")

    expected = fit()
    with monkeypatch.context() as patch:
        patch.setattr(TrainingModule, "on_train_batch_start", fail_in_epoch_3)
        with pytest.raises(RuntimeError, match="power cut"):
            fit(resume=tmp_path)
    epochs_run.clear()
    assert_allclose(fit(resume=tmp_path), expected, atol=1e-6)
    assert_allclose(fit(resume=tmp_path), expected, atol=1e-6)
    assert epochs_run == [3, 4]
    fit(resume=tmp_path, seed=1)  # another run, which must not go on from this one
    assert epochs_run == [3, 4, 0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"train": ["affect"]},
            "this model has word_vectors, word_weights, word_network, networks, head",
        ),
        ({"loss": "hinge"}, "mse or pearson"),
        ({"validation": 1}, "share"),
        ({"epochs": 0}, "1 or more"),
        ({"learning_rate": -1}, "positive"),
    ],
)
def test_bad_options_are_named(default, labelled, options, message):
    with pytest.raises(stsnn.InputError, match=message):
        default.fit(*labelled, "gradient", **options)


@needs_cuda
@pytest.mark.parametrize(
    "options", [{}, {"method": "gradient", "epochs": 2, "train": list(PARAMETERS)}]
)
def test_fitting_on_cuda_matches_the_cpu(small, labelled, options):
    expected = small.fit(*labelled, **options).predict(labelled[0])
    small.module.cuda()
    tuned = small.fit(*labelled, **options)
    assert tuned.module.device().type == "cuda"
    assert_allclose(tuned.predict(labelled[0]), expected, atol=0.02)


USERS_SCRIPT = """
import json, sys
import pytorch_lightning as pl
import stsnn
from stsnn.lightning import PairsDataModule, SimilarityModule

processes, scorer = int(sys.argv[1]), stsnn.load("start", "cpu")
module = SimilarityModule(scorer, train=["head", "word_weights", "word_vectors", "affect"])
data = PairsDataModule(scorer, *json.load(open("data.json")), validation=0.2)
trainer = pl.Trainer(
    accelerator="cpu", devices=processes, strategy="ddp" if processes > 1 else "auto", max_epochs=3,
    logger=False, enable_checkpointing=False, callbacks=[pl.callbacks.EarlyStopping("val_loss")],
)
trainer.fit(module, data)
assert trainer.world_size == processes
if trainer.is_global_zero:
    module.to_scorer().save(f"by-{processes}")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_processes_under_a_users_trainer_match_one(small, labelled, tmp_path):
    small.save(tmp_path / "start")
    (tmp_path / "data.json").write_text(json.dumps([labelled[0], labelled[1].tolist()]))
    (tmp_path / "train.py").write_text(USERS_SCRIPT)
    with socket.create_server(("127.0.0.1", 0)) as free:
        loopback = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    environment = os.environ | loopback | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    for processes in "12":
        command = [sys.executable, "train.py", processes]
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300
        )
        assert result.returncode == 0, result.stderr
    one, two = (stsnn.load(Path(tmp_path, f"by-{n}"), "cpu").predict(labelled[0]) for n in "12")
    assert abs(one - small.predict(labelled[0])).max() > 0.3
    assert_allclose(two, one, atol=1e-3)

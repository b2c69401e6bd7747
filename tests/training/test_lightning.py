"""The settings of a user's own Trainer, and of torch around a gradient fit."""

import contextlib
import warnings

import pytest
import pytorch_lightning as pl
import torch
from numpy.testing import assert_allclose

import stsnn
from stsnn.lightning import PairsDataModule, SimilarityModule
from stsnn.training import gradient
from tests.helpers import needs_cuda


@pytest.fixture(scope="module")
def train(tensor, labelled):
    data = PairsDataModule(tensor, labelled[0][:20], labelled[1][:20], batch_size=256)

    def run(accelerator="cpu", **options):
        module = SimilarityModule(tensor, train=["head", "word_weights"])
        quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        with warnings.catch_warnings():  # its tips and deprecations
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            trainer = pl.Trainer(
                accelerator=accelerator, devices=1, max_epochs=1, **quiet, **options
            )
            trainer.fit(module, data)
        assert trainer.precision == options.get("precision", "32-true")
        return module.to_scorer()

    return run


@pytest.fixture(scope="module")
def expected(train, labelled):
    return train(gradient_clip_val=0.5).predict(labelled[0])


@pytest.mark.parametrize("precision", ["bf16-mixed", "bf16-true", "16-true", "64-true"])
def test_any_precision_trains_as_float32_does(train, tensor, labelled, expected, precision):
    warns = pytest.warns(UserWarning, match=f"float32, not {precision}")
    with warns if "true" in precision else contextlib.nullcontext():
        tuned = train(precision=precision, gradient_clip_val=0.5)
    assert abs(expected - tensor.predict(labelled[0])).max() > 0.05
    assert_allclose(tuned.predict(labelled[0]), expected, atol=1e-4)


@needs_cuda
def test_the_scorer_is_on_the_gpu_that_trained_it(train):
    assert train("cuda", precision="16-mixed", gradient_clip_val=0.5).module.device().type == "cuda"


@pytest.fixture
def tf32():
    if not hasattr(torch.backends.cuda.matmul, "fp32_precision"):
        pytest.skip("this PyTorch has only the older setting")
    before = torch.backends.cuda.matmul.fp32_precision
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    yield
    torch.backends.cuda.matmul.fp32_precision = before


def test_choosing_a_gpu_does_not_read_the_older_tf32_setting(tf32, monkeypatch):
    chosen = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: (9, 0))
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    gradient._Cuda().setup_device(torch.device("cuda:1"))
    assert chosen == [torch.device("cuda:1")]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_a_gradient_fit_runs_under_fp32_precision(tf32, labelled, device):
    tuned = stsnn.load(device=device).fit(*labelled, "gradient", epochs=1)
    assert tuned.fit_report.is_better
    assert torch.backends.cuda.matmul.fp32_precision == "tf32"

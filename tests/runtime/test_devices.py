"""Choosing and entering a GPU, with PyTorch's CUDA calls mocked."""

import contextlib
from unittest import mock

import pytest
import torch

import stsnn
from stsnn.runtime.tensor_engine import TensorEngine

NO_KERNELS = "CUDA error: no kernel image is available"


@pytest.fixture
def gpu(monkeypatch):
    """One card. Its `operation` stands for a kernel, and `move` for copying a module there."""
    card, ones = mock.Mock(), torch.ones

    def ones_anywhere(*shape, device="cpu", **options):
        if str(device).startswith("cuda"):
            card.operation()
        return ones(*shape, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones_anywhere)
    monkeypatch.setattr(torch.nn.Module, "to", lambda _, device: card.move(device))
    return card


@pytest.mark.parametrize(("gpus", "expected"), [(0, "cpu"), (1, "cuda")])
def test_auto_takes_a_gpu_where_there_is_one(gpu, monkeypatch, caplog, gpus, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    stsnn.load(engine="tensor")
    gpu.move.assert_called_once_with(torch.device(expected))
    assert not caplog.messages


def test_a_card_that_cannot_run_is_passed_over_by_auto_and_refused_by_name(gpu, caplog):
    gpu.operation.side_effect = RuntimeError(f"{NO_KERNELS}\nAdvice on debugging")
    stsnn.load(engine="tensor")
    gpu.move.assert_called_once_with(torch.device("cpu"))
    assert caplog.messages == [f"PyTorch cannot run on 'cuda': {NO_KERNELS}; using the CPU"]
    with pytest.raises(stsnn.DeviceError, match=f"cannot run on 'cuda:0': {NO_KERNELS}$"):
        stsnn.load(device="cuda:0")


@pytest.mark.parametrize("kind", [torch.OutOfMemoryError, RuntimeError])
def test_loading_to_a_full_gpu_is_a_device_error(gpu, kind):
    gpu.move.side_effect = kind("CUDA out of memory")
    with pytest.raises(stsnn.DeviceError, match="cannot load the model on 'cuda': CUDA out of"):
        stsnn.load(device="cuda")


def test_a_stream_is_entered_and_left_with_its_own_card_selected(tensor, monkeypatch):
    second, steps = torch.device("cuda:1"), []

    @contextlib.contextmanager
    def entered(what):
        steps.append(what)
        yield
        steps.append(what)

    engine = TensorEngine(tensor.module)
    monkeypatch.setattr(engine, "model", mock.Mock(device=lambda: second))
    monkeypatch.setattr(torch.cuda, "default_stream", lambda device: f"stream of {device}")
    monkeypatch.setattr(torch.cuda, "device", entered)
    monkeypatch.setattr(torch.cuda, "stream", entered)
    with engine.running():
        steps.append("work")
    assert steps == [second, "stream of cuda:1", "work", "stream of cuda:1", second]

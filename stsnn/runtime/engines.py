"""Choosing the engine that runs a model."""

import ctypes
import functools
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from stsnn.errors import ConfigError, DependencyError, DeviceError, InputError
from stsnn.runtime.extension import extension
from stsnn.runtime.fused_engine import fused
from stsnn.runtime.fusion import opened
from stsnn.runtime.native_engine import NativeEngine
from stsnn.runtime.native_model import native_arrays
from stsnn.runtime.runner import Runner
from stsnn.storage.arrays import StoredCheckpoint, read_stored
from stsnn.storage.manifest import SHIPPED, reading

if TYPE_CHECKING:
    from stsnn.storage.checkpoint import Checkpoint

ENGINES = ("auto", "native", "tensor")

_NO_EXTENSION = "stsnn was installed without its native engine, which needs GCC or Clang"


def device_for(device: object, engine: str) -> str:
    """The device's name. torch is asked only if there may be a GPU."""
    if engine not in ENGINES:
        raise InputError(f"the engine is auto, native or tensor, not {engine!r}")
    name = str(device)
    if name == "cpu" or (name == "auto" and (engine == "native" or not _may_have_gpu())):
        return "cpu"
    if engine == "native":
        raise DeviceError(f"the native engine runs on the CPU, not on {name!r}")
    from stsnn.model.device import choose_device

    return str(choose_device(name))


def runner_for(stored: StoredCheckpoint, engine: str, device: str) -> Runner:
    """For a caller that needs no tensor modules of its own."""
    device = device_for(device, engine)

    def checkpoint() -> "Checkpoint":
        from stsnn.storage.checkpoint import checkpoint_of

        return checkpoint_of(stored, device)

    runner = choose_runner(engine, device, lambda: stored, checkpoint)
    return fused(runner, opened(stored, None, device).fusion)


def choose_runner(
    engine: str,
    device: str,
    stored: Callable[[], StoredCheckpoint],
    checkpoint: Callable[[], "Checkpoint"],
) -> Runner:
    """Native where it is wanted and can run. Each form of the model is made only if needed.

    The caller adds any encoder.
    """
    may_be_native = engine != "tensor" and device == "cpu"
    if may_be_native and (native := native_engine(stored(), is_required=engine == "native")):
        return Runner(native)
    from stsnn.runtime.tensor_engine import tensor_runner

    return tensor_runner(checkpoint().model)


def vector_runner(runner: Runner) -> Runner:
    """A model without sentence vectors borrows `default`'s, which never reach a score."""
    if runner.engine.has_search_vectors:
        return runner
    return runner_for(borrowed_model(), "auto", runner.engine.device)


def borrowed_model() -> StoredCheckpoint:
    return read_stored(SHIPPED / "default")


def native_engine(stored: StoredCheckpoint, is_required: bool) -> NativeEngine | None:
    """None where the tensor engine has to run the model."""
    with reading(stored.folder):
        arrays = native_arrays(stored)
    if arrays is None:
        cause = "it serves `default` and the models that are fine-tuned from it"
    elif extension() is None:
        if is_required:
            raise DependencyError(_NO_EXTENSION)
        _say_once()
        return None
    else:
        try:
            return NativeEngine(arrays, stored.manifest["feature_names"])
        except extension().ModelError as error:
            cause = str(error)
    if is_required:
        raise ConfigError(f"the native engine cannot run this model: {cause}")
    return None


@functools.cache
def _say_once() -> None:
    # Not a warning, which `-W error` would make fatal
    logging.getLogger("stsnn").warning("%s; using the slower tensor engine", _NO_EXTENSION)


def _may_have_gpu() -> bool:
    if "torch" in sys.modules or Path("/dev/kfd").exists():  # ROCm's torch calls its GPUs cuda too
        return True
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True

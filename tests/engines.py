"""Running tests on each engine."""

import functools
import os
import shutil

import pytest

import stsnn
from stsnn.runtime.extension import extension
from stsnn.storage.arrays import read_stored
from stsnn.storage.manifest import find_checkpoint, shipped_names

ENGINES = ["native", "tensor"]
# Each shipped model, on each engine that serves it
MODELS = [("default", "native"), *((name, "tensor") for name in shipped_names())]
HAS_COMPILER = any(map(shutil.which, [os.environ.get("CXX", "c++"), "g++", "clang++"]))

# As a module's `pytestmark`: its tests get `default` on each engine in turn.
both_engines = pytest.mark.both_engines


class SharedScorer(stsnn.Scorer):
    """One that no test can switch to the tensor engine for those that follow."""

    @property
    def module(self):
        assert self.engine == "tensor", "take the modules from the fixture `tensor`"
        return super().module


@functools.cache
def shared_scorer(name, engine):
    require(engine)
    return SharedScorer(read_stored(find_checkpoint(name)), engine)


def require(engine):
    """Only a machine that could not have built the extension may do without it."""
    if engine == "native" and extension() is None:
        if HAS_COMPILER:
            pytest.fail("the native engine is not built: run `make test`")
        pytest.skip("needs the native engine, and so GCC or Clang")


def cut_chunks(monkeypatch, size):
    monkeypatch.setattr("stsnn.runtime.chunks.CPU_CHUNK_BYTES", size)
    monkeypatch.setattr("stsnn.runtime.native_engine.CHUNK_BYTES", size)

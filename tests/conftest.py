import gc
import os
import warnings
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from tests.engines import ENGINES, MODELS, require, shared_scorer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:  # the other cores have workers of their own
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)


def pytest_collection_finish():
    """The imports leave many live objects, which every full collection would walk."""
    gc.collect()
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


def pytest_generate_tests(metafunc):
    is_marked = metafunc.definition.get_closest_marker("both_engines")
    if is_marked and "default" in metafunc.fixturenames:
        metafunc.parametrize("default", ENGINES, indirect=True)


@pytest.fixture(scope="session")
def default(request):
    """On the engine that a user gets; under the mark `both_engines`, on each in turn."""
    return shared_scorer("default", getattr(request, "param", "auto"))


@pytest.fixture(scope="session")
def native():
    return shared_scorer("default", "native")


@pytest.fixture(scope="session")
def tensor():
    """`default`, for tests that read its modules."""
    return shared_scorer("default", "tensor")


@pytest.fixture(scope="session", params=MODELS, ids="-".join)
def shipped(request):
    """Each shipped model in turn, on each engine that serves it."""
    return shared_scorer(*request.param)


@pytest.fixture(params=ENGINES)
def engine(request):
    require(request.param)
    return request.param


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("STSNN_DATA"):
        pytest.skip("needs the public data sets: set STSNN_DATA (docs/models.md)")
    return Path(os.environ["STSNN_DATA"])


@pytest.fixture(scope="session")
def wordnet():
    from nltk.corpus import wordnet

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about multilingual data, which is not used
            wordnet.ensure_loaded()
    except LookupError:
        pytest.skip("needs NLTK's WordNet: run nltk.download('wordnet'), or set NLTK_DATA")
    return wordnet

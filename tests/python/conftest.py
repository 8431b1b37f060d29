"""Fixtures for all tests. Tests that need a GPU or outside files skip without them."""

import ctypes
import multiprocessing
import os
import signal
import sys
from pathlib import Path

import pytest

from headrace import _native

# Their tests reach the GPU only through Headrace, so an emulated one will do.
_EMULATED_FOLDERS = {"ops", "profiling", "sweep"}


def _has_driver():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def pytest_configure(config):
    # A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Python 3.14 would pickle data sets for their workers, and the tests make theirs of lambdas.
    multiprocessing.set_start_method("fork", force=True)
    # With a thread for each core in each of pytest's workers, PyTorch's small operations crawl.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    config.addinivalue_line("markers", "gpu: needs a GPU")
    # It comes once in a process, so any test with a rotated file could be the one to get it.
    config.addinivalue_line("filterwarnings", "ignore:.* has an orientation tag")


def pytest_collection_modifyitems(items):
    if _has_driver():
        return
    is_emulated = _native.gpu_count() > 0
    for item in items:
        marker = item.get_closest_marker("gpu")
        if marker and not (is_emulated and item.path.parent.name in _EMULATED_FOLDERS):
            item.add_marker(pytest.mark.skip(reason="no GPU"))


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def backend(device):
    """The `device` argument of a decoder whose output is on that device."""
    return {"cpu": "cpu", "gpu": "mixed"}[device]


@pytest.fixture
def switch_often():
    """Makes races likely where there is a GIL."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.fixture(scope="session", autouse=True)
def _own_cache_of_listings(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


def _outside_folder(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture
def photos():
    """Real photos, from the folder that HEADRACE_TEST_PHOTOS names."""
    return sorted(_outside_folder("HEADRACE_TEST_PHOTOS").glob("*.JPEG"))


@pytest.fixture
def awkward():
    """The folder of awkward inputs, with their answers.json, that HEADRACE_TEST_AWKWARD names."""
    return _outside_folder("HEADRACE_TEST_AWKWARD")

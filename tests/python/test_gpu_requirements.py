"""A driver or a card that is too old is named, with what is needed. A mock plays the driver."""

import json
import os
import subprocess
import sys

import pytest

from headrace import _native

pytestmark = pytest.mark.skipif(not _native.cuda_version, reason="built without CUDA")

DRIVER = """
#include <stddef.h>
#include <string.h>
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int* version) { return *version = CUDA, 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }
int cuDeviceGetName(char* name, int size, int device) { return strcpy(name, "Mock"), 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int device) { return *bytes = 1 << 30, 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  return *value = attribute == 75 ? SM / 10 : SM % 10, 0;
}
"""
PIPELINE = """
from headrace import fn, pipeline_def
pipeline_def(batch_size=1, device_id=0)(lambda: fn.random.uniform().gpu())().run()
"""
NEEDED_DRIVER = "driver 525 or later" if _native.cuda_version < "13" else "driver 580 or later"


def python_with_driver(folder, cuda, sm):
    command = ["cc", "-shared", "-fPIC", f"-DCUDA={cuda}", f"-DSM={sm}", "-xc", "-"]
    subprocess.run([*command, "-o", folder / "libcuda.so.1"], input=DRIVER, text=True, check=True)
    variables = {**os.environ, "LD_LIBRARY_PATH": str(folder), "HEADRACE_DEVICE": ""}
    return lambda *words: subprocess.run(
        [sys.executable, *words], env=variables, capture_output=True, text=True
    )


def test_an_old_driver(tmp_path):
    python = python_with_driver(tmp_path, cuda=11040, sm=90)
    for text in python("-m", "headrace", "info").stdout, python("-c", PIPELINE).stderr:
        assert "driver is too old: it runs CUDA 11.4" in text and NEEDED_DRIVER in text


def test_an_old_card(tmp_path):
    python = python_with_driver(tmp_path, cuda=13000, sm=61)
    oldest = min(map(int, _native.gpu_architectures.split()))
    text = python("-m", "headrace", "info").stdout
    assert "compute capability 6.1" in text and f"needs {oldest / 10} or later" in text
    assert "driver is too old" not in text


def test_the_oldest_that_will_do(tmp_path):
    oldest = min(map(int, _native.gpu_architectures.split()))
    python = python_with_driver(tmp_path, cuda=1000 * int(_native.cuda_version[:2]), sm=oldest)
    facts = json.loads(python("-m", "headrace", "info", "--json").stdout)
    assert facts["driver_problem"] is None and facts["gpus"][0]["problem"] is None

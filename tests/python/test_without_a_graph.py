"""What the debug, eager and dynamic modes share: their cache, their imports and their manual."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import headrace.experimental.dynamic as ndd
from headrace._eager import cache
from helpers import headrace_command

MANUAL = Path(__file__).parents[2] / "docs" / "without-a-graph.md"


def test_changing_numbers_need_one_pipeline():
    cache.pipelines.clear()
    ramp = ndd.tensor(np.arange(50))
    assert [(ramp[i] * (i + 0.5)).item() for i in range(50)] == [i * (i + 0.5) for i in range(50)]
    assert len(cache.pipelines) == 2


def test_equal_looking_arguments_are_told_apart():
    padded = [ndd.pad(np.float32([]), shape=[1], fill_value=zero).item() for zero in (0.0, -0.0)]
    assert np.signbit(padded).tolist() == [False, True]


def test_many_callers():
    def total(n):
        return ndd.reductions.sum(ndd.ones(shape=[n % 7 + 1]) * n).item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, range(400))) == [n * (n % 7 + 1) for n in range(400)]


def test_import_is_lazy_and_forks_work():
    code = """if True:
        import os, signal, sys
        import headrace
        assert not [name for name in sys.modules if name.startswith(("headrace._eager", "numpy"))]
        draw = lambda: headrace.experimental.dynamic.random.uniform(shape=4)
        draw()
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
        signal.alarm(20)
        print(draw().__array__())
    """
    lines = subprocess.check_output([sys.executable, "-c", code], timeout=60).splitlines()
    assert len(set(lines)) == 2


def test_the_manual_runs_and_passes_the_check(tmp_path):
    for i in range(6):
        (folder := tmp_path / "photos" / str(i % 2)).mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40 + i, 30), (i, 0, 0)).save(folder / f"{i}.jpg")
    script = tmp_path / "manual.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)))
    ran = headrace_command("run", script, cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert "(224, 224, 3)" in ran.stdout
    checked = headrace_command("check", script)
    assert checked.returncode == 0, checked.stdout


# DALI runs no operator in these modes without a CUDA driver, so only its names are compared here.
# The sweep compares its results with the graph's, and those with the debug mode's.
PUBLIC_NAMES = """
import inspect, json
from nvidia.dali.experimental import dynamic

def public(owner):
    return [name for name in dir(owner) if not name.startswith("_")]

classes = ["Tensor", "Batch", "DType", "Device", "EvalContext", "Stream", "ExternalSource"]
classes += ["math", "random"]
paths = [f"{owner}.{name}" for owner in classes for name in public(getattr(dynamic, owner))]
imported = ("NoReturn", "Optional", "TypeAlias", "Union", "local")
paths += [name for name in public(dynamic) if name not in imported]
makers = ["tensor", "as_tensor", "batch", "as_batch", "device", "Tensor", "Batch", "DType"]
parameters = {name: list(inspect.signature(getattr(dynamic, name)).parameters) for name in makers}
import nvidia.dali.fn as fn
print(json.dumps([[path for path in paths if not hasattr(fn, path)], parameters]))
"""


def test_dynamic_has_dalis_names(tmp_path):
    python = os.environ.get("HEADRACE_TEST_DALI_PYTHON") or pytest.skip("no DALI")
    (script := tmp_path / "names.py").write_text(PUBLIC_NAMES)
    names, parameters = json.loads(subprocess.check_output([python, script]))
    our_names, our_parameters = json.loads(headrace_command("run", script).stdout)
    assert set(names) - set(our_names) == set()
    assert our_parameters == parameters

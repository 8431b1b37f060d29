"""Every case of the sweep gives DALI's results, and the same on both devices."""

import functools
import os
import pickle
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import sweep_case
from sweep_case import FAMILIES, cases_of, run_case

import headrace

CASES = [(family, case) for family in FAMILIES for case in cases_of(family, headrace)]


def each_case(keep):
    chosen = [pytest.param(f, case, id=f"{f}-{case.name}") for f, case in CASES if keep(case)]
    return pytest.mark.parametrize(("family", "case"), chosen)


@functools.cache
def recorded(family):
    python = os.environ.get("HEADRACE_TEST_DALI_PYTHON") or pytest.skip("no DALI")
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run([python, sweep_case.__file__, family, file.name], check=True)
        return pickle.loads(Path(file.name).read_bytes())


def assert_same(found, expected, case):
    for (layout, samples), (expected_layout, expected_samples) in zip(found, expected, strict=True):
        assert layout == expected_layout
        for sample, wanted in zip(samples, expected_samples, strict=True):
            assert (sample.shape, sample.dtype) == (wanted.shape, wanted.dtype)
            wrong = sample != wanted
            if wrong.any() and (case.atol or case.rtol or sample.dtype.kind == "f"):
                pair = sample.astype(np.float64), wanted.astype(np.float64)
                wrong = ~np.isclose(*pair, case.rtol, case.atol, equal_nan=True)
            assert wrong.sum() <= case.outliers * wrong.size, (sample[wrong], wanted[wrong])


def test_names_are_distinct():
    assert len({(family, case.name) for family, case in CASES}) == len(CASES)


@each_case(lambda case: case.on_dali)
def test_results_are_dalis(family, case):
    expected = recorded(family)[case.name]
    assert not isinstance(expected, str), f"DALI failed: {expected}"
    assert_same(run_case(case, headrace), expected, case)


@pytest.mark.gpu
@each_case(lambda case: case.on_gpu)
def test_devices_agree(family, case):
    assert_same(run_case(case, headrace, "gpu"), run_case(case, headrace), case)

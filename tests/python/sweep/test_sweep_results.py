"""Every case of the sweep gives DALI's results, and the same on both devices."""

import functools
import math
import os
import pickle
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import recording
import sweep_case
from sweep_case import FAMILIES, cases_of, run_case

import headrace

CASES = [(family, case) for family in FAMILIES for case in cases_of(family, headrace)]


def each_case(keep):
    chosen = [pytest.param(f, case, id=f"{f}-{case.name}") for f, case in CASES if keep(case)]
    return pytest.mark.parametrize(("family", "case"), chosen)


@functools.cache
def results_on_dali(family):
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


def assert_as_recorded(outputs, recorded, case):
    for (layout, samples), expected in zip(outputs, recorded, strict=True):
        found = recording.summarize(layout, samples, case)
        assert (found["form"], found.get("digest")) == (expected["form"], expected.get("digest"))
        if "digest" in found:
            continue
        close = np.isclose(found["values"], expected["values"], case.rtol, case.atol, True)
        assert (~close).sum() <= math.ceil(case.outliers * close.size)
        for sample, mean, wanted in zip(samples, found["means"], expected["means"], strict=True):
            largest = np.abs(recording.finite(sample)).max(initial=0)
            assert abs(mean - wanted) <= case.atol + (case.rtol + case.outliers) * largest


def test_the_recordings_have_exactly_these_cases():
    names = {f"{family}-{case.name}" for family, case in CASES if case.on_dali}
    recorded = {name for version in recording.PATHS for name in recording.load(version)["results"]}
    assert names == recorded, recording.__doc__


@each_case(lambda case: case.on_dali)
def test_results_are_as_recorded_from_dali(family, case, monkeypatch):
    version = recording.version_for(family)
    monkeypatch.setenv("HEADRACE_DALI_VERSION", version)
    recorded = recording.load(version)["results"][f"{family}-{case.name}"]
    assert_as_recorded(run_case(case, headrace), recorded, case)


@pytest.mark.parametrize("atol", [0, 1])
def test_a_recording_notices_other_results(atol):
    case = sweep_case.Case("", None, [], atol=atol)
    samples = sweep_case.arrays([(20, 30, 3)] * 2, np.uint8)
    recorded = [recording.summarize("HWC", samples, case)]
    assert_as_recorded([("HWC", samples)], recorded, case)
    for change in (np.fliplr, np.int16, lambda sample: sample // 4 * 4):
        with pytest.raises(AssertionError):
            assert_as_recorded([("HWC", [samples[0], change(samples[1])])], recorded, case)


@each_case(lambda case: case.on_dali)
def test_results_are_dalis_in_full(family, case, monkeypatch):
    version, expected = (results_on_dali(family)[key] for key in ("__version__", case.name))
    if family == sweep_case.DALI_2 and version.startswith("1."):
        pytest.skip("it needs DALI 2")
    if case.name == "slice mel bands" and not version.startswith("1."):
        pytest.skip("DALI 2 refuses it")
    assert not isinstance(expected, str), f"DALI failed: {expected}"
    monkeypatch.setenv("HEADRACE_DALI_VERSION", version)
    expected = [(layout.replace("**", ""), samples) for layout, samples in expected]  # of matrices
    assert_same(run_case(case, headrace), expected, case)


@pytest.mark.gpu
@each_case(lambda case: case.on_gpu)
def test_devices_agree(family, case):
    assert_same(run_case(case, headrace, "gpu"), run_case(case, headrace), case)

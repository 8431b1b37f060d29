"""Every case of the sweep gives the same results on each instruction set that this CPU has."""

import functools
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from sweep_case import FAMILIES, cases_of, run_case
from test_sweep_results import assert_same

import headrace
from headrace import _native

SAY_TARGET = "from headrace import _native; print(_native.simd_target())"


def run_with(setting, *arguments):
    environment = {**os.environ, "HEADRACE_SIMD": setting}
    command = [sys.executable, *arguments]
    child = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    return child


@functools.cache
def target_under(setting):
    return run_with(setting, "-c", SAY_TARGET).stdout.strip()


def run_family(family):
    return [run_case(case, headrace) for case in cases_of(family, headrace)]


default_results = functools.lru_cache(maxsize=1)(run_family)


@pytest.mark.parametrize("setting", ["AVX2", "baseline"])
@pytest.mark.parametrize("family", FAMILIES)
def test_lower_targets_agree(family, setting):
    if target_under(setting) == _native.simd_target():
        pytest.skip("this is the default target")
    with tempfile.NamedTemporaryFile() as file:
        run_with(setting, __file__, family, file.name)
        results = pickle.loads(Path(file.name).read_bytes())
    differing = {}
    cases = cases_of(family, headrace)
    for case, found, expected in zip(cases, results, default_results(family), strict=True):
        try:
            assert_same(found, expected, case)
        except AssertionError as error:
            differing[case.name] = str(error)
    assert not differing


def test_the_setting_lowers_the_target():
    if target_under("") != "AVX3":
        pytest.skip("needs AVX-512")
    assert target_under("avx2") == "AVX2"
    assert not target_under("baseline").startswith("AVX")


def test_a_bad_setting_warns_and_changes_nothing():
    child = run_with("fastest", "-c", SAY_TARGET)
    assert 'HEADRACE_SIMD is "fastest", which is not one of ' in child.stderr
    assert child.stdout.strip() == target_under("")


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(pickle.dumps(run_family(sys.argv[1])))

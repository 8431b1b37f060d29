"""No argument or input crashes or hangs an operator. bad_arguments.py also makes longer runs."""

import subprocess
import sys
from fnmatch import fnmatchcase

import bad_arguments

from headrace import _native

TRIALS = 2500
# They use files or are called through Python, and have tests of their own for bad input.
LEFT_OUT = ["*readers__*", "*decoders__*", "*PeekImageShape", "io__*", "*Function", "*Source"]
LEFT_OUT += ["Constant", "DumpImage", "*Video", "OpticalFlow"]


def test_each_trial_gives_a_result_or_an_error():
    command = [sys.executable, bad_arguments.__file__, "cpu", "1", str(TRIALS)]
    child = subprocess.run(command, capture_output=True, text=True, check=False)
    assert child.returncode == 0, child.stdout[child.stdout.rfind("trial ") :] + child.stderr
    # Most spoiled graphs could be refused at the door, and then no kernel would be tried.
    assert TRIALS / 5 < child.stdout.count("  refused\n") < TRIALS * 4 / 5


def test_all_operators_are_tried():
    names = {
        schema.name
        for schema in _native.schemas()
        if schema.is_built_in and not (schema.alias_of or schema.is_hidden)
    }
    untried = names - bad_arguments.cases_by_operator().keys()
    assert {name for name in untried if not any(fnmatchcase(name, p) for p in LEFT_OUT)} == set()

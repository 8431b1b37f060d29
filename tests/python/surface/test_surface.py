"""The public surface is the one that tests/surface records."""

import subprocess
import sys
from pathlib import Path

import pytest
from surface_records import FOLDER, NAMES, ROOT, compare, from_text, to_text

RECORDER = Path(__file__).resolve().with_name("record.py")
COMMAND = f"python {RECORDER.relative_to(ROOT)}"

PROMISE = """\
A program written against a release must keep working with every later one, and this breaks some.
Keep the old form working beside the new. Only if no release had it yet, run
    {} --allow-breaks"""

ADDITION = """\
The public surface has grown, and once released it can never shrink. Hide what is not meant for
users, and record the rest with
    {}"""


@pytest.fixture(scope="module")
def present(tmp_path_factory):
    """From a process of its own, where no other test has loaded or patched anything."""
    folder = tmp_path_factory.mktemp("surface")
    subprocess.run([sys.executable, RECORDER, folder], check=True)
    return {name: from_text((folder / f"{name}.txt").read_text()) for name in NAMES}


@pytest.mark.parametrize("name", NAMES)
def test_the_surface_is_as_recorded(present, name):
    breaks, additions = compare(from_text((FOLDER / f"{name}.txt").read_text()), present[name])
    for message, items in ((PROMISE, breaks), (ADDITION, additions)):
        if items:
            pytest.fail("\n  ".join([message.format(COMMAND) + "\n", *items]), pytrace=False)


def test_no_module_passes_on_what_it_imports(present):
    leaks = [name for name, words in present["python"].items() if words == ["foreign"]]
    assert leaks == [], "give their modules an `__all__`"


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("f 1:a! b=1", "f b=1 1:a!", "same"),
        ("f 1:a!", "f 1:a!\ng", "addition"),
        ("f 1:a!", "f 1:a! 2:b=1", "addition"),
        ("f 1:a!", "f 1:a=0", "addition"),
        ("f a:int=1", "f a:int=1@sample", "addition"),
        ("f a:int!@sample", "f a:int@sample", "addition"),
        ("b x\nb.m y", "a x\na.m y\nb same:a", "addition"),
        ("a x\nb same:a", "a x\nb y", "break"),
        ("f\ng", "f", "break"),
        ("f 1:a!", "f 1:a! 2:b!", "break"),
        ("f 1:a!", "f 1:another=0", "break"),
        ("f 1:a=0", "f 1:b=0 2:a=0", "break"),
        ("f a=1", "f a=2", "break"),
        ("f a:int=1@sample@frame", "f a:int=1@sample", "break"),
        ("f cpu gpu", "f cpu", "break"),
    ],
)
def test_breaks_are_told_from_additions(old, new, verdict):
    breaks, additions = compare(from_text(old), from_text(new))
    assert ("break" if breaks else "addition" if additions else "same") == verdict


def test_long_entries_survive_being_wrapped():
    record = {"b": [], "a": [f"--flag-{i}" for i in range(50)]}
    assert from_text(to_text(record)) == record

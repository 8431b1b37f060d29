import glob
import os
import random
import subprocess

import pytest
from stored import read_files, read_shards, shard

from headrace import _native


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names):
    for name in names:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        with open(name, "w") as file:
            file.write(name)


def test_braces_expand_as_in_bash():
    parts = ["a", "-", "{0..3}", "{08..11}", "{3..1}", "{7..007}", "{x,y}", "{,z}", "{q}", "{1..}"]
    draws = random.Random(0)
    patterns = ["p" + "".join(draws.choices(parts, k=3)) for _ in range(100)]
    script = "\n".join(f"echo {pattern}" for pattern in patterns)
    lines = subprocess.check_output(["bash", "-c", script], text=True).splitlines()
    assert [_native.expand_pattern(each) for each in patterns] == [line.split() for line in lines]


@pytest.mark.parametrize(
    "pattern", ["*.x", "*/*.x", "a*/1.x", "*/c/*", "./a/*", "a/.*", "a/../*.x"]
)
def test_stars_match_as_in_glob(pattern):
    write("0.x", "a/1.x", "a/10.x", "a/.2.x", "a/c/3.y", "ab/1.x", "ab/4.x", "ac/5.y", ".h/1.x")
    assert _native.expand_pattern(pattern) == sorted(filter(os.path.isfile, glob.glob(pattern)))


def test_a_file_of_that_very_name_wins():
    write("r/{1..2}", "r/1", "r/2", "r/*", "r/[1]?", "r/[1]?x")
    assert read_files("{1..2}", "*", file_root="r") == [b"r/{1..2}", b"r/*"]
    assert read_files("{1,2}", "[1]?*", file_root="r") == [b"r/1", b"r/2", b"r/[1]?", b"r/[1]?x"]


def test_files_with_labels_are_no_patterns():
    write("1", "2")
    with pytest.raises(FileNotFoundError, match=r"\{1,2\}"):
        read_files("{1,2}", labels=[0])


def test_what_is_missing_is_named(tmp_path):
    (tmp_path / "0.tar").write_bytes(shard()[0])
    with pytest.raises(FileNotFoundError, match=r'"1\.tar"'):
        read_shards("{0..1}.tar")
    with pytest.raises(FileNotFoundError, match=r'"gone/\*\.tar"'):
        read_shards("gone/*.tar")
    with pytest.raises(ValueError, match="more than 10000000 names"):
        read_shards("{0..99999}{0..999999999999999999}.tar")

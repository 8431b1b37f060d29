import bz2
import gzip
import json
import random
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest

from headrace import cli, fn, types
from record_files import read_bytes, read_epoch, write_tar

MEMBERS = [("a.jpg", b"A" * 700), ("a.cls", b"1"), ("b.jpg", b"BB"), ("b.cls", b"2")]
SAMPLES = [[b"A" * 700, b"1"], [b"BB", b"2"]]


def read(paths, ext=("jpg", "cls"), **arguments):
    return read_bytes(fn.readers.webdataset, paths=paths, ext=ext, **arguments)


def indexed(path):
    assert cli.main(["wds2idx", str(path)]) == 0
    return Path(path).with_suffix(".idx")


@pytest.fixture
def shard(tmp_path):
    return Path(write_tar(tmp_path / "shard.tar", MEMBERS, tarfile.USTAR_FORMAT))


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_random_archives_with_and_without_an_index(tmp_path, format):
    chance = random.Random(format)
    samples, members = [], []
    for i in range(60):
        folder = chance.choice(["", "./", "set.v2/", "é 1 2/", "long" * 30 + "/"])
        samples.append([chance.randbytes(chance.choice([0, 1, 512, 513, 9000])) for _ in "ab"])
        members += [(f"{folder}{i}.left.png", samples[-1][0]), (f"{folder}._{i}.cls", b"mac")]
        members += [(f"{folder}{i}.json", b"{}"), (f"{folder}{i}.cls", samples[-1][1])]
    paths = [write_tar(tmp_path / f"{i}.tar", members[i : i + 80], format) for i in (0, 80, 160)]
    assert read(paths, ["left.png", "cls"]) == samples
    assert read(paths, ["left.png", "cls"], index_paths=list(map(indexed, paths))) == samples


@pytest.mark.parametrize("format", ["v7", "oldgnu", "gnu", "ustar", "posix"])
def test_gnu_tar(tmp_path, format):
    (tmp_path / "data").mkdir()
    for name, data in MEMBERS:
        (tmp_path / "data" / name).write_bytes(data)
    command = ["tar", "cf", "x.tar", f"--format={format}", "--sort=name", "data"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert read(tmp_path / "x.tar") == SAMPLES


def test_the_webdataset_package(tmp_path):
    webdataset = pytest.importorskip("webdataset")
    with open(tmp_path / "x.tar", "wb") as file, webdataset.TarWriter(file) as writer:
        for i, (image, label) in enumerate(SAMPLES):
            writer.write({"__key__": f"n/{i}", "jpg": image, "cls": int(label)})
    assert read(tmp_path / "x.tar") == SAMPLES


@pytest.mark.filterwarnings("ignore:.*dot_in_name")
def test_awkward_archives(awkward, tmp_path):
    answers = json.loads((awkward / "answers.json").read_text())
    for name in [name for name in answers if name.startswith("tar/")]:
        if "gzipped" in name:  # we read these
            (tmp_path / "plain.tar").write_bytes(gzip.decompress((awkward / name).read_bytes()))
            assert read(awkward / name) == read(tmp_path / "plain.tar")
            continue
        if "error" in answers[name]:
            with pytest.raises(RuntimeError, match=f"{name}.*cut short"):
                read(awkward / name)
            continue
        with tarfile.open(awkward / name) as archive:
            assert read(awkward / name) == [
                [archive.extractfile(member).read() if member else b"" for member in sample]
                for sample in answers[name]["members"]
            ]


def test_missing_components(tmp_path):
    path = write_tar(tmp_path / "x.tar", MEMBERS[1:])
    assert read(path) == [[b"", b"1"], SAMPLES[1]]
    assert read(path, missing_component_behavior="SKIP") == SAMPLES[1:]
    with pytest.raises(RuntimeError, match=r'x\.tar.*"a\.cls".*no component "jpg"'):
        read(path, missing_component_behavior="error")
    with pytest.raises(RuntimeError, match="`missing_component_behavior` must be"):
        read(path, missing_component_behavior="drop")


def test_extension_sets_case_and_types(tmp_path):
    path = write_tar(tmp_path / "x.tar", [("a.PNG", b"\1\0\2\0"), ("b.jpg", b"\3\0")])
    options = {"paths": path, "ext": "JPG;png", "case_sensitive_extensions": False}
    samples = read_epoch(fn.readers.webdataset, dtypes=types.INT16, **options)
    assert [(s.dtype, s.tolist()) for (s,) in samples] == [(np.int16, [1, 2]), (np.int16, [3])]
    with pytest.raises(RuntimeError, match=r'"b\.jpg" has 2 bytes'):
        read_epoch(fn.readers.webdataset, dtypes=types.INT32, **options)
    with pytest.warns(Warning, match=r'"a\.PNG" has nothing that `ext` asks for'):
        assert read(path, "jpg;png") == [[b""], [b"\3\0"]]


def test_wds2idx_writes_what_dalis_does(shard):
    lines = ["v1.2 2", "jpg 512 700 a.jpg cls 2048 1 a.cls", "jpg 3072 2 b.jpg cls 4096 1 b.cls"]
    assert indexed(shard).read_text().splitlines() == lines


@pytest.mark.parametrize(
    "text",
    [
        "v1.1 2\njpg 512 700 cls 2048 1\njpg 3072 2 cls 4096 1\n",
        "v1.2 2\njpg 512 700 a 1.jpg cls 2048 1 a 1.cls\njpg 3072 2 b.jpg cls 4096 1 b.cls\n",
        "\ufeff\r\nv1.1\t2 \r\n\r\njpg  512\t700 cls 2048 1\r\n jpg 3072 2 cls 4096 1",
    ],
)
def test_forms_of_index(shard, text):
    shard.with_suffix(".idx").write_bytes(text.encode())
    assert read(shard, index_paths=shard.with_suffix(".idx")) == SAMPLES


def test_stale_indexes(shard):
    index = indexed(shard)
    for members in (MEMBERS[:2], MEMBERS[::-1], [*MEMBERS[:2], ("b.jpg", b"BBB"), MEMBERS[3]]):
        write_tar(shard, members, tarfile.USTAR_FORMAT)
        with pytest.raises(RuntimeError, match=r"shard\.tar.*stale"):
            read(shard, index_paths=index)
    write_tar(shard, [*MEMBERS, ("c.jpg", b"C")], tarfile.USTAR_FORMAT)
    with pytest.warns(Warning, match=r'stale: it ends before "c\.jpg"'):
        assert read(shard, index_paths=index) == SAMPLES


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:900], r'ends inside "a\.jpg"'),
        (lambda data: data[:1600], "byte 1536 is cut short"),
        (lambda data: data[:1536] + b"?" + data[1537:], "byte 1536 is damaged"),
        (bz2.compress, "compressed with bzip2"),
        (lambda data: b"<html>" * 200, "not a tar"),
    ],
)
def test_bad_archives(shard, damage, cause, capsys):
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(RuntimeError, match=rf"shard\.tar.*{cause}"):
        read(shard)
    assert cli.main(["wds2idx", str(shard)]) == 1
    assert "shard.tar" in capsys.readouterr().err


def test_what_would_be_lost_is_warned_of(shard):
    whole = shard.read_bytes()
    for data, warning in [(whole * 2, "after that are not read"), (whole[:4608], "no end marker")]:
        shard.write_bytes(data)
        with pytest.warns(Warning, match=warning):
            assert read(shard) == SAMPLES


def test_a_header_past_the_limit(tmp_path):
    member = tarfile.TarInfo("pax")
    member.type, member.size = tarfile.XHDTYPE, 2**40
    (tmp_path / "x.tar").write_bytes(member.tobuf(tarfile.GNU_FORMAT))
    with pytest.raises(RuntimeError, match=f"{2**40} bytes.*HEADRACE_MAX_HEADER_BYTES"):
        read(tmp_path / "x.tar")

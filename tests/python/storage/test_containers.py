"""Compressed shards, zip archives and .npz files give what plain files give."""

import gzip
import io
import os
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pytest
from stored import noise, read_files, read_shards, shard, tar_of, write_all

from headrace import errors, fn, tfrecord
from helpers import apply
from record_files import example, read_bytes, read_epoch, write_tfrecord


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


PACKERS = {
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "zstd": zstd,
    "joined gzip": lambda data: gzip.compress(data[:777]) + gzip.compress(data[777:]) + bytes(99),
    "joined zstd": lambda data: zstd(data[:777]) + zstd(data[777:]),
}
BYTES = {"b": tfrecord.FixedLenFeature([], tfrecord.string, "")}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_compressed_shards(tmp_path, server, pack):
    archive, samples = shard(9, 300_000)
    server.files["a"] = pack(archive)
    assert read_shards([*write_all(tmp_path, server.files), f"{server.url}/a"]) == samples * 2

    write_tfrecord(tmp_path / "b", [example({"b": noise(i, i)}) for i in range(1, 99)])
    (tmp_path / "c").write_bytes(pack((tmp_path / "b").read_bytes()))
    found = read_bytes(fn.readers.tfrecord, path=[tmp_path / "b", tmp_path / "c"], features=BYTES)
    assert found == [[noise(i, i)] for i in range(1, 99)] * 2


def test_plain_files_that_begin_as_compressed_ones_do(tmp_path):
    (path,) = write_all(tmp_path, {"a": tar_of([("x^.bin", b"a"), ("x^.cls", b"1")])})
    assert read_shards(path) == [[b"a", b"1"]]
    content = next(
        bytes(n) for n in range(40_000, 40_056) if len(example({"b": bytes(n)})) == 0x9C78
    )
    write_tfrecord(path, [example({"b": content})])
    assert read_bytes(fn.readers.tfrecord, path=path, features=BYTES) == [[content]]


@pytest.mark.parametrize("pack", [gzip.compress, zlib.compress, zstd])
def test_a_compressed_shard_that_is_cut_short(tmp_path, pack):
    whole = pack(shard()[0])
    for size in (20, len(whole) // 2, len(whole) - 1):
        with pytest.raises(errors.Error, match=r"cut\.tar.*cut short"):
            read_shards(write_all(tmp_path, {"cut.tar": whole[:size]}))


def test_a_wrong_checksum(tmp_path):
    content = bytearray(gzip.compress(shard()[0], compresslevel=0))
    content[2000] ^= 1
    with pytest.raises(errors.Error, match=r"a\.tgz.*damaged"):
        read_shards(write_all(tmp_path, {"a.tgz": content}))


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "call"),
    [
        ("a.tgz", lambda: gzip.compress(bytes(1 << 24)) * 64, "webdataset(paths='a.tgz', ext='a')"),
        ("a.zst", lambda: zstd(bytes(1 << 24)) * 64, "webdataset(paths='a.zst', ext='a')"),
        ("a.zip", lambda: zip_of({"a": bytes(1 << 22)}), "file(files='a.zip/a')[0]"),
    ],
)
def test_what_expands_past_the_limit_is_refused(tmp_path, name, content, call):
    write_all(tmp_path, {name: content()})
    script = f"from headrace import *; pipeline_def(lambda: fn.readers.{call})"
    result = subprocess.run(
        [sys.executable, "-c", script + "(batch_size=1, num_threads=1).run()"],
        cwd=tmp_path,
        env={**os.environ, "HEADRACE_MAX_RECORD_BYTES": "2000000"},
        capture_output=True,
        text=True,
    )
    assert name in result.stderr
    assert "HEADRACE_MAX_RECORD_BYTES" in result.stderr


PHOTOS = {
    "train/cat/b.jpg": noise(9000),
    "train/cat/a é.jpg": b"",
    "train/cat-2/c.jpg": bytes(5000),
}


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("has_zip64", [False, True])
def test_a_zip_archive_is_a_folder(tmp_path, server, monkeypatch, method, has_zip64):
    if has_zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    others = {"train/": b"", "__MACOSX/train/cat/._b.jpg": b"", "list.txt": "train/cat/b.jpg 7"}
    server.files["a.zip"] = zip_of({**PHOTOS, **others}, method)
    (path,) = write_all(tmp_path, server.files)
    zipfile.ZipFile(path).extractall(tmp_path / "plain.zip")  # a real folder stays one

    expected = read_bytes(fn.readers.file, file_root=tmp_path / "plain.zip/train")
    assert len(expected) == 3
    for root in (path, f"{server.url}/a.zip"):
        assert read_bytes(fn.readers.file, file_root=f"{root}/train") == expected
        assert read_files(file_list=f"{root}/list.txt") == [noise(9000)]
    assert read_files(path) == [server.files["a.zip"]]
    assert read_files(f"{path}/train/*/c.jpg") == [bytes(5000)]


def test_an_archive_that_is_replaced_is_read_anew(tmp_path):
    for content in (b"old", b"newer"):
        write_all(tmp_path, {"a.zip": zip_of({"class/a.jpg": content})})
        assert read_files(file_root=tmp_path / "a.zip") == [content]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zip_of({"a": b"data"})[:-30], "not a zip archive, or is cut short"),
        (zip_of({"b": b"data"}), 'has no member "a"'),
        (zip_of({"a": b"data"}, zipfile.ZIP_LZMA), "method 14"),
        (zip_of({"a": b"data"}, zipfile.ZIP_STORED).replace(b"data", b"date"), "checksum"),
    ],
    ids=["cut", "no member", "method", "checksum"],
)
def test_bad_archives(tmp_path, content, cause):
    write_all(tmp_path, {"bad.zip": content})
    with pytest.raises(errors.Error, match=rf"bad\.zip.*{cause}"):
        read_files(f"{tmp_path}/bad.zip/a")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_files(tmp_path, save):
    x, y = (
        np.arange(24.0).reshape(2, 3, 4),
        np.asfortranarray(np.arange(6, dtype=">i2").reshape(2, 3)),
    )
    save(tmp_path / "two.npz", x=x, y=y)
    save(tmp_path / "one.npz", x)

    def read(**arguments):
        return [array.tolist() for (array,) in read_epoch(fn.readers.numpy, **arguments)]

    assert read(files=[tmp_path / "one.npz"], roi_start=[1], roi_axes=[0]) == [x[1:].tolist()]
    assert read(files=[tmp_path / "two.npz"], array="y") == [y.tolist()]
    assert read(file_root=tmp_path / "two.npz") == [x.tolist(), y.tolist()]
    encoded = np.fromfile(tmp_path / "two.npz", np.uint8)
    np.testing.assert_array_equal(apply(lambda z: fn.decoders.numpy(z, array="x"), [encoded])[0], x)
    with pytest.raises(errors.Error, match=r'two\.npz.*holds "x", "y"; choose one with `array`'):
        read(files=[tmp_path / "two.npz"])
    with pytest.raises(errors.Error, match='no array "z"'):
        read(files=[tmp_path / "two.npz"], array="z")

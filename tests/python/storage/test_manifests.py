"""Opening shards without scanning them: by a manifest, from the cache, or by streaming."""

import gzip
import itertools
import json
import shutil
import struct
import subprocess
import sys
import zlib

import pytest
from stored import (
    loader_of,
    numbered_shards,
    numbers_in,
    read_shards,
    shard_numbers,
    tar_of,
    write_all,
)

from headrace import cli, errors, fn, tfrecord
from helpers import pipeline_of
from record_files import example, image_record, read_bytes, write_recordio, write_tfrecord

UNEVEN = tar_of(
    [
        ("a.bin", b"1"),
        ("a.cls", b"one"),
        (".hidden", b""),
        ("b.cls", b"two"),
        ("long" * 40 + "/é.bin", b"3" * 700),
        ("long" * 40 + "/é.cls", b"three"),
    ]
)


def index(folder, *words):
    assert cli.main(["index", *map(str, words), "-o", str(folder / "all.manifest")]) == 0
    return str(folder / "all.manifest")


@pytest.mark.parametrize("missing", ["empty", "skip"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_manifest_gives_what_its_shards_give(tmp_path, missing, pack):
    files = {"uneven.tar": UNEVEN, **numbered_shards([3, 0, 300])}
    paths = write_all(tmp_path, {name: pack(content) for name, content in files.items()})
    options = {"missing_component_behavior": missing}
    assert read_shards(index(tmp_path, *paths), **options) == read_shards(paths, **options)


def test_record_files_and_several_manifests(tmp_path):
    (tmp_path / "other").mkdir()
    path = write_tfrecord(tmp_path / "a", [example({"n": i}) for i in range(5)])
    manifests = [index(tmp_path, path), index(tmp_path / "other", path)]
    features = {"n": tfrecord.FixedLenFeature([], tfrecord.int64, 0)}
    expected = read_bytes(fn.readers.tfrecord, path=[path, path], features=features)
    assert read_bytes(fn.readers.tfrecord, path=manifests, features=features) == expected

    write_recordio(path, [image_record(b"x" * i, i) for i in range(5)])
    expected = read_bytes(fn.readers.mxnet, path=path)
    assert read_bytes(fn.readers.mxnet, path=index(tmp_path, path)) == expected
    with pytest.raises(errors.Error, match=r"describes shards for readers\.mxnet"):
        read_shards(manifests[0])


def test_it_moves_with_its_shards_and_opens_none_of_them(tmp_path, server):
    write_all(tmp_path, numbered_shards([5] * 20))
    index(tmp_path, tmp_path / "*.tar")
    server.files.update({f"a b/{path.name}": path.read_bytes() for path in tmp_path.glob("*.*")})
    loader = loader_of(
        lambda: shard_numbers(f"{server.url}/a%20b/all.manifest?sig=1"), shuffle=True
    )
    assert {request.path for request in server.requests} == {"/a b/all.manifest"}
    assert sorted(numbers_in(loader)) == list(range(100))
    assert all(request.query == {"sig": "1"} for request in server.requests)


def test_remote_shards_are_named_without_their_secrets(tmp_path, server, capsys):
    server.files.update(numbered_shards([2, 2]))
    assert len(read_shards(index(tmp_path, f"{server.url}/{{000..001}}.tar"))) == 4
    signed = f"{server.url}/{{000..001}}.tar?signature=secret"
    assert cli.main(["index", signed, "-o", str(tmp_path / "no.manifest")]) == 1
    assert "never saved" in capsys.readouterr().err
    with open(index(tmp_path, signed, "--relative-to", server.url), "rb") as manifest:
        assert b'"path": "000.tar"' in manifest.read()


def test_a_filter_is_kept_in_it(tmp_path):
    manifest = index(tmp_path, *write_all(tmp_path, numbered_shards([9])), "--filter", "cls > 6")
    assert numbers_in(loader_of(lambda: shard_numbers(manifest))) == [7, 8]
    with pytest.raises(errors.Error, match="give `headrace index` the `--filter`"):
        read_shards(manifest, filter="cls > 7")


def test_a_stale_manifest(tmp_path):
    (path,) = write_all(tmp_path, numbered_shards([3]))
    manifest = index(tmp_path, path)
    with pytest.raises(errors.Error, match=r"000\.tar.*no component \"txt\""):
        read_bytes(
            fn.readers.webdataset, paths=manifest, ext="txt", missing_component_behavior="error"
        )
    for size, cause in [(600, "its manifest is stale"), (9000, "its manifest says")]:
        write_all(tmp_path, numbered_shards([3], size))
        with pytest.raises(errors.Error, match=rf"000\.tar.*{cause}"):
            read_shards(manifest)


def test_a_damaged_or_newer_manifest(tmp_path):
    path = tmp_path / "all.manifest"
    index(tmp_path, *write_all(tmp_path, numbered_shards([3])))
    whole = path.read_bytes()
    for at in range(0, len(whole), 5):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(content)
            with pytest.raises(errors.Error, match=r"all\.manifest.*(damaged|not a manifest)"):
                read_shards(path)
    text = json.dumps({"version": 2}).encode()
    path.write_bytes(whole[:18] + text + struct.pack("<QI", len(text), zlib.crc32(text)))
    with pytest.raises(errors.Error, match="newer Headrace"):
        read_shards(path)


def test_what_cannot_be_indexed(tmp_path, capsys):
    tar, text = write_all(tmp_path, {"a.tar": UNEVEN, "b.tar": b"text" * 200})
    records = write_tfrecord(tmp_path / "c", [b"a"])
    for words, cause in [
        ([tar, text], 'b.tar": it is not a tar archive'),
        ([tar, records], "is for readers.tfrecord"),
        ([tar, "--filter", "a = 1"], "expected =="),
        ([tmp_path / "gone"], "no such file"),
    ]:
        assert cli.main(["index", *map(str, words), "-o", str(tmp_path / "a.manifest")]) == 1
        assert cause in capsys.readouterr().err
    assert not (tmp_path / "a.manifest").exists()


def test_a_scan_is_done_once_until_the_shard_changes(server, tmp_path):
    def opening(**arguments):
        server.requests.clear()
        loader = loader_of(lambda: shard_numbers(f"{server.url}/000.tar", **arguments))
        return len(server.requests), loader.state_dict()["fingerprint"], numbers_in(loader)

    server.files.update(numbered_shards([40], 30_000))
    scanned, again = opening(), opening()
    assert scanned[0] > again[0] == 1
    assert scanned[1:] == again[1:]
    local = loader_of(lambda: shard_numbers(write_all(tmp_path, server.files)))
    assert local.state_dict()["fingerprint"] == again[1]

    assert opening(filter="cls < 2")[2] == [0, 1]
    server.files.update(numbered_shards([41], 30_000))
    assert opening()[2] == list(range(41))
    for entry in (tmp_path / ".cache/headrace/listings/v1").glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:-1])
    assert opening()[2] == list(range(41))


def test_a_machines_ranks_share_the_scan(server):
    server.files.update(numbered_shards([40] * 4, 30_000))
    script = "from headrace import fn, pipeline_def; pipeline_def(lambda: fn.readers.webdataset("
    script += (
        f"paths='{server.url}/{{000..003}}.tar', ext='cls'))(batch_size=1, num_threads=1).build()"
    )
    ranks = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [rank.wait() for rank in ranks] == [0] * 3
    scans = [(each.path, each.headers["range"]) for each in server.requests]
    scans = [scan for scan in scans if not scan[1].startswith("bytes=0-")]
    assert len(set(scans)) == len(scans) > 0


def test_a_long_scan_shows_its_progress(server):
    import pty
    import time

    server.files.update(numbered_shards([1] * 3))
    server.answer = lambda request: (
        time.sleep(0.4 * (request.path == "/001.tar") + 0.8 * (request.path == "/002.tar"))
        or server.rightly(request)
    )
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "headrace", "scan", f"{server.url}/{{000..002}}.tar"]
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL)
    with open(screen, "rb", buffering=0) as shown, open(terminal):
        assert b"Scanning shards [################        ] 2 of 3" in shown.read(4096)


def streaming(paths, **options):
    return loader_of(lambda: shard_numbers(paths, streaming=True), shuffle=True, **options)


def test_streaming_opens_two_shards_and_resumes_on_other_ranks(server):
    server.files.update(numbered_shards([10] * 11 + [4]))
    paths, options = f"{server.url}/{{000..011}}.tar", {"batch_size": 3, "steps_per_epoch": 19}
    ranks = [streaming(paths, rank=rank, world_size=2, **options) for rank in range(2)]
    assert {each.path[1:] for each in server.requests} & set(server.files) == {"000.tar", "011.tar"}
    seen = [n for loader in ranks for n in numbers_in(itertools.islice(loader, 7))]
    for rank in range(3):
        loader = streaming(paths, rank=rank, world_size=3, **options)
        loader.load_state_dict(ranks[0].state_dict())
        seen += numbers_in(loader)
    assert sorted(seen) == list(range(114))


def test_streaming_reaches_all_of_shards_that_differ(tmp_path):
    paths = write_all(tmp_path, numbered_shards([4, 11, 3, 4]))
    loader = streaming(paths, steps_per_epoch=4)
    with pytest.warns(RuntimeWarning, match="and the first shard has 4"):
        assert {number for _ in range(3) for number in numbers_in(loader)} == set(range(22))


def test_what_streaming_refuses(tmp_path):
    paths = write_all(tmp_path, numbered_shards([4, 4, 4]))
    with pytest.raises(ValueError, match="needs `steps_per_epoch`"):
        streaming(paths)
    with pytest.raises(errors.Error, match="neither a manifest nor indexes"):
        pipeline_of(lambda: shard_numbers(index(tmp_path, *paths), streaming=True)).build()
    shutil.copy(tmp_path / "all.manifest", paths[1])
    with pytest.raises(errors.Error, match=r"001\.tar.*not a tar archive"):
        list(streaming(paths, steps_per_epoch=3))

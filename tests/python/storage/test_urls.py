"""Every reader gives from a URL what it gives from a path, with few requests."""

import io
import json
import os
import threading
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stored import noise, read_files, read_shards, shard, shard_reader

from headrace import errors, fn, tfrecord
from helpers import apply, headrace_command, pipeline_of
from record_files import (
    datum,
    example,
    image_record,
    read_bytes,
    write_lmdb,
    write_recordio,
    write_tfrecord,
)

DATA = Path(__file__).parents[2] / "data"
ODD_NAMES = ["a b.jpg", "a+b=c&d.jpg", "100%41#?.jpg", "é日本<'\">.jpg", "~(x)*,;:@$!.jpg"]


def png(level):
    Image.new("RGB", (4, 3), (level, 0, 0)).save(file := io.BytesIO(), "png")
    return file.getvalue()


def write_everything(root):
    for i, name in enumerate([*ODD_NAMES, "plain.jpg"]):
        (root / "classes" / "ab"[i % 2]).mkdir(parents=True, exist_ok=True)
        (root / "classes" / "ab"[i % 2] / name).write_bytes(noise(i * 300_000, i))
        (root / "clips/one").mkdir(parents=True, exist_ok=True)
        (root / f"clips/one/{i}.png").write_bytes(png(i))
    (root / "list.txt").write_text("classes/a/a b.jpg 4\nclasses/a/100%41#?.jpg 7\n")
    (root / "arrays").mkdir()
    for i in range(2):
        np.save(root / f"arrays/{i}.npy", np.arange(400_000).reshape(4, -1) + i)
        (root / f"{i}.tar").write_bytes(shard(seed=i)[0])
        write_tfrecord(root / f"{i}.tfrecord", [example({"n": [i, j]}) for j in range(99)])
    offsets = write_recordio(root / "a.rec", [image_record(noise(700, i), i) for i in range(4)])
    (root / "a.idx").write_text("".join(f"{i}\t{at}\n" for i, at in enumerate(offsets)))
    with wave.open(str(root / "a.wav"), "wb") as audio:
        audio.setparams((1, 2, 8000, 0, "NONE", ""))
        audio.writeframes(noise(1600))
    (root / "speech.json").write_text('{"audio_filepath": "a.wav", "text": "hello"}\n')
    images = [{"id": 1, "file_name": "0.png", "width": 4, "height": 3}]
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 2, 2]}]
    coco = {"images": images, "annotations": boxes, "categories": [{"id": 1}]}
    (root / "coco.json").write_text(json.dumps(coco))
    write_lmdb(root, [datum(noise(5000, i), i) for i in range(9)])


def read_everything(root, can_list):
    features = {"n": tfrecord.FixedLenFeature([2], tfrecord.int64, 0)}
    cases = [
        (fn.readers.file, {"file_list": f"{root}/list.txt"}),
        (fn.readers.file, {"file_root": f"{root}/classes/a", "files": ODD_NAMES[::2]}),
        (fn.readers.numpy, {"files": f"{root}/arrays/{{0..1}}.npy", "roi_start": [2, 5]}),
        (shard_reader, {"paths": f"{root}/{{0..1}}.tar"}),
        (fn.readers.tfrecord, {"path": f"{root}/{{0,1}}.tfrecord", "features": features}),
        (fn.readers.mxnet, {"path": f"{root}/a.rec", "index_path": f"{root}/a.idx"}),
        (fn.readers.nemo_asr, {"manifest_filepaths": f"{root}/speech.json", "read_text": True}),
        (
            fn.readers.coco,
            {"file_root": f"{root}/clips/one", "annotations_file": f"{root}/coco.json"},
        ),
        (fn.readers.caffe, {"path": f"{root}/data.mdb"}),
    ]
    if can_list:
        cases += [
            (fn.readers.file, {"file_root": f"{root}/classes"}),
            (fn.readers.numpy, {"file_root": f"{root}/arrays/"}),
            (fn.readers.sequence, {"file_root": f"{root}/clips", "sequence_length": 2}),
            (fn.readers.caffe, {"path": root}),
            (shard_reader, {"paths": f"{root}/*.tar"}),
        ]
    return [read_bytes(reader, **arguments) for reader, arguments in cases]


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    write_everything(root := tmp_path_factory.mktemp("everything"))
    files = (path for path in root.rglob("*") if path.is_file())
    return root, {f"all/{path.relative_to(root)}": path.read_bytes() for path in files}


def test_all_readers_over_s3(s3, everything):
    s3.put(everything[1])
    assert read_everything("s3://data/all", True) == read_everything(str(everything[0]), True)


def test_all_readers_over_https(nginx, everything, monkeypatch):
    monkeypatch.setenv("CURL_CA_BUNDLE", nginx.certificate)
    (nginx.root / "all").symlink_to(everything[0])
    assert read_everything(f"{nginx.https}/all", False) == read_everything(everything[0], False)


def test_all_readers_through_fsspec(everything):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    memory.pipe(everything[1])
    assert read_everything("memory://all", True) == read_everything(str(everything[0]), True)
    with pytest.raises(FileNotFoundError, match="memory://all/gone"):
        read_files("memory://all/gone")
    memory.rm("all", recursive=True)


@pytest.mark.parametrize("size", [0, 1, 2**20 - 1, 2**20, 2**20 + 1])
def test_sizes_around_the_first_request(server, nginx, size):
    server.files["a"] = content = noise(size)
    (nginx.root / f"{size}").write_bytes(content)
    urls = f"{server.url}/a", f"{nginx.http}/{size}", f"{nginx.http}/no-ranges/{size}"
    assert read_files(*urls) == [content] * 3


def test_a_list_may_hold_urls_and_so_may_a_sample(server, tmp_path):
    server.files["a"] = b"content"
    (tmp_path / "list").write_text(f"{server.url}/a?x=1,2 3\n")
    assert read_files(file_list=tmp_path / "list") == [b"content"]
    url = np.frombuffer(f"{server.url}/a".encode(), np.uint8)
    assert apply(fn.io.file.read, [url])[0].tobytes() == b"content"


def test_a_small_file_takes_one_request_on_a_kept_connection(server):
    server.files.update({f"{i}": noise(100_000, i) for i in range(40)})
    urls = [f"{server.url}/{i}" for i in range(40)]
    pipe = pipeline_of(lambda: fn.readers.file(files=urls)[0], batch_size=1, prefetch_queue_depth=1)
    for _ in urls:
        pipe.run()
    assert [request.path for request in server.requests[:40]] == [f"/{i}" for i in range(40)]
    assert len({request.port for request in server.requests}) <= 2


def test_neighbours_in_a_shard_take_one_request(server, tmp_path):
    for i in range(70):  # more than a reader keeps open on a disk
        server.files[f"{i}.tar"] = shard(2)[0]
    assert headrace_command("wds2idx", f"{server.url}/0.tar?sig=1", cwd=tmp_path).returncode == 0
    paths, indexes = f"{server.url}/{{0..69}}.tar", [tmp_path / "0.idx"] * 70
    pipe = pipeline_of(lambda: shard_reader(paths, index_paths=indexes)[0], batch_size=140,
                       prefetch_queue_depth=1)  # fmt: skip
    pipe.build()
    server.requests.clear()
    pipe.schedule_run()
    pipe.share_outputs()
    assert len(server.requests) == 70


def test_scanning_a_shard_takes_few_requests(server):
    server.files["a.tar"] = shard(300, 30_000)[0]
    pipeline_of(lambda: shard_reader(f"{server.url}/a.tar")[0]).build()
    assert len(server.requests) < 10


def test_many_requests_are_in_flight(server):
    server.files["a"] = b"a"
    together = threading.Barrier(32)

    def answer(request):
        if 32 < len(server.requests) <= 64:  # by then the reads have their own threads
            together.wait(20)
        threading.Event().wait(0.002)
        return server.rightly(request)

    server.answer = answer
    files = [f"{server.url}/a"]
    pipe = pipeline_of(lambda: fn.readers.file(files=files)[0], batch_size=128, num_threads=1)
    pipe.run()
    assert not together.broken


def test_certificates_are_checked(nginx, monkeypatch):
    (nginx.root / "bucket").mkdir()
    (nginx.root / "bucket/a").write_bytes(b"a")
    monkeypatch.setenv("AWS_ENDPOINT_URL", nginx.https)
    for url in (f"{nginx.https}/bucket/a", "s3://bucket/a"):
        with pytest.raises(errors.ReadError, match=r"bucket/a.*certificate"):
            read_files(url)
    with monkeypatch.context() as patch:
        patch.setenv("DALI_S3_NO_VERIFY_SSL", "1")
        assert read_files("s3://bucket/a") == [b"a"]
    monkeypatch.setenv("AWS_CA_BUNDLE", nginx.certificate)
    assert read_files("s3://bucket/a") == [b"a"]

    monkeypatch.setenv("SSL_CERT_FILE", nginx.certificate)
    with pytest.raises(errors.ReadError, match=r"host ?name"):
        read_files(nginx.https.replace("127.0.0.1", "localhost") + "/bucket/a")
    with pytest.raises(errors.ReadError, match="not safe to follow"):
        read_files(f"{nginx.https}/to-http/")


def test_a_server_without_ranges_gives_whole_shards(nginx):
    content, samples = shard()
    (nginx.root / "a.tar").write_bytes(content)
    assert read_shards(f"{nginx.http}/no-ranges/a.tar") == samples


def test_what_http_cannot_do(nginx):
    with open(nginx.root / "a.tar", "wb") as too_large_to_hold:
        too_large_to_hold.truncate(2**30 + 1)
    with pytest.raises(errors.ReadError, match=r"no-ranges/a\.tar.*does not send ranges"):
        read_shards(f"{nginx.http}/no-ranges/a.tar")
    with pytest.raises(ValueError, match="HTTP has no listings"):
        read_files(file_root=nginx.http)
    refused = headrace_command(
        "tfrecord2idx", DATA / "index/records.tfrecord", f"{nginx.http}/a.idx"
    )
    assert "URLs are only read" in refused.stderr


def test_scan(s3):
    s3.put({"scan/cat/a.png": png(1), "scan/cat/b.png": b"bad", "scan/dog/a.png": png(2)})
    result = headrace_command("scan", "s3://data/scan")
    assert result.returncode == 1
    assert "cat/b.png" in result.stdout
    refused = headrace_command(
        "scan", "s3://data/scan", env={**os.environ, "AWS_SECRET_ACCESS_KEY": "x"}
    )
    assert refused.returncode == 2
    assert "SignatureDoesNotMatch" in refused.stderr

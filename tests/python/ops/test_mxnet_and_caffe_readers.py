import os
import random

import numpy as np
import pytest

from headrace import fn
from record_files import (
    RECORDIO_MAGIC,
    datum,
    image_record,
    read_bytes,
    read_epoch,
    tensor_protos,
    write_lmdb,
    write_recordio,
)

lmdb = pytest.importorskip("lmdb")


def read_lists(reader, **arguments):
    return [[part.tolist() for part in sample] for sample in read_epoch(reader, **arguments)]


def write_index(path, offsets):
    lines = [f"{key}\t{offset}\r\n" for key, offset in enumerate(offsets)]
    path.write_text("".join(reversed(lines)))
    return path


def test_recordio_with_every_kind_of_index(tmp_path):
    chance = random.Random(1)
    pieces = [RECORDIO_MAGIC, b"abcd", b"x", bytes(5000)]
    images = [b"".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(40)]
    labels = [[float(i), 0.5] if i % 3 else float(i) for i in range(40)]
    records = list(map(image_record, images, labels))
    paths = [tmp_path / "a.rec", tmp_path / "b.rec"]
    first, second = write_recordio(paths[0], records[:25]), write_recordio(paths[1], records[25:])
    joined = write_index(tmp_path / "ab", first + [paths[0].stat().st_size + at for at in second])
    apart = [write_index(tmp_path / "a", first), write_index(tmp_path / "b", second)]
    expected = [[i, np.float32(label).tobytes()] for i, label in zip(images, labels, strict=True)]
    for index in (None, joined, apart):
        assert read_bytes(fn.readers.mxnet, path=paths, index_path=index) == expected
    with pytest.raises(RuntimeError, match=r"a\.rec.*stale"):
        read_bytes(fn.mxnet_reader, path=paths, index_path=apart[::-1])


def test_bad_recordio(tmp_path):
    path = tmp_path / "a.rec"
    write_recordio(path, [b"short", image_record(bytes(100), 1.0)])
    with pytest.raises(RuntimeError, match=r"a\.rec.*too few"):
        read_bytes(fn.readers.mxnet, path=path)
    os.truncate(path, 60)
    with pytest.raises(RuntimeError, match=r"a\.rec.*cut short"):
        read_bytes(fn.readers.mxnet, path=path)


def test_an_edited_database_reads_as_liblmdb_reads_it(tmp_path):
    chance = random.Random(1)
    with lmdb.open(str(tmp_path), map_size=2**30, sync=False) as database:
        for _ in range(5):
            with database.begin(write=True) as transaction:
                for _ in range(300):
                    key = b"%0301d" % chance.randrange(1000)
                    data = chance.randbytes(chance.choice([1, 700, 2000, 9000]))
                    transaction.put(key, datum(data))
                    transaction.delete(b"%0301d" % chance.randrange(1000))
        assert database.stat()["depth"] >= 3
        with database.begin() as transaction:
            values = [value for _, value in transaction.cursor()]
    samples = read_bytes(fn.readers.caffe, path=tmp_path, label_available=False)
    assert [datum(data) for (data,) in samples] == values


def test_caffe(tmp_path):
    first = write_lmdb(tmp_path / "a", [datum(b"\1\2", -3), datum(b"\7"), datum(None, 5)])
    second = write_lmdb(tmp_path / "b", [datum(bytes(range(6)), 4, (3, 1, 2))], subdir=False)
    assert read_lists(fn.caffe_reader, path=[first, second]) == [
        [[1, 2], [-3]],
        [[7], []],
        [[], [5]],
        [[[[0, 1, 2], [3, 4, 5]]], [4]],
    ]
    assert read_lists(fn.readers.caffe, path=second, image_available=False) == [[[4]]]


def test_a_database_that_is_cut_short(tmp_path):
    write_lmdb(tmp_path, [datum(bytes(9000), i) for i in range(20)])
    for size in ((tmp_path / "data.mdb").stat().st_size - 4096, 9000, 4100, 0):
        os.truncate(tmp_path / "data.mdb", size)
        with pytest.raises(RuntimeError, match=r"data\.mdb.*cut short"):
            read_bytes(fn.readers.caffe, path=tmp_path)


@pytest.mark.parametrize(
    ("tensors", "arguments", "expected"),
    [
        ([np.int32([3])], {}, [np.int32([3])]),
        ([np.int32([1, 3])], {"label_type": 1, "num_labels": 4}, [np.int32([0, 1, 0, 1])]),
        ([np.float32([1, 3])], {"label_type": 2, "num_labels": 2}, [np.float32([1, 3])]),
        (
            [np.int32([2]), np.float32([0.5]), np.int32([1, 2, 3, 4])],
            {"label_type": 3, "num_labels": 3, "bbox": True},
            [np.float32([0, 0, 0.5]), np.int32([1, 2, 3, 4])],
        ),
        ([np.int64([[5], [-6]])], {"label_type": 4, "additional_inputs": 1}, [np.int64([5, -6])]),
    ],
)
def test_caffe2(tmp_path, tensors, arguments, expected):
    raw = np.arange(12, dtype=np.uint8).reshape(2, 2, 3)
    write_lmdb(tmp_path, [tensor_protos(b"\1\2", *tensors), tensor_protos(raw, *tensors)])
    samples = read_epoch(fn.readers.caffe2, path=tmp_path, **arguments)
    for sample, image in zip(samples, [np.uint8([1, 2]), raw], strict=True):
        for output, wanted in zip(sample, [image, *expected], strict=True):
            np.testing.assert_array_equal(output, wanted, strict=True)


def test_caffe2_records_that_do_not_fit(tmp_path):
    write_lmdb(tmp_path, [tensor_protos(b"x", np.int32([7]))])
    with pytest.raises(RuntimeError, match="class 7, but `num_labels` is 3"):
        read_epoch(fn.caffe2_reader, path=tmp_path, label_type=1, num_labels=3)
    with pytest.raises(RuntimeError, match=r"has 2 tensor.*call for 3"):
        read_epoch(fn.readers.caffe2, path=tmp_path, bbox=True)

import bz2
import random
from pathlib import Path

import numpy as np
import pytest

from headrace import Pipeline, cli, fn, ops
from headrace.tfrecord import FixedLenFeature, VarLenFeature, float32, int64, string
from helpers import pipeline_of, values_of
from record_files import example, read_bytes, read_epoch, write_tfrecord

RECORD = {"s": b"hello", "ss": [b"a", b"b"], "i": [1, 2, 3, 4, 5, -6], "one": 7, "f": [1.5, 2.5]}
TEXT = {"s": FixedLenFeature((), string, "")}
SAVED_BY_DALI = Path(__file__).parents[2] / "data/pipeline/tfrecord_by_dali.dali"


def read(path, features=TEXT, **arguments):
    return read_bytes(fn.readers.tfrecord, path=path, features=features, **arguments)


def indexed(path):
    assert cli.main(["tfrecord2idx", str(path), f"{path}.idx"]) == 0
    return Path(f"{path}.idx")


@pytest.fixture
def records(tmp_path):
    return Path(write_tfrecord(tmp_path / "a.tfr", [example(RECORD), example(RECORD, False)]))


@pytest.mark.parametrize(
    ("name", "feature", "expected"),
    [
        ("s", FixedLenFeature([1], string, ""), np.uint8(list(b"hello"))),
        ("s", VarLenFeature(string, ""), np.uint8(list(b"hello"))),
        ("one", FixedLenFeature([], int64, -1), np.int64(7)),
        ("i", FixedLenFeature([2, 3], int64, -1), np.int64([[1, 2, 3], [4, 5, -6]])),
        ("i", VarLenFeature([2], int64, -1), np.int64([[1, 2], [3, 4], [5, -6]])),
        ("f", VarLenFeature(float32, 0), np.float32([1.5, 2.5])),
        ("f", FixedLenFeature([3], float32, 0.1), np.float32([1.5, 2.5, 0.1])),
        ("absent", FixedLenFeature([1], int64, -1), np.int64([-1])),
        ("absent", FixedLenFeature([], string, "a;b"), np.uint8(list(b"a;b"))),
        ("absent", VarLenFeature([4], float32, 0.0), np.zeros((0, 4), np.float32)),
    ],
)
def test_features(records, name, feature, expected):
    packed, unpacked = read_epoch(fn.readers.tfrecord, path=records, features={name: feature})
    np.testing.assert_array_equal(packed[0], expected, strict=True)
    np.testing.assert_array_equal(unpacked[0], expected, strict=True)


@pytest.mark.parametrize(
    ("name", "feature", "cause"),
    [
        ("i", FixedLenFeature([2], int64, 0), "6 values do not fit"),
        ("i", VarLenFeature([4], int64, 0), "6 values do not fit"),
        ("i", VarLenFeature([0], int64, 0), "holds nothing"),
        ("i", FixedLenFeature([], string, ""), "declared as string, but stored as int64"),
        ("ss", FixedLenFeature([], string, ""), "holds 2 strings"),
    ],
)
def test_features_that_do_not_fit(records, name, feature, cause):
    with pytest.raises(RuntimeError, match=f'feature "{name}".*{cause}'):
        read(records, {name: feature})


def test_random_records_with_and_without_an_index(tmp_path):
    chance = random.Random(1)
    sizes = [0, 1, 1500, 1536, 5000, 70000]
    samples = [[chance.randbytes(chance.choice(sizes)) for _ in "ab"] for _ in range(90)]
    examples = [example({"b": b, "a": a}) for a, b in samples]
    paths = [write_tfrecord(tmp_path / str(i), examples[i : i + 45]) for i in (0, 45, 90)]
    features = dict.fromkeys("ab", TEXT["s"])
    assert read(paths, features) == samples
    assert read(paths, features, index_path=list(map(indexed, paths))) == samples


def test_checksums_are_those_of_the_crc32c_package(tmp_path):
    crc32c = pytest.importorskip("crc32c")
    record = example({"s": random.Random(1).randbytes(10_000)})
    data = Path(write_tfrecord(tmp_path / "a.tfr", [record])).read_bytes()
    rotated = (int.from_bytes(data[-4:], "little") - 0xA282EAD8) % 2**32
    assert (rotated << 15 | rotated >> 17) % 2**32 == crc32c.crc32c(record)
    assert read(tmp_path / "a.tfr") == [[record[-10_000:]]]


def test_indexes(tmp_path):
    path = write_tfrecord(tmp_path / "a.tfr", [example(RECORD)] * 2)
    size, index = len(example(RECORD)) + 16, indexed(path)
    assert index.read_text() == f"0 {size}\n{size} {size}\n"
    index.write_bytes(f"\ufeff0\t{size} \r\n\r\n{size}  {size}".encode())
    assert read(path, index_path=index) == [[b"hello"]] * 2
    write_tfrecord(path, [example(RECORD)] * 3)
    with pytest.warns(Warning, match="stale"):
        read(path, index_path=index)
    write_tfrecord(path, [example({"s": b"other"})] * 30)
    with pytest.raises(RuntimeError, match=r"a\.tfr\.idx.*line 1.*stale"):
        read(path, index_path=index)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: data.replace(b"hello", b"jello"), "checksum"),
        (bz2.compress, "compressed with bzip2"),
        (lambda data: bytes(64), "not a TFRecord"),
    ],
)
def test_bad_files(records, damage, cause):
    records.write_bytes(damage(records.read_bytes()))
    with pytest.raises(RuntimeError, match=rf"a\.tfr.*{cause}"):
        read(records)


def test_every_name_gives_a_dict(records):
    makers = [fn.tfrecord_reader, lambda **a: ops.readers.TFRecord(**a)()]
    for make in [*makers, lambda **a: ops.TFRecordReader(**a)(name="Reader")]:
        pipe = pipeline_of(lambda make=make: make(path=records, features=TEXT)["s"])
        assert pipe.run()[0][0].source_info() == f"{records} at index 0"


def test_saved_pipelines(records, monkeypatch):
    monkeypatch.chdir(records.parent)
    features = {
        "s": FixedLenFeature((), string, "d"),
        "i": VarLenFeature(int64, -1),
        "f": FixedLenFeature([2], float32, 0.5),
    }
    pipe = pipeline_of(lambda: tuple(fn.readers.tfrecord(path="a.tfr", features=features).values()))
    ours, theirs = pipe.serialize(), SAVED_BY_DALI.read_bytes()
    start = theirs.index(b"\x08features\x12\x08TFRecord")
    assert theirs[start : theirs.index(b"@\x00@\x00@\x01", start)] in ours
    assert b"readers___TFRecord" in ours

    indexed(records)
    for saved in (ours, theirs):
        assert values_of(Pipeline.deserialize(saved).run()) == [
            [list(b"hello")] * 2,
            [RECORD["i"]] * 2,
            [RECORD["f"]] * 2,
        ]

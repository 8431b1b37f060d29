"""`shuffle_after_epoch` and its seed, for lists of files and for records that are packed."""

import itertools

import numpy as np
import pytest
from reading import build

import record_files
from headrace import errors, fn, pipeline_def, tfrecord

FILES = [range(0, 3), range(3, 8), range(8, 9), range(9, 14), range(14, 16), range(16, 20)]
PACKED = ["webdataset", "tfrecord", "mxnet"]


def write_reader(kind, folder):
    """A reader whose first output is the number of the record, as a byte."""
    paths = [str(folder / f"{i}") for i in range(len(FILES))]
    if kind == "webdataset":
        for path, numbers in zip(paths, FILES, strict=True):
            record_files.write_tar(path, [(f"{n}.bin", bytes([n])) for n in numbers])
        return lambda **options: fn.readers.webdataset(paths=paths, ext=["bin"], **options)
    if kind == "tfrecord":
        for path, numbers in zip(paths, FILES, strict=True):
            examples = [record_files.example({"n": bytes([n])}) for n in numbers]
            record_files.write_tfrecord(path, examples)
        features = {"n": tfrecord.FixedLenFeature((), tfrecord.string, "")}
        return lambda **options: fn.readers.tfrecord(path=paths, features=features, **options)["n"]
    if kind == "mxnet":
        for path, numbers in zip(paths, FILES, strict=True):
            records = [record_files.image_record(bytes([n]), 0) for n in numbers]
            record_files.write_recordio(path, records)
        return lambda **options: fn.readers.mxnet(path=paths, **options)[0]
    names = [f"{n}.npy" for n in range(20)]
    for n, name in enumerate(names):
        np.save(folder / name, np.uint8([n]))
    return lambda **options: fn.readers.numpy(file_root=folder, files=names, **options)


def epochs(reader, size=20, **options):
    pipe = build(reader, batch_size=size, shuffle_after_epoch=True, **options)
    return [pipe.run()[0].as_array().ravel().tolist() for _ in range(4)]


@pytest.mark.parametrize("kind", PACKED)
def test_whole_files_change_places(tmp_path, kind):
    reader = write_reader(kind, tmp_path)
    orders = epochs(reader)
    allowed = {tuple(itertools.chain(*files)) for files in itertools.permutations(FILES)}
    assert len({*map(tuple, orders)} & allowed) == 4

    halves = [epochs(reader, 10, num_shards=2, shard_id=i, seed=i) for i in range(2)]
    assert [first + second for first, second in zip(*halves, strict=True)] == orders

    for mixed, order in zip(
        epochs(reader, random_shuffle=True, initial_fill=3), orders, strict=True
    ):
        assert mixed != order and sorted(mixed) == sorted(order)
        assert all(order.index(n) < place + 3 for place, n in enumerate(mixed))


@pytest.mark.parametrize("kind", [*PACKED, "numpy"])
def test_only_its_own_seed_changes_the_orders(tmp_path, kind):
    reader = write_reader(kind, tmp_path)
    plain, one, two = (epochs(reader, shuffle_after_epoch_seed=s) for s in (None, 1, -(2**40)))
    assert plain == epochs(reader, seed=9)
    assert one == epochs(reader, shuffle_after_epoch_seed=1, seed=9)
    assert len({tuple(order) for order in plain + one + two}) == 12


@pytest.mark.parametrize("kind", ["webdataset", "numpy"])
def test_a_checkpoint_resumes_only_with_the_same_seed(tmp_path, kind):
    reader = write_reader(kind, tmp_path)

    @pipeline_def(batch_size=7, num_threads=1, enable_checkpointing=True)
    def shuffled(order):
        return reader(shuffle_after_epoch=True, shuffle_after_epoch_seed=order)

    pipe = shuffled(5)
    for _ in range(4):
        pipe.run()
    state = pipe.checkpoint()
    resumed = shuffled(5, checkpoint=state)
    for _ in range(4):
        np.testing.assert_array_equal(resumed.run()[0].as_array(), pipe.run()[0].as_array())
    with pytest.raises(errors.Error, match="other sharding or shuffling"):
        shuffled(6, checkpoint=state).run()

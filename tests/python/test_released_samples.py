"""Indexes, manifests and Loader states that a release wrote still give that release's batches.

The samples of saved pipelines and checkpoints are tested beside those features.
"""

import json
import pickle
from pathlib import Path

import pytest

from headrace import Loader, cli, fn, pipeline_def, tfrecord, types
from record_files import read_bytes

DATA = Path(__file__).parents[1] / "data"
SHARD, RECORDS = DATA / "index/shard.tar", DATA / "index/records.tfrecord"
SAMPLES = [[b"x" * 3 * i, b"%d" % i] for i in range(1, 12)]

# Each has a Loader's arguments, its state after two steps of epoch 1, and what the release gave
# from there to the end of epoch 2.
STATES = json.loads((DATA / "loader_state/format_1.json").read_text())


def test_the_webdataset_index_still_reads():
    index = SHARD.with_suffix(".idx")
    found = read_bytes(fn.readers.webdataset, paths=SHARD, index_paths=index, ext=["bin", "cls"])
    assert found == SAMPLES


def test_the_tfrecord_index_still_reads():
    index = RECORDS.with_suffix(".idx")
    features = dict.fromkeys(["bin", "cls"], tfrecord.FixedLenFeature((), tfrecord.string, ""))
    found = read_bytes(fn.readers.tfrecord, path=RECORDS, index_path=index, features=features)
    assert found == SAMPLES


@pytest.mark.parametrize(("command", "data"), [("wds2idx", SHARD), ("tfrecord2idx", RECORDS)])
def test_indexes_are_still_written_alike(tmp_path, command, data):
    assert cli.main([command, str(data), str(tmp_path / "index")]) == 0
    assert (tmp_path / "index").read_bytes() == data.with_suffix(".idx").read_bytes()


@pipeline_def(batch_size=2, num_threads=2)
def labels_and_numbers():
    label = fn.readers.webdataset(paths=SHARD, ext=["cls"])
    return label, fn.random.uniform(values=list(range(1000)))


def make_loader(arguments):
    return Loader(labels_and_numbers(), framework="numpy", ragged=[0], **arguments)


def steps_of(loader):
    return [
        [[int(label.tobytes()) for label in labels], drawn.tolist()] for labels, drawn in loader
    ]


@pytest.mark.parametrize("name", STATES)
def test_loader_state_format_1_still_resumes(name):
    loader = make_loader(STATES[name]["arguments"])
    loader.load_state_dict(STATES[name]["state"])
    assert loader.state_dict() == STATES[name]["state"]
    assert steps_of(loader) + steps_of(loader) == STATES[name]["steps"]


@pytest.mark.parametrize("name", ["shard", "records"])
def test_manifest_format_1_still_reads(name):
    manifest = DATA / f"index/{name}.manifest"
    features = dict.fromkeys(["bin", "cls"], tfrecord.FixedLenFeature((), tfrecord.string, ""))
    if name == "shard":
        assert read_bytes(fn.readers.webdataset, paths=manifest, ext=["bin", "cls"]) == SAMPLES
    else:
        assert read_bytes(fn.readers.tfrecord, path=manifest, features=features) == SAMPLES


@pipeline_def(batch_size=2, num_threads=2)
def mixed_labels_and_numbers(weights):
    paths = [SHARD.with_suffix(".manifest")] * 3
    label = fn.readers.webdataset(paths=paths, ext=["cls"])
    if weights:
        other = fn.readers.webdataset(paths=[SHARD, SHARD], ext=["cls"], streaming=True)
        label = fn.mixture(label, other, weights=weights)
    return label, fn.random.uniform(values=list(range(1000)))


def make_block_loader(weights, arguments):
    return Loader(mixed_labels_and_numbers(weights), framework="numpy", ragged=[0], **arguments)


# As STATES, but another number of ranks has saved them.
BLOCK_STATES = json.loads((DATA / "loader_state/format_2.json").read_text())


@pytest.mark.parametrize("name", BLOCK_STATES)
def test_loader_state_format_2_still_resumes(name):
    saved = BLOCK_STATES[name]
    loader = make_block_loader(saved["weights"], saved["arguments"])
    loader.load_state_dict(saved["state"])
    assert steps_of(loader) + steps_of(loader) == saved["steps"]


def test_pickled_enums_still_load():
    assert pickle.loads(b"cheadrace._enums\nDALIDataType\n(I9\ntR.") is types.FLOAT

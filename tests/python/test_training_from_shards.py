"""The ImageNet pipeline on WebDataset shards and TFRecord files, also when they fail."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest

import headrace
from headrace import fn, pipeline_def, tfrecord, types
from helpers import pipeline_of, samples_of, values_of
from numbered_images import BAD, COUNT, GOOD, write_numbered_images
from record_files import example, write_tar, write_tfrecord


class WebDataset:
    @staticmethod
    def write(path, samples):
        members = []
        for label, image in samples:
            members += [(f"{label}.jpg", image), (f"{label}.cls", np.int64(label).tobytes())]
        return write_tar(path, members)

    @staticmethod
    def read(paths, **options):
        dtypes = [types.UINT8, types.INT64]
        return fn.readers.webdataset(paths=paths, ext=["jpg", "cls"], dtypes=dtypes, **options)


class TfRecord:
    @staticmethod
    def write(path, samples):
        return write_tfrecord(path, [example({"label": i, "image": data}) for i, data in samples])

    @staticmethod
    def read(paths, **options):
        features = {
            "label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
            "image": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        }
        nodes = fn.readers.tfrecord(path=paths, features=features, **options)
        return nodes["image"], nodes["label"]


@pytest.fixture(params=[WebDataset, TfRecord])
def format(request):
    return request.param


def write_shards(format, folder, damaged=False):
    files = write_numbered_images(folder, damaged)
    samples = [(i, file.read_bytes() if file.exists() else b"") for i, file in enumerate(files)]
    return [format.write(folder / f"shard-{i}", samples[i : i + 7]) for i in range(0, COUNT, 7)]


@pipeline_def(batch_size=5, num_threads=2, seed=1)
def training(format, paths, device="cpu", **options):
    encoded, labels = format.read(paths, name="Reader", **options)
    images = fn.decoders.image_random_crop(encoded, device="mixed" if device == "gpu" else "cpu")
    images = fn.resize(images, size=(16, 16))
    mirror = fn.random.coin_flip()
    return fn.crop_mirror_normalize(images, std=10.0, mirror=mirror, dtype=types.FLOAT), labels


def checked_labels(outputs):
    images, labels = map(np.stack, map(samples_of, outputs))
    np.testing.assert_allclose(images.mean(axis=(1, 2, 3)), labels[:, 0], atol=0.3)
    return labels[:, 0].tolist()


def take(pipe, batches):
    return [label for _ in range(batches) for label in checked_labels(pipe.run())]


def test_ranks_share_an_epoch(format, tmp_path, device):
    paths = write_shards(format, tmp_path)
    options = {"random_shuffle": True, "num_shards": 2}
    ranks = [take(training(format, paths, device, shard_id=i, **options), 2) for i in range(2)]
    assert sorted(ranks[0] + ranks[1]) == list(range(COUNT)) != ranks[0] + ranks[1]


@pytest.mark.filterwarnings("ignore:skipped")
def test_bad_samples_are_skipped_and_named(format, tmp_path, device):
    paths = write_shards(format, tmp_path, damaged=True)
    pipe = training(format, paths, device, on_error="skip")
    assert take(pipe, 6) == GOOD * 2
    for sample, i in zip(pipe.skipped_samples(), BAD, strict=True):
        assert sample.source.startswith(paths[i // 7])


def test_a_checkpoint_resumes_on_the_same_data_only(format, tmp_path, device):
    paths = write_shards(format, tmp_path)
    options = {"random_shuffle": True, "enable_checkpointing": True}
    pipe = training(format, paths, device, **options)
    take(pipe, 3)
    saved = pipe.checkpoint()
    resumed = training(format, paths, device, checkpoint=saved, **options)
    assert all(values_of(resumed.run()) == values_of(pipe.run()) for _ in range(3))
    with pytest.raises(RuntimeError, match="another data set"):
        training(format, paths[::-1], device, checkpoint=saved, **options).run()


def test_the_loader_gives_each_sample_once(format, tmp_path, device):
    pipe = training(format, write_shards(format, tmp_path), device)
    steps = headrace.Loader(pipe, shuffle=True, framework=None)
    labels = [label for step in steps for label in checked_labels(step)]
    assert sorted(labels) == list(range(COUNT)) != labels


def rewrite(path):
    Path(path).write_bytes(Path(path).read_bytes()[::-1])
    os.utime(path, (1, 1))  # the clock may not have moved since the first write


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (os.unlink, "deleted|no such file"),
        (lambda path: os.truncate(path, 100), "shrunk"),
        (rewrite, "rewritten"),
    ],
)
def test_a_shard_that_changes_is_named(format, tmp_path, fault, cause):
    paths = write_shards(format, tmp_path)
    pipe = training(format, paths)
    take(pipe, 4)
    fault(paths[1])
    with pytest.raises(RuntimeError, match=f"shard-7.*({cause})"):
        take(pipe, 50)


def test_ten_thousand_shards_with_1024_descriptors(format, tmp_path):
    originals = [format.write(tmp_path / f"original-{i}", [(i, b"x")]) for i in range(7)]
    paths = [tmp_path / str(i) for i in range(10_000)]
    for i, path in enumerate(paths):
        os.link(originals[i % 7], path)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    try:
        pipe = pipeline_of(lambda: format.read(paths)[1], batch_size=2000)
        labels = [label for _ in range(5) for (label,) in values_of(pipe.run())[0]]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert labels == [i % 7 for i in range(10_000)]

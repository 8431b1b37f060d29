import warnings

import numpy as np
import pytest
from PIL import Image

from headrace import Pipeline, fn, pipeline_def
from helpers import samples_of
from numbered_images import BAD, GOOD, write_numbered_images

pytestmark = pytest.mark.filterwarnings("ignore:skipped")


@pytest.fixture
def files(tmp_path):
    return write_numbered_images(tmp_path, damaged=True)


@pipeline_def(batch_size=4, num_threads=2, seed=1, on_error="skip")
def graph(files, device="cpu"):
    encoded, labels = fn.readers.file(files=files, name="Reader")
    images = fn.decoders.image(encoded, device="mixed" if device == "gpu" else "cpu")
    return fn.resize(images, size=(8, 8)), labels, fn.random.uniform()


def take(pipe, count):
    """Each sample's label and random number, once its image is seen to belong to the label."""
    seen = []
    for _ in range(count):
        outputs = pipe.run()
        assert all(len(batch) == 4 and batch.is_dense_tensor() for batch in outputs)
        for image, label, number in zip(*map(samples_of, outputs), strict=True):
            assert abs(image.mean() - 10 * label[0]) < 2
            seen.append((int(label[0]), float(number)))
    return seen


def test_bad_samples_give_way_to_the_next_good_ones(files, device):
    runs = [
        take(graph(files, device, num_threads=threads, prefetch_queue_depth=depth), 12)
        for threads, depth in [(1, 1), (4, 2), (3, 5)]
    ]
    assert [label for label, _ in runs[0]] == (GOOD * 4)[:48]
    assert runs[0] == runs[1] == runs[2]


def test_each_is_logged_once_and_listed_with_its_cause(files, device):
    pipe = graph(files, device)
    with warnings.catch_warnings(record=True) as logged:
        warnings.simplefilter("always")
        take(pipe, 12)
    skipped = pipe.skipped_samples()
    assert [sample.source for sample in skipped] == [str(files[i]) for i in BAD]
    assert len(logged) == len(BAD)
    for sample, warning, cause in zip(skipped, logged, BAD.values(), strict=True):
        assert cause in sample.cause.lower()
        assert sample.source in str(warning.message)


def test_the_default_raises(files):
    with pytest.raises(RuntimeError, match=r"2\.jpg.*empty"):
        graph(files, on_error="raise").run()
    with pytest.raises(ValueError, match='"raise" or "skip"'):
        graph(files, on_error="ignore")


def test_the_budget_turns_failures_into_an_error(files):
    take(graph(files, max_skipped=len(BAD)), 12)
    with pytest.raises(RuntimeError, match=r"more than `max_skipped`=2 .*5\.jpg"):
        take(graph(files, max_skipped=2), 2)


def test_a_bad_file_that_pads_the_last_batch_counts_once(files):
    @pipeline_def(batch_size=8, num_threads=2, on_error="skip", max_skipped=1)
    def padded():
        encoded, labels = fn.readers.file(files=[files[0], files[2]], pad_last_batch=True)
        return fn.decoders.image(encoded), labels

    assert padded().run()[1].as_array().ravel().tolist() == [0] * 8


def test_a_data_set_with_nothing_good_does_not_loop_for_ever(files):
    with pytest.raises(RuntimeError, match="max_skipped"):
        graph([files[2]]).run()


def test_mistakes_in_the_graph_are_not_skipped(files):
    @pipeline_def(batch_size=2, num_threads=1, on_error="skip")
    def too_large():
        return fn.crop(fn.decoders.image(fn.readers.file(files=files)[0]), crop=(99, 99))

    with pytest.raises(RuntimeError, match=r"fn\.crop"):
        too_large().run()


@pytest.mark.parametrize("done", range(6))
def test_a_checkpoint_continues_exactly(files, done):
    pipe = graph(files, enable_checkpointing=True)
    take(pipe, done)
    assert take(graph(files, checkpoint=pipe.checkpoint()), 6) == take(pipe, 6)


def test_a_saved_pipeline_still_skips(files):
    assert take(Pipeline.deserialize(graph(files).serialize()), 3) == take(graph(files), 3)


def test_a_fed_batch_is_filled_up_from_itself(files, device):
    @pipeline_def(batch_size=4, num_threads=2, on_error="skip")
    def fed():
        encoded = fn.external_source(name="encoded")
        return fn.decoders.image(encoded, device="mixed" if device == "gpu" else "cpu")

    def run(*numbers):
        (images,) = pipe.run(encoded=[np.fromfile(files[i], np.uint8) for i in numbers])
        return [round(image.mean() / 10) for image in samples_of(images)]

    pipe = fed()
    assert run(1, 2, 3, 4) == [1, 3, 3, 1]
    with pytest.raises(RuntimeError, match="no sample of the batch is good"):
        run(2, 4)
    assert run(0, 1) == [0, 1]
    assert len(pipe.skipped_samples()) == 2  # though each was fed twice


def test_ragged_outputs_keep_their_shapes(tmp_path, device):
    for width in (1, 2, 3):
        Image.new("RGB", (width, 1)).save(tmp_path / f"{width}.png")

    @pipeline_def(batch_size=3, num_threads=2, on_error="skip")
    def ragged():
        encoded, _ = fn.readers.file(files=[tmp_path / f"{i}.png" for i in range(4)])
        return fn.decoders.image(encoded, device="mixed" if device == "gpu" else "cpu")

    assert ragged().run()[0].shape() == [(1, 1, 3), (1, 2, 3), (1, 3, 3)]


@pytest.mark.parametrize("pad_last_batch", [False, True])
def test_an_iterator_keeps_its_epochs_in_step(files, pad_last_batch):
    pytorch = pytest.importorskip("headrace.plugin.pytorch")

    @pipeline_def(batch_size=4, num_threads=2, on_error="skip")
    def padded():
        count = 14 if pad_last_batch else 12
        encoded, labels = fn.readers.file(
            files=files[:count], pad_last_batch=pad_last_batch, name="Reader"
        )
        return fn.resize(fn.decoders.image(encoded), size=(2, 2)), labels

    iterator = pytorch.DALIClassificationIterator(
        padded(), reader_name="Reader", last_batch_policy=pytorch.LastBatchPolicy.PARTIAL
    )
    expected = [0, 1, 3, 3, 6, 6, 6, 7, 8, 9, 10, 8] + [12, 13] * pad_last_batch
    for _ in range(3):
        assert [int(label) for (step,) in iterator for label in step["label"]] == expected


@pytest.mark.parametrize("done", range(1, 5))
def test_an_iterator_has_full_batches_after_a_plain_run_that_skipped(files, done):
    pytorch = pytest.importorskip("headrace.plugin.pytorch")
    pipe = graph(files, enable_checkpointing=True)
    seen = [label for label, _ in take(pipe, done)]
    resumed = graph(files, checkpoint=pipe.checkpoint())
    for (batch,) in pytorch.DALIGenericIterator(resumed, ["image", "label", "number"], size=20):
        assert len(batch["label"]) == 4
        seen += batch["label"].ravel().tolist()
    assert list(dict.fromkeys(seen)) == GOOD

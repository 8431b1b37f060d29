"""Batches that are read and sent early, and wait for memory on the GPU."""

import numpy as np
import pytest

from headrace import fn
from helpers import pipeline_of, values_of
from numbered_images import write_numbered_images

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("ignore:skipped")]

SIDE = 9000
SCRATCH_BYTES = 2 * SIDE * SIDE * 3


def heavy_pipeline(files, depth):
    """The GPU is the slow side, and no third batch has room on it."""

    def graph():
        jpegs, labels = fn.readers.file(files=[str(file) for file in files], random_shuffle=True)
        large = fn.resize(fn.decoders.image_random_crop(jpegs, device="mixed"), size=(SIDE, SIDE))
        return fn.reductions.sum(large), labels.gpu(), fn.reshape(jpegs, shape=[-1])

    return pipeline_of(graph, prefetch_queue_depth=depth, seed=1, on_error="skip")


@pytest.mark.parametrize("damaged", [False, True])
def test_changes_no_result_and_takes_no_more_scratch_memory(tmp_path, damaged):
    files = write_numbered_images(tmp_path, damaged)
    plain, ahead = heavy_pipeline(files, 1), heavy_pipeline(files, 2)
    batches = [ahead.run() for _ in range(60)]
    for outputs in batches:
        assert values_of(outputs) == values_of(plain.run())
    # Skipping makes a batch span two iterations.
    assert SCRATCH_BYTES < ahead.stats().gpu_bytes < (3.5 if damaged else 2.5) * SCRATCH_BYTES


def test_outputs_outlive_a_pipeline_that_ends_with_batches_waiting(tmp_path):
    files = write_numbered_images(tmp_path)
    for count in range(8, 20, 3):
        pipe = heavy_pipeline(files, 2)
        for _ in range(count):
            _, labels, contents = pipe.run()
        del pipe
        for i, label in enumerate(labels.as_cpu().as_array().ravel()):
            assert np.asarray(contents.at(i)).tobytes() == files[label].read_bytes()

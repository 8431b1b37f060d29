"""JAX runs far ahead of the GPU, and may drop a batch while the steps that read it are queued."""

import itertools

import numpy as np
import pytest

from headrace import Loader, fn, pipeline_def, types
from numbered_images import write_numbered_images

pytestmark = pytest.mark.gpu


def test_a_dropped_batch_is_intact_until_its_step_has_run(tmp_path, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU")

    @pipeline_def(batch_size=4, num_threads=2)
    def graph():
        encoded, labels = fn.readers.file(files=write_numbered_images(tmp_path))
        images = fn.decoders.image(encoded, device="mixed")
        return fn.resize(images, size=(64, 64), dtype=types.FLOAT), labels

    @jax.jit
    def delay(x):
        for _ in range(30):
            x = jax.numpy.tanh(x @ x)
        return x

    brightness = jax.jit(lambda images, x: images.mean((1, 2, 3)) + 0 * x[0, 0])
    loader, x, seen = Loader(graph(), framework="jax"), jax.numpy.eye(4096), []
    for images, labels in itertools.islice((s for _ in itertools.count() for s in loader), 40):
        x = delay(x)
        seen.append((brightness(images, x), labels))
    for means, labels in seen:
        assert np.abs(np.asarray(means) - 1 - 10 * np.ravel(labels)).max() < 1.5

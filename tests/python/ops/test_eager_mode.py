"""`experimental.eager`: operators on TensorLists."""

import numpy as np
import pytest

from headrace.experimental import eager
from headrace.tensors import TensorListCPU, TensorListGPU
from helpers import samples_of, values_of

IMAGES = [np.arange(n * 12, dtype=np.uint8).reshape(n, 4, 3) for n in (1, 2, 5)]


def test_operators(device):
    mirror = TensorListCPU(np.array([1, 0, 1], np.int32))
    flipped = eager.flip(TensorListCPU(IMAGES, "HWC"), horizontal=mirror, device=device)
    assert type(flipped) is {"cpu": TensorListCPU, "gpu": TensorListGPU}[device]
    assert flipped.layout() == "HWC"
    expected = [IMAGES[0][:, ::-1], IMAGES[1], IMAGES[2][:, ::-1]]
    assert values_of([flipped]) == [[image.tolist() for image in expected]]
    sums = eager.reductions.sum(flipped, axis_names="HW")
    assert type(sums) is type(flipped)
    assert values_of([sums]) == [[image.sum((0, 1)).tolist() for image in IMAGES]]


def test_inputs_and_batch_sizes():
    assert values_of([eager.copy(np.eye(2)), eager.copy(IMAGES[:1])]) == [
        [[1, 0], [0, 1]],
        [IMAGES[0].tolist()],
    ]
    assert values_of([eager.ones(shape=[1], batch_size=2)]) == [[[1], [1]]]
    with pytest.raises(ValueError, match=r"eager\.ones: without inputs, it needs a `batch_size`"):
        eager.ones()
    with pytest.raises(ValueError, match=r"batch sizes differ: \[2, 3\]"):
        eager.cat(IMAGES, IMAGES[:2])
    with pytest.raises(KeyError, match="did you mean `vertical`"):
        eager.flip(IMAGES, vertcal=1)


def test_arithmetic_only_when_it_is_on(device):
    batch = eager.copy(IMAGES, device=device)
    with eager.arithmetic():
        assert eager.arithmetic.enabled
        result = np.array([1, 2, 3]) * batch - 1.5 + (batch > 5)
        with eager.arithmetic(False), pytest.raises(TypeError):
            _ = batch + 1
        root = eager.math.clamp(-batch * 0 + batch, lo=2, hi=9)
    for found, clamped, image in zip(samples_of(result), samples_of(root), IMAGES, strict=True):
        expected = ([1, 2, 3] * image - 1.5 + (image > 5)).astype(np.float32)
        np.testing.assert_array_equal(found, expected, strict=True)
        np.testing.assert_array_equal(clamped, image.clip(2, 9))
    with pytest.raises(TypeError):
        _ = batch + 1


def test_forced_cpu_moves_gpu_calls(monkeypatch):
    monkeypatch.setenv("HEADRACE_DEVICE", "cpu")
    copied = eager.copy(IMAGES, device="gpu")
    assert copied.device_id() is None
    assert values_of([copied]) == [[image.tolist() for image in IMAGES]]


def test_random_state(device):
    def draws(seed, where):
        state = eager.rng_state(seed)
        calls = [state.random.coin_flip(shape=32, batch_size=2, device=where) for _ in range(2)]
        return values_of(calls)

    first, second = draws(1, device)
    assert [first, second] == draws(1, "cpu") != draws(2, device)
    assert first != second
    assert first[0] != first[1]
    assert not hasattr(eager, "random")
    assert not hasattr(eager.rng_state(), "flip")


@pytest.mark.parametrize(
    ("options", "epochs"),
    [
        ({}, ["012 345 6", "012 345 6"]),
        ({"pad_last_batch": True}, ["012 345 666", "012 345 666"]),
        ({"num_shards": 2}, ["012", "345 6", "012"]),
        ({"num_shards": 2, "shard_id": 1, "stick_to_shard": True}, ["345 6", "345 6"]),
    ],
)
def test_readers_are_iterators(tmp_path, options, epochs):
    for i in range(7):
        (tmp_path / str(i)).write_text(str(i))
    files = [str(tmp_path / str(i)) for i in range(7)]
    reader = eager.readers.file(files=files, batch_size=3, **options)
    for epoch in epochs:
        assert len(reader) == len(epoch.split())
        assert [data.as_array().tobytes().decode() for data, _ in reader] == epoch.split()

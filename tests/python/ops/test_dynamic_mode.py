"""`experimental.dynamic`: tensors, batches, and operators on them."""

import operator
import os

import numpy as np
import pytest
from PIL import Image

import headrace.experimental.dynamic as ndd
from headrace import types
from headrace._eager import cache

IMAGES = [np.arange(n * 12, dtype=np.uint8).reshape(n, 4, 3) for n in (2, 3, 5)]


def same(found, expected):
    """A tensor is one array, and a batch is a list of them."""
    assert isinstance(found, ndd.Batch if isinstance(expected, list) else ndd.Tensor)
    pairs = zip(found, expected, strict=True) if isinstance(expected, list) else [(found, expected)]
    for tensor, array in pairs:
        np.testing.assert_array_equal(np.asarray(tensor.cpu()), array, strict=True)


def test_making_tensors(device):
    same(ndd.tensor([[1, 2]], device=device), np.int32([[1, 2]]))
    same(ndd.tensor(0.1, device=device), np.float32(0.1))
    same(ndd.tensor(2**40), np.int64(2**40))
    same(ndd.float64([0.1], device=device), np.float64([0.1]))
    same(ndd.tensor(np.array([1.5, 300]), ndd.uint8, device), np.uint8([2, 255]))
    tensor = ndd.as_tensor(IMAGES[0].astype(np.int16), layout="HWC", device=device)
    assert (tensor.shape, tensor.ndim, tensor.size, tensor.nbytes) == ((2, 4, 3), 3, 24, 48)
    assert (tensor.dtype, tensor.layout, tensor.device) == (ndd.int16, "HWC", ndd.Device(device))
    assert tensor[1, 2, 0].item() == 18
    assert tensor[0, 0, 1] and not tensor[0, 0, 0]
    assert hasattr(tensor, "__cuda_array_interface__") == (device == "gpu")
    assert ndd.Device.from_dlpack(tensor) == tensor.device


def test_sharing_and_copying():
    array = np.zeros((2, 2))
    shared = [ndd.as_tensor(array), ndd.as_tensor(ndd.as_batch(array))]
    copies = [ndd.tensor(array), ndd.batch(array), shared[0].to_device("cpu", force_copy=True)]
    copies.append(ndd.reshape(array, shape=[4]))
    array += 1
    assert all(np.shares_memory(np.from_dlpack(tensor), array) for tensor in shared)
    assert not any(np.asarray(copy).any() for copy in copies)


def test_making_batches(device):
    batch = ndd.batch(IMAGES, device=device, layout="HWC")
    assert (batch.batch_size, batch.ndim, batch.shape) == (3, 3, [i.shape for i in IMAGES])
    same(batch.select(-1), IMAGES[2])
    same(batch.tensors[1], IMAGES[1])
    same(batch.select([2, 0]), [IMAGES[2], IMAGES[0]])
    same(ndd.copy(batch.select(slice(None, None, -2))), IMAGES[::-2])
    assert ndd.as_tensor(batch.select([0, 0])).layout == "NHWC"
    same(ndd.batch([1, 2.5], device=device), [np.float32(1), np.float32(2.5)])
    same(ndd.Batch.broadcast([1], 2, device), [np.int32([1])] * 2)
    assert batch.select([]).dtype == ndd.uint8
    with pytest.raises(ValueError, match="different shapes"):
        ndd.as_tensor(batch)
    with pytest.raises(IndexError, match="has no sample 3"):
        batch.select(3)


@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.int64, np.float16, np.float64])
def test_padding_a_batch_to_a_tensor(device, dtype):
    samples = [np.ones(shape, dtype) for shape in [(1, 3), (2, 1), (0, 2)]]
    expected = np.stack([np.pad(s, [(0, 2 - len(s)), (0, 3 - s.shape[1])]) for s in samples])
    batch = ndd.batch(samples, device=device, layout="HW")
    for make in (ndd.tensor, ndd.as_tensor):
        same(make(batch, pad=True), expected)
    assert ndd.tensor(batch, pad=True).layout == "NHW"


def test_a_batchs_tensors():
    batch = ndd.batch(IMAGES)
    assert batch.select(...) is batch
    same(batch.tensors.select([2, 1]).as_batch(), IMAGES[:0:-1])
    same(batch.tensors[1:].tolist()[0], IMAGES[1])
    first = [np.asarray(batch.tensors.as_batch(copy).select(0)) for copy in (False, True)]
    assert [np.shares_memory(each, np.asarray(batch.select(0))) for each in first] == [True, False]


def test_operators_on_samples_and_batches(device):
    tensor = ndd.tensor(IMAGES[0], layout="HWC", device=device)
    same(ndd.flip(tensor), IMAGES[0][:, ::-1])
    same(ndd.flip(tensor, batch_size=2, horizontal=0), [IMAGES[0]] * 2)
    same(ndd.flip(tensor, horizontal=ndd.batch([0, 1])), [IMAGES[0], IMAGES[0][:, ::-1]])
    same(ndd.cat(ndd.batch(IMAGES), tensor), [np.concatenate([i, IMAGES[0]]) for i in IMAGES])
    same(ndd.cast(IMAGES[1], dtype=ndd.float16, device=device), IMAGES[1].astype(np.float16))
    same(
        ndd.transpose(tensor, perm=ndd.tensor([2, 0, 1], device=device)),
        IMAGES[0].transpose(2, 0, 1),
    )
    same(ndd.ops.Flip(device=device, vertical=1)(tensor, horizontal=0), IMAGES[0][::-1])
    shift = np.float32([[1, 0, 1], [0, 1, 0]])
    same(ndd.warp_affine(tensor, matrix=shift)[:, :3], IMAGES[0][:, 1:])
    assert ndd.flip(tensor).device == tensor.device


@pytest.mark.parametrize(
    "name",
    "add sub mul floordiv mod and_ or_ xor lshift eq ne lt le gt ge".split(),  # noqa: SIM905
)
def test_arithmetic(device, name):
    function = getattr(operator, name)
    arrays = [np.int32([[1, 5, 7]]), np.int32([[2, 3, 4], [9, 3, 1]])]
    batch = ndd.batch(arrays, device=device)
    same(function(batch, 3), [function(array, 3) for array in arrays])
    same(function(9, batch.select(1)), function(9, arrays[1]))
    same(function(arrays[0], batch), [function(arrays[0], array) for array in arrays])


def test_math(device):
    tensor = ndd.tensor([4, 9], device=device)
    same(ndd.math.clamp(-tensor / 2, lo=-3, hi=0), np.float32([-2, -3]))
    same(ndd.math.max(tensor, ndd.batch([5, 1])), [np.int32([5, 9]), np.int32([4, 9])])
    assert (tensor == None) is False  # noqa: E711


def test_indexing(device):
    batch = ndd.batch(IMAGES, device=device, layout="HWC")
    for key in [1, (slice(1, None), -1), (..., 0), (None, slice(None, None, -1)), ...]:
        same(batch.select(2)[key], IMAGES[2][key])
        same(batch.slice[key], [image[key] for image in IMAGES])
    rows = ndd.batch([0, 2, 4])
    expected = [image[row:, 1] for image, row in zip(IMAGES, (0, 2, 4), strict=True)]
    same(batch.slice[rows:, ndd.tensor(1)], expected)
    assert [row.shape for row in batch.select(0)] == [(4, 3)] * 2
    with pytest.raises(IndexError):
        batch.slice[2]


def test_random_numbers(device):
    def draw(**options):
        return np.asarray(ndd.random.coin_flip(shape=64, **options).cpu()).tolist()

    rng = ndd.random.RNG(3)
    first, twin = draw(rng=rng, device=device, batch_size=2), rng.clone()
    assert first[0] != first[1]
    assert draw(rng=rng) == draw(rng=twin, device=device) != first[0]
    rng.seed = 3
    assert draw(rng=rng, batch_size=2) == first
    ndd.random.set_seed(3)
    assert ndd.random.get_default_rng().seed == 3
    assert draw(batch_size=2) == first
    assert draw(seed=1) != draw(seed=1)
    many = np.asarray(ndd.random.uniform(rng=rng, batch_size=4000, range=(0, 1)))
    assert abs(many.mean() - 0.5) < 0.02


def test_reading_and_decoding(tmp_path, device):
    paths = [tmp_path / f"{i}.png" for i in range(3)]
    for path, image in zip(paths, IMAGES, strict=True):
        Image.fromarray(image).save(path)
    same(ndd.imread(paths, device=device), IMAGES)
    same(ndd.imread([ndd.tensor(os.fsencode(paths[0])), *paths[1:]]), IMAGES)
    same(ndd.imread(str(paths[1]), output_type=types.BGR), IMAGES[1][..., ::-1])

    reader = ndd.readers.File(files=paths)
    for _ in range(2):
        samples = list(reader.next_epoch())
        assert [label.item() for _, label in samples] == [0, 1, 2]
    same(ndd.decoders.image(samples[2][0], device=device), IMAGES[2])
    with pytest.raises(ValueError, match="cannot change to 2"):
        reader.next_epoch(2)
    for padded, last in [(False, [2, 0]), (True, [2, 2])]:
        epoch = ndd.readers.File(files=paths, pad_last_batch=padded).next_epoch(batch_size=2)
        assert [np.asarray(labels).ravel().tolist() for _, labels in epoch] == [[0, 1], last]
    with pytest.raises(FileNotFoundError, match=r"absent\.png"):
        ndd.imread(tmp_path / "absent.png")


def test_types_devices_and_contexts():
    assert ndd.dtype("f16") == ndd.dtype(np.float16) == ndd.dtype(types.FLOAT16) == ndd.float16
    assert ndd.dtype("u8") is ndd.tensor(IMAGES[0]).dtype is ndd.uint8
    assert ndd.type_id(ndd.dtype(ndd.DType.Kind.signed, 8)) is types.INT8
    assert (str(ndd.uint8), ndd.bfloat16.exponent_bits, ndd.bool.bytes) == ("u8", 8, 1)
    with pytest.raises(TypeError, match="cannot hold bfloat16"):
        ndd.bfloat16([1])
    assert ndd.device("cuda:1") == ndd.Device("gpu", 1) != ndd.Device("gpu:0")
    with pytest.raises(ValueError, match="not 'tpu'"):
        ndd.Device("tpu")
    with ndd.EvalMode.deferred, ndd.EvalContext(num_threads=1, device_id=3) as context:
        assert (ndd.EvalMode.current(), ndd.EvalContext.current()) == (
            ndd.EvalMode.deferred,
            context,
        )
        assert ndd.Device("gpu").device_id == 3
        same((ndd.tensor(1) + 1).evaluate(), np.int32(2))
    assert ndd.EvalContext.current() is ndd.EvalContext.default()


@pytest.mark.parametrize(
    ("version", "name", "number"), [("1.53", "cpu:0", 0), ("2.4", "cpu", None)]
)
def test_the_number_of_the_cpu(monkeypatch, version, name, number):
    monkeypatch.setenv("HEADRACE_DALI_VERSION", version)
    device = (ndd.tensor(1) + 1).device
    assert (str(device), device.device_id, device) == (name, number, ndd.Device.CPU)


def test_the_cache_and_the_threads_are_bounded(device):
    def draw():
        return ndd.random.normal(rng=ndd.random.RNG(1), device=device).item()

    first, threads = draw(), len(os.listdir("/proc/self/task"))
    for size in range(1, 2 * cache.MOST_PIPELINES):
        assert ndd.zeros(shape=[size], device=device).shape == (size,)
    assert len(cache.pipelines) == cache.MOST_PIPELINES
    assert len(os.listdir("/proc/self/task")) < threads + 20
    assert draw() == draw() == first


def test_errors_name_the_call():
    with pytest.raises(ValueError, match=r"dynamic\.cat: the batch sizes differ"):
        ndd.cat(ndd.batch(IMAGES), ndd.batch(IMAGES[:2]))
    with pytest.raises(TypeError, match=r"dynamic\.flip: input 0: expected an array"):
        ndd.flip("a.jpg")
    with pytest.raises(RuntimeError, match=r"dynamic\.cast: .*`dtype`"):
        ndd.cast(IMAGES[0], dtype=ndd.batch([1]))
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(ndd.batch([1]))


@pytest.mark.gpu
def test_gpu_data_is_not_read_by_mistake():
    tensor = ndd.tensor(IMAGES[0]).gpu()
    with pytest.raises(TypeError, match=r"`cpu\(\)` copies it"):
        np.asarray(tensor)
    with pytest.raises(ValueError, match="input 0 is on the GPU"):
        ndd.flip(tensor, device="cpu")

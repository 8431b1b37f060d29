import numpy as np
import pytest
from iterator_helpers import numbers

from headrace import fn, types
from headrace.errors import BadTypeError, BadValueError, Error
from helpers import apply, pipeline_of

torch = pytest.importorskip("torch")
plugin = pytest.importorskip("headrace.plugin.pytorch")
PARTIAL = plugin.LastBatchPolicy.PARTIAL


@pytest.fixture
def torch_device(device):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return "cuda" if device == "gpu" else "cpu"


def placed(node, device):
    return node.gpu() if device == "gpu" else node


def test_steps_that_are_kept_never_change(device, torch_device):
    def graph():
        labels = numbers(50, pad_last_batch=True)
        return fn.cast(placed(labels, device), dtype=types.FLOAT16), labels

    iterator = plugin.DALIClassificationIterator(
        pipeline_of(graph, batch_size=4), reader_name="r", last_batch_policy=PARTIAL
    )
    steps = [step for _ in range(2) for (step,) in iterator]
    data = torch.cat([step["data"] for step in steps])
    assert (data.dtype, data.device.type) == (torch.float16, torch_device)
    assert data.flatten().tolist() == [*range(50)] * 2
    assert torch.cat([step["label"] for step in steps]).flatten().tolist() == [*range(50)] * 2


def test_tensors_share_no_memory_that_is_used_again(device, torch_device):
    array = np.zeros((2, 3), np.int32)

    def graph():
        source = fn.external_source(lambda: array, no_copy=True, device=device)
        return source, source, types.Constant(np.zeros(3, np.int32), device=device)

    iterator = plugin.DALIGenericIterator(pipeline_of(graph), ["a", "b", "constant"])
    for _ in range(5):
        for tensor in next(iterator)[0].values():
            assert not tensor.any()
            tensor += 1


@pytest.mark.gpu
@pytest.mark.parametrize("device", ["gpu"])
def test_memory_waits_for_the_consumers_stream(device, torch_device):
    pipe = pipeline_of(lambda: fn.external_source(lambda i: np.full((2, 1 << 16), i)).gpu())
    iterator, sums = plugin.DALIGenericIterator(pipe, ["x"]), []
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.ones(2, 1 << 16, dtype=torch.int64, device="cuda").max()  # loads the kernel
        torch.cuda._sleep(300_000_000)
        for _ in range(20):
            sums.append(next(iterator)[0]["x"].max())
    torch.cuda.synchronize()
    assert [int(value) for value in sums] == [*range(20)]


@pytest.mark.parametrize("size", [3, 2])
@pytest.mark.parametrize("shapes", [[(2,), (0,), (3,)], [(1, 2), (3, 1), (2, 2)], [(), (), ()]])
def test_ragged_outputs(device, torch_device, shapes, size):
    rng = np.random.default_rng(1)
    samples = [np.asarray(rng.random(shape), np.float32) for shape in shapes]

    def graph():
        ragged = fn.external_source(lambda: samples, device=device)
        return ragged, ragged, fn.external_source(lambda: np.arange(3))

    Ragged = plugin.DALIRaggedIterator
    ((step,),) = Ragged(
        pipeline_of(graph, batch_size=3),
        ["list", "coo", "dense"],
        size,
        output_types=[Ragged.SPARSE_LIST_TAG, Ragged.SPARSE_COO_TAG, Ragged.DENSE_TAG],
        last_batch_policy=PARTIAL,
    )
    padded = np.zeros((3, *np.max(shapes, axis=0).astype(int)), np.float32)
    for i, sample in enumerate(samples):
        padded[(i, *map(slice, sample.shape))] = sample
    assert [tensor.tolist() for tensor in step["list"]] == [s.tolist() for s in samples[:size]]
    assert step["coo"].to_dense().tolist() == padded[:size].tolist()
    assert step["dense"].tolist() == [*range(size)]


def test_outputs_that_do_not_fit():
    def ragged():
        return pipeline_of(lambda: fn.external_source(lambda: [np.ones(1), np.ones(2)]))

    with pytest.raises(Error, match=r'output "x": .*shape'):
        next(plugin.DALIGenericIterator(ragged(), ["x"]))
    with pytest.raises(BadValueError, match=r"2 name\(s\) for 1 output"):
        next(plugin.DALIGenericIterator(ragged(), ["x", "y"]))
    with pytest.raises(BadValueError, match="must differ"):
        plugin.DALIGenericIterator(ragged(), ["x", "x"])
    with pytest.raises(BadValueError, match="`output_types` needs"):
        plugin.DALIRaggedIterator(ragged(), ["x"], output_types=["csr"])


def test_feed_ndarray(device, torch_device):
    (batch,) = pipeline_of(lambda: placed(numbers(4), device)).run()
    streams = [None, 0, torch.cuda.Stream()] if device == "gpu" else [None]
    for stream in streams:
        for source in batch, batch.as_tensor():
            target = torch.empty(2, 2, dtype=torch.int32, device=torch_device)[:, :1]
            assert plugin.feed_ndarray(source, target, stream) is target
            if device == "gpu":
                torch.cuda.synchronize()
            assert target.tolist() == [[0], [1]]
    with pytest.raises(BadTypeError, match=r"torch\.int32, but `arr` is torch\.float32"):
        plugin.feed_ndarray(batch, torch.empty(2, 1))
    with pytest.raises(BadValueError, match=r"shape \[2, 1\], but `arr` has \[2\]"):
        plugin.feed_ndarray(batch, torch.empty(2, dtype=torch.int32))


def test_what_dali_asserts_is_an_assertion_error_too():
    pipe = pipeline_of(lambda: numbers(4))
    (batch,) = pipe.run()
    for call in (
        lambda: plugin.feed_ndarray(batch, torch.empty(2, 1)),
        lambda: plugin.feed_ndarray(batch, torch.empty(2, dtype=torch.int32)),
        lambda: plugin.DALIGenericIterator(pipe, ["x", "x"]),
        lambda: plugin.DALIRaggedIterator(pipe, ["x"], output_types=["csr"]),
    ):
        with pytest.raises(AssertionError):
            call()


def test_torch_python_function(device, torch_device):
    samples = [np.float32([[1, 2]]), np.float32([[3], [4]])]
    weight = torch.tensor(2.0, requires_grad=True)

    def scale(tensor):
        assert tensor.device.type == torch_device
        return (tensor * weight).T

    def scale_all(tensors):
        return [scale(tensor) for tensor in tensors]

    for graph in (
        lambda x: plugin.fn.torch_python_function(x, function=scale),
        plugin.TorchPythonFunction(scale_all, device=device, batch_processing=True),
    ):
        assert [s.tolist() for s in apply(graph, samples, device=device)] == [[[2], [4]], [[6, 8]]]

"""`plugin.paddle`, against a Paddle that is not among the project's requirements."""

import numpy as np
import pytest
from iterator_helpers import numbers, reading

from headrace import fn
from headrace.errors import Error
from helpers import pipeline_of, run_graph

paddle = pytest.importorskip("paddle")
plugin = pytest.importorskip("headrace.plugin.paddle")
PARTIAL = plugin.LastBatchPolicy.PARTIAL


def test_steps_are_tensors_that_stay_valid():
    def graph():
        labels = numbers(10)
        return labels * 0.5, labels

    pipe = pipeline_of(graph, batch_size=4)
    iterator = plugin.DALIClassificationIterator(pipe, reader_name="r", last_batch_policy=PARTIAL)
    steps = [step for (step,) in iterator]
    assert len(list(iterator)) == 3
    assert [step["label"].shape() for step in steps] == [[4, 1], [4, 1], [2, 1]]
    data = paddle.concat([paddle.to_tensor(step["data"]) for step in steps])
    assert data.dtype == paddle.float32 and data.flatten().tolist() == [n / 2 for n in range(10)]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int16", "int64", "float16", "float64"])
def test_types(dtype):
    batch = np.array([[0, 1], [1, 1]], dtype)
    pipe = pipeline_of(lambda: fn.external_source([batch]))
    ((step,),) = plugin.DALIGenericIterator(pipe, ["x"])
    np.testing.assert_array_equal(np.array(step["x"]), batch, strict=True)


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("count", [3, 2])
def test_lod_tensors_join_the_outer_axes(level, count):
    rng = np.random.default_rng(level)
    shapes = [(2, 3, 4), (0, 3, 4), (1, 3 if level == 1 else 5, 4)]
    samples = [rng.random(shape, np.float32) for shape in shapes]
    pipe = pipeline_of(lambda: fn.external_source(lambda: samples), batch_size=3)
    ((step,),) = plugin.DALIGenericIterator(pipe, [("x", level)], count, last_batch_policy=PARTIAL)
    rows = [sample.reshape(-1, *shapes[0][level:]) for sample in samples[:count]]
    np.testing.assert_array_equal(np.array(step["x"]), np.concatenate(rows))
    offsets = [[0, 2, 2, 3], [0, 3, 6, 11]] if count == 3 else [[0, 2, 2], [0, 3, 6]]
    assert step["x"].lod() == offsets[:level]


@pytest.mark.parametrize("level, message", [(0, "shape"), (1, "must agree"), (3, "that many axes")])
def test_samples_that_do_not_fit_their_level(level, message):
    pipe = pipeline_of(lambda: fn.external_source([[np.zeros((1, 2)), np.zeros((1, 3))]]))
    with pytest.raises(Error, match=f'output "x": .*{message}'):
        next(plugin.DALIGenericIterator(pipe, [("x", level)]))
    with pytest.raises(Error, match="must differ"):
        plugin.DALIGenericIterator(reading(), ["x", ("x", level)])


def test_feed_ndarray_copies_to_an_address():
    (batch,) = run_graph(lambda x: x, [np.float32([1, 2]), np.float32([3, 4])])
    tensor = paddle.zeros([2, 2])
    assert plugin.feed_ndarray(batch, tensor.data_ptr()) == tensor.data_ptr()
    assert tensor.tolist() == [[1, 2], [3, 4]]

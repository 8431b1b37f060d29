"""Defining and driving pipelines. Sequences of batches and calls were recorded from DALI 1.53."""

import gc
import inspect
import pickle
import threading

import numpy as np
import pytest

import headrace
from headrace import Pipeline, fn, ops, pipeline_def, types
from headrace.data_node import DataNode
from helpers import pipeline_of, values_of


def counting(stop=None, calls=None):
    def source(iteration):
        if calls is not None:
            calls.append(iteration)
        if iteration == stop:
            raise StopIteration
        return np.full(2, iteration)

    return lambda: fn.external_source(source)


def test_positional_options_and_their_attributes():
    pipe = Pipeline(8, 3, 0, 5, True, {"cpu_size": 3, "gpu_size": 2})
    assert (pipe.batch_size, pipe.max_batch_size, pipe.num_threads) == (8, 8, 3)
    assert (pipe.device_id, pipe.seed, pipe.cpu_queue_size, pipe.exec_separated) == (0, 5, 3, True)
    unset = Pipeline(1, 1, types.CPU_ONLY_DEVICE_ID, -1)
    assert unset.device_id is None and unset.seed is None


@pytest.mark.parametrize(
    "options, error, text",
    [
        ({"batch_size": None}, ValueError, "needs a `batch_size`"),
        ({"batch_size": 0}, ValueError, "`batch_size` must be positive"),
        ({"batch_size": 2**40}, ValueError, "does not fit"),
        ({"num_threads": "2"}, TypeError, "`num_threads` must be an integer"),
        ({"prefetch_queue_depth": 0}, ValueError, "`prefetch_queue_depth` must be positive"),
        ({"prefetch_queue_depth": None}, ValueError, "must be a positive integer, not None$"),
        ({"output_ndim": [1, 2]}, ValueError, "2 entries for 1 output"),
        ({"output_dtype": types.FLOAT}, RuntimeError, "float32"),
        ({"output_ndim": 3}, RuntimeError, "3"),
    ],
)
def test_bad_options(options, error, text):
    with pytest.raises(error, match=text):
        pipeline_of(counting(), **options).run()


def test_subclass_with_define_graph_and_iter_setup():
    class Legacy(Pipeline):
        def __init__(self):
            super().__init__(2, 1, None, seed=3)
            self.input = ops.ExternalSource()
            self.cast = ops.Cast(dtype=types.FLOAT)
            # Names that ours must not depend on.
            self.device = self.graph = self.options = self._state = self._runner = self._pipe = 0
            self.batches = iter([[np.uint8(1), np.uint8(2)], [np.uint8(3)]])

        def define_graph(self):
            assert Pipeline.current() is self
            self.data = self.input()
            return [self.cast(self.data), self.data]

        def iter_setup(self):
            self.feed_input(self.data, next(self.batches))

    pipe = Legacy()
    floats, raw = pipe.run()
    assert (floats.dtype, raw.dtype) == (types.FLOAT, types.UINT8)
    assert floats.as_array().tolist() == [1, 2]
    assert values_of(pipe.run()) == [[3], [3]]
    with pytest.raises(StopIteration):
        pipe.run()
    assert Pipeline.current() is None


def test_pipeline_def_splits_its_arguments():
    @pipeline_def(batch_size=2, num_threads=1, seed=9)
    def constant(value, seed=3):
        """Some words."""
        return value, seed

    pipe = constant(7, batch_size=1, seed=5)
    assert values_of(pipe.run()) == [[7], [5]]
    assert pipe.seed == 9
    assert constant.__doc__ == "Some words." and "value" in inspect.signature(constant).parameters
    with pytest.raises(TypeError, match="bach_size"):
        constant(7, bach_size=1)


def test_bare_pipeline_def_on_a_method():
    class Data:
        value = 4

        @headrace.pipeline.experimental.pipeline_def
        def make(self):
            return [types.Constant([self.value]), fn.random.coin_flip(probability=1)]

    assert values_of(Data().make(batch_size=1, num_threads=1).run()) == [[[4]], [1]]


def test_bad_outputs():
    with pytest.raises(TypeError, match="output 0 is a list"):
        pipeline_of(lambda: ([fn.random.coin_flip(), fn.random.coin_flip()], 1))
    with pytest.raises(TypeError, match=r"output 1 .* NoneType"):
        pipeline_of(lambda: (1, None))
    with pytest.raises(NotImplementedError, match="no outputs"):
        Pipeline(1, 1).build()
    with pytest.raises(RuntimeError, match='named "a"'):
        pipeline_of(lambda: [fn.random.uniform(name="a"), fn.random.uniform(name="a")]).build()


@pytest.mark.parametrize(
    "options, first, second",
    [
        ({}, [0, 1], [0, 1, 2]),
        ({"prefetch_queue_depth": 1}, [0], [0, 1]),
        ({"exec_async": False, "exec_pipelined": False}, [0], [0, 1]),
    ],
)
def test_sources_run_ahead_by_the_depth(options, first, second):
    calls = []
    pipe = pipeline_of(counting(calls=calls), **options)
    pipe.build()
    assert calls == []
    pipe.run()
    assert calls == first
    pipe.run()
    assert calls == second


def test_reset_acts_only_once_a_source_has_ended():
    pipe = pipeline_of(counting(stop=3))
    seen = [values_of(pipe.run())[0][0]]
    pipe.reset()
    seen += [values_of(pipe.run())[0][0] for _ in range(2)]
    for _ in range(2):
        with pytest.raises(StopIteration):
            pipe.run()
    pipe.reset()
    assert [*seen, values_of(pipe.run())[0][0]] == [0, 1, 2, 0]


def test_scheduled_interface():
    calls = []
    pipe = pipeline_of(counting(calls=calls))
    with pytest.raises(StopIteration):
        pipe.share_outputs()
    pipe.schedule_run()
    assert calls == [0, 1] and not pipe.empty()
    first = pipe.share_outputs()
    pipe.release_outputs()
    assert values_of(pipe.share_outputs()) == [[1, 1]] and pipe.empty()
    pipe.schedule_run()
    assert values_of(pipe.outputs()) == [[2, 2]] and calls == [0, 1, 2]
    assert values_of(first) == [[0, 0]]


def test_outputs_outlive_later_runs_and_the_pipeline():
    pipe = pipeline_of(lambda: fn.external_source(lambda i: np.full((2, 50_000), i)))
    arrays = [pipe.run()[0].as_array() for _ in range(10)]
    del pipe
    gc.collect()
    assert all((array == i).all() for i, array in enumerate(arrays))


def test_reader_meta(tmp_path):
    (tmp_path / "a").write_bytes(b"x")
    pipe = pipeline_of(
        lambda: fn.readers.file(
            files=[tmp_path / "a"] * 10, name="r", num_shards=3, shard_id=1, pad_last_batch=True
        )
    )
    assert pipe.epoch_size() == {"r": 12} and pipe.epoch_size("r") == 12
    assert pipe.reader_meta("r") == {
        "epoch_size": 10,
        "epoch_size_padded": 12,
        "number_of_shards": 3,
        "shard_id": 1,
        "pad_last_batch": True,
        "stick_to_shard": False,
    }
    with pytest.raises(RuntimeError, match='no reader named "x"'):
        pipe.epoch_size("x")


def test_each_thread_has_its_own_current_pipeline():
    seen = []
    with Pipeline(1, 1):
        thread = threading.Thread(target=lambda: seen.append(Pipeline.current()))
        thread.start()
        thread.join()
    assert seen == [None]


class Draws(Pipeline):
    def __init__(self):
        super().__init__(batch_size=2, num_threads=1, seed=1)

    def define_graph(self):
        return fn.random.uniform()


def test_a_pipeline_can_be_pickled_before_its_graph_is_defined():
    copy = pickle.loads(pickle.dumps(Draws()))
    assert copy.run()[0].as_array().tolist() == Draws().run()[0].as_array().tolist()


def test_a_node_without_an_operator_is_named():
    with pytest.raises(RuntimeError, match=r"no operator produces DataNode\(name='x'"):
        pipeline_def(lambda: DataNode("x") + 1, batch_size=1, num_threads=1)().build()


def test_a_constant_of_an_absurd_shape_is_refused():
    with pytest.raises(ValueError, match=r"`shape` is .* far too large"):
        types.Constant(1, shape=[2**70])

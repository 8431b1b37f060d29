"""A plugin's operators behave like built-in ones."""

import inspect

import numpy as np
import pytest
from plugin_builds import SOURCES, compile_plugin

from headrace import Pipeline, fn, ops, plugin_manager
from headrace.experimental import dynamic, eager
from helpers import apply, pipeline_of, run_graph, samples_of, values_of


@pytest.fixture(scope="module", autouse=True)
def kit(tmp_path_factory):
    path = tmp_path_factory.mktemp("kit") / "libkit.so"
    plugin_manager.load_library(compile_plugin(path, "-std=c++17", SOURCES / "kit.cc"))


def numbers(**options):
    return fn.kit.numbers(count=10, **options)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float16, np.float32])
def test_arguments_for_each_sample_and_several_outputs(dtype):
    random = np.random.default_rng(1)
    batch = [random.integers(0, 200, (i, 3)).astype(dtype) for i in range(9)]
    factors = [np.array(i - 2, np.float32) for i in range(9)]
    scaled, sizes = run_graph(lambda x, f: fn.kit.scale(x, factor=f, shift=3), batch, factors)
    assert scaled.layout() == "HW"
    assert sizes.as_array().tolist() == [x.size for x in batch]
    for got, x, factor in zip(samples_of(scaled), batch, factors, strict=True):
        wanted = x.astype(np.float32) * factor + 3
        np.testing.assert_array_equal(got, wanted.clip(0, 255) if dtype == np.uint8 else wanted)


def test_an_output_keeps_nothing_of_earlier_iterations():
    pipe = pipeline_of(lambda: fn.kit.fickle())
    for turn in range(8):
        (batch,) = pipe.run()
        shape, is_described = [4 - turn % 4] * (1 + turn % 3), turn % 2 == 0
        assert batch.layout() == "X" * len(shape) * is_described
        for i, sample in enumerate(batch):
            assert sample.source_info() == f"turn {turn}" * is_described
            np.testing.assert_array_equal(sample, np.full(shape, turn + i, np.int32), strict=True)


def test_names_docs_and_traces():
    assert "Scales samples." in ops.kit.Scale.__doc__
    assert inspect.signature(fn.kit.scale).parameters["shift"].default == 0
    pipe = pipeline_of(lambda: ops.kit.Scale(factor=1, name="s")(np.zeros((2, 3), np.uint8))[0])
    pipe.run()
    assert pipe.traces() == {"s": {"shape": "2 x 3"}}


@pytest.mark.parametrize(
    ("graph", "error", "words"),
    [
        (lambda x: fn.kit.scale(x, factor=1, shif=1), KeyError, "shif"),
        (lambda x: fn.kit.scale(x), RuntimeError, "`factor` is required"),
        (lambda x: fn.kit.scale(x, x, factor=1), ValueError, "input"),
        (lambda x: fn.kit.counter(words=x), TypeError, "words"),
        (lambda x: fn.kit.counter(words="x" * 100), RuntimeError, "too many letters"),
        (lambda x: fn.kit.scale(x, factor=x), RuntimeError, "`factor` must give one float"),
        (lambda x: fn.kit.scale(x, factor=1), RuntimeError, "(?s)cannot scale int32.*test_plugin_"),
        (lambda x: fn.kit.deep.reverse(x), RuntimeError, "is int32, and cannot be accessed as"),
    ],
)
def test_mistakes(graph, error, words):
    with pytest.raises(error, match=words):
        run_graph(graph, [np.zeros(1, np.int32)] * 2)


def test_sample_by_sample():
    batch = [np.arange(n, dtype=np.uint8) for n in (3, 1, 70, 0)]
    got = apply(fn.kit.deep.reverse, batch[:3])
    assert [x.tolist() for x in got] == [x[::-1].tolist() for x in batch[:3]]
    with pytest.raises(RuntimeError, match="nothing to reverse in sample 3"):
        apply(fn.kit.deep.reverse, batch)


def test_an_input_may_be_kept_for_later():
    pipe = pipeline_of(lambda: tuple(fn.kit.delay(numbers())))
    for i in range(5):
        before = 2 * max(i - 1, 0)
        assert values_of(pipe.run()) == [[before, before + 1], [2 * i, 2 * i + 1]]


def test_outputs_that_depend_on_an_argument():
    pipe = pipeline_of(lambda: tuple(fn.kit.counter(**{"lambda": 2}, name="c")))
    assert values_of(pipe.run()) == [[3, 4], [5, 6]]
    assert pipe.reader_meta("c")["epoch_size"] == 7


def test_saved_pipelines():
    saved = pipeline_of(lambda: fn.kit.counter(words=["abcd", "e"]) + numbers()).serialize()
    assert values_of(Pipeline.deserialize(saved).run()) == [[5, 7]]


def test_conditionals():
    def graph():
        x = fn.cast(numbers(), dtype=np.float32)
        y = fn.reshape(x, shape=[1], layout="W")
        if x < 3:
            y = fn.kit.scale(y, factor=10)[0]
        return y

    pipe = pipeline_of(graph, enable_conditionals=True)
    assert [values_of(pipe.run())[0] for _ in range(3)] == [[[0], [10]], [[20], [3]], [[4], [5]]]


def test_without_a_graph():
    batch = [np.arange(3, dtype=np.uint8)]
    assert values_of([eager.kit.deep.reverse(batch)]) == [[[2, 1, 0]]]
    scaled, size = dynamic.kit.scale(np.ones((1, 2), np.float32), factor=dynamic.tensor(3.0))
    assert (np.asarray(scaled).tolist(), size.item()) == ([[3, 3]], 2)

    # Only an object or a pipeline keeps an operator's state.
    assert [dynamic.kit.numbers(count=10).item() for _ in range(2)] == [0, 0]
    kept = dynamic.ops.kit.Numbers(count=10)
    assert [kept().item() for _ in range(2)] == [0, 1]
    pipe = pipeline_of(lambda: (numbers(), fn.kit.counter(name="c")), debug=True)
    assert pipe.reader_meta("c")["epoch_size"] == 7
    assert [values_of(pipe.run())[0] for _ in range(2)] == [[0, 1], [2, 3]]


def test_checkpoints():
    def graph():
        return fn.kit.counter(), numbers(random_shuffle=True)

    pipe = pipeline_of(graph, enable_checkpointing=True)
    pipe.run()
    resumed = pipeline_of(graph, enable_checkpointing=True, checkpoint=pipe.checkpoint())
    for _ in range(8):
        assert values_of(resumed.run()) == values_of(pipe.run())


def test_a_source_is_sharded_and_shuffled():
    pipe = pipeline_of(lambda: numbers(num_shards=2, shard_id=1), batch_size=5)
    (batch,) = pipe.run()
    assert batch.as_array().tolist() == [5, 6, 7, 8, 9]
    assert batch[0].source_info() == "number 5"
    (order,) = values_of(pipeline_of(lambda: numbers(random_shuffle=True), batch_size=10).run())
    assert sorted(order) == list(range(10)) != order


@pytest.mark.gpu
def test_a_mixed_operator():
    pipe = pipeline_of(lambda: fn.kit.upload(numbers(), device="mixed"))
    assert [values_of(pipe.run())[0] for _ in range(5)] == [[i, i + 1] for i in range(0, 10, 2)]

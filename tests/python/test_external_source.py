"""External sources. Sequences of batches were recorded from DALI 1.53."""

import threading
import time
import weakref

import numpy as np
import pytest

from headrace import fn, ops, types
from headrace.tensors import TensorListCPU
from helpers import pipeline_of, samples_of, values_of

END = "end"


def transcript(pipe, runs):
    """The first output of each run, with a reset after each end of an epoch."""
    seen = []
    for _ in range(runs):
        try:
            seen.append(values_of(pipe.run())[0])
        except StopIteration:
            seen.append(END)
            pipe.reset()
    return seen


def two_batches():
    yield np.array([0])
    yield np.array([1])


@pytest.mark.parametrize("depth", [1, 2, 5])
@pytest.mark.parametrize("source", [two_batches, list(two_batches())])
@pytest.mark.parametrize(
    "cycle, expected",
    [
        (None, [[0], [1], END, END, END]),
        ("quiet", [[0], [1], [0], [1], [0]]),
        (True, [[0], [1], [0], [1], [0]]),
        ("raise", [[0], [1], END, [0], [1]]),
    ],
)
def test_cycling(source, cycle, expected, depth):
    pipe = pipeline_of(lambda: fn.external_source(source, cycle=cycle), prefetch_queue_depth=depth)
    assert transcript(pipe, 5) == expected


@pytest.mark.parametrize(
    "cycle, expected",
    [("raise", [[0, 1], [2, 3], END, [0, 1]]), ("quiet", [[0, 1], [2, 3], [4, 0], [1, 2]])],
)
def test_iterable_of_samples(cycle, expected):
    pipe = pipeline_of(lambda: fn.external_source(np.arange(5), batch=False, cycle=cycle))
    assert transcript(pipe, 4) == expected


def test_sample_info():
    def source(info):
        if info.idx_in_epoch == 5:
            raise StopIteration
        return np.array([info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx])

    assert transcript(pipeline_of(lambda: fn.external_source(source, batch=False)), 4) == [
        [[0, 0, 0, 0], [1, 1, 0, 0]],
        [[2, 0, 1, 0], [3, 1, 1, 0]],
        END,
        [[0, 0, 0, 1], [1, 1, 0, 1]],
    ]


def test_batch_info():
    def source(info):
        if info.iteration == 2:
            raise StopIteration
        return np.array([info.iteration, info.epoch_idx])

    pipe = pipeline_of(lambda: ops.ExternalSource(source, batch_info=True)())
    assert transcript(pipe, 4) == [[0, 0], [1, 0], END, [0, 1]]


@pytest.mark.parametrize("batch", [True, False])
def test_several_outputs_of_which_one_is_unused(batch, device):
    def source():
        sample = np.ones((1, 2), np.uint8), "never looked at", np.float32(5)
        return [[part] * 2 for part in sample] if batch else sample

    def graph():
        dtypes = [types.UINT8, None, types.FLOAT]
        nodes = fn.external_source(
            source, 3, batch=batch, layout=["HW"], dtype=dtypes, device=device
        )
        fn.external_source(lambda: 1 / 0)
        return nodes[0], nodes[2]

    with pytest.warns(RuntimeWarning, match="does not use outputs"):
        outputs = pipeline_of(graph).run()
    assert values_of(outputs) == [[[[1, 1]]] * 2, [5, 5]]
    assert [output.layout() for output in outputs] == ["HW", ""]


def test_a_failing_source_loses_no_batch_of_another():
    failures = [KeyError("once")]

    def flaky(iteration):
        if iteration == 1 and failures:
            raise failures.pop()
        return np.array([iteration])

    pipe = pipeline_of(lambda: (fn.external_source(two_batches), fn.external_source(flaky)))
    with pytest.raises(KeyError, match="once"):
        pipe.run()
    assert [values_of(pipe.run()) for _ in range(2)] == [[[0], [0]], [[1], [1]]]


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_one_batch_fed_per_run(depth, device):
    def graph():
        fn.external_source(name="unused")
        return fn.external_source(name="x", device=device)

    pipe = pipeline_of(graph, prefetch_queue_depth=depth)
    for i in range(5):
        data = np.full((2, 1), i)
        pipe.feed_input("x", data, layout="C")
        pipe.feed_input("unused", data)
        data[:] = -1
        (output,) = pipe.run()
        assert values_of([output]) == [[[i], [i]]] and output.layout() == "C"
    with pytest.raises(IndexError, match="x"):
        pipe.run()
    assert values_of(pipe.run(x=np.array([7]))) == [[7]]


def test_run_inputs_with_repeat_last_are_never_stale():
    pipe = pipeline_of(lambda: fn.external_source(name="x", repeat_last=True))
    runs = [pipe.run(x=np.array([1])), pipe.run(), pipe.run(x=np.array([2])), pipe.run()]
    assert [values_of(outputs) for outputs in runs] == [[[1]], [[1]], [[2]], [[2]]]


def test_a_blocking_input_is_fed_while_run_waits():
    pipe = pipeline_of(lambda: fn.external_source(name="x", blocking=True))
    pipe.build()
    feeder = threading.Timer(0.1, pipe.feed_input, ("x", np.array([3])))
    feeder.start()
    assert values_of(pipe.run()) == [[3]]
    feeder.join()


def test_no_copy_holds_the_array_for_just_as_long_as_needed():
    pipe = pipeline_of(
        lambda: fn.cast(fn.external_source(name="x", no_copy=True), dtype=types.FLOAT)
    )
    data = np.arange(2)
    alive = weakref.ref(data)
    pipe.build()
    pipe.feed_input("x", data)
    del data
    assert alive() is not None
    assert values_of(pipe.run()) == [[0, 1]]
    while alive() is not None:  # a worker may be the last to let go
        time.sleep(0.001)


@pytest.mark.parametrize(
    "data, expected",
    [
        ([b"ab", bytearray(b"c")], [np.uint8([97, 98]), np.uint8([99])]),
        ([1, 2], np.int32([1, 2])),
        ((0.5, 1.5), np.float32([0.5, 1.5])),
        (np.arange(2, dtype=">i4"), np.int32([0, 1])),
        (np.array([(1, 2.5), (3, 4.5)], "u1,f8")["f1"], np.float64([2.5, 4.5])),
        (np.zeros((2, 0, 3), np.float16), np.zeros((2, 0, 3), np.float16)),
        (TensorListCPU(np.eye(2, dtype=bool)), np.eye(2, dtype=bool)),
    ],
)
def test_kinds_of_data(data, expected):
    (output,) = pipeline_of(lambda: fn.external_source(name="x")).run(x=data)
    for sample, wanted in zip(samples_of(output), expected, strict=True):
        np.testing.assert_array_equal(sample, wanted, strict=True)


@pytest.mark.parametrize(
    "data, options, text",
    [
        (np.zeros(3), {}, "1 to 2 samples, got 3"),
        (np.zeros(2), {"dtype": types.FLOAT}, "expected float32"),
        (np.zeros(2), {"ndim": 2}, "2 axes"),
        ([np.zeros(1), np.zeros(1, np.int32)], {}, "cannot mix float64 and int32"),
        (np.zeros(2, complex), {}, "complex128"),
        (np.float32(1), {}, "a scalar is not a batch"),
        ([None], {}, "got NoneType"),
        (None, {}, "got NoneType"),
        (np.zeros((1,) * 12), {}, "axes"),
        ((np.zeros(2),), {"num_outputs": 2}, "`num_outputs` is 2, but the source gave 1"),
    ],
)
def test_bad_data(data, options, text):
    with pytest.raises(RuntimeError, match=text):
        pipeline_of(lambda: fn.external_source(lambda: data, **options)).run()


@pytest.mark.parametrize(
    "source, options, error",
    [
        (two_batches(), {"cycle": True}, TypeError),
        (lambda: 0, {"cycle": True}, ValueError),
        ([], {"cycle": "loud"}, ValueError),
        (lambda a, b: 0, {}, TypeError),
        (5, {}, TypeError),
        ([], {"num_outputs": 2, "name": "x"}, RuntimeError),
        ([], {"laout": "HW"}, KeyError),
    ],
)
def test_bad_definitions(source, options, error):
    with pytest.raises(error, match=r"fn\.external_source"):
        fn.external_source(source, **options)


def test_feeding_the_wrong_input():
    pipe = pipeline_of(lambda: fn.external_source(two_batches, name="images"))
    with pytest.raises(KeyError, match="did you mean `images`"):
        pipe.feed_input("image", np.zeros(1))
    with pytest.raises(RuntimeError, match="has a `source`"):
        pipe.feed_input("images", np.zeros(1))

import gc
import threading

import numpy as np
import pytest

from headrace import Pipeline, fn, ops, pipeline_def
from headrace.errors import Error
from headrace.tensors import TensorCPU, TensorGPU
from helpers import apply, pipeline_of, run_graph, values_of

SAMPLES = [np.float32([[1, 2]]), np.float32([[3], [4]])]


def counter():
    return fn.external_source(lambda info: np.int32(info.idx_in_epoch), batch=False)


def test_samples_and_layouts():
    outputs = run_graph(
        lambda a, b: fn.python_function(
            a, b, function=lambda a, b: (a.T + b, a.sum()), num_outputs=2, output_layouts=["WH"]
        ),
        SAMPLES,
        [np.float32(10), np.float32(20)],
        layout="HW",
    )
    assert values_of(outputs) == [[[[11], [12]], [[23, 24]]], [3, 7]]
    assert [batch.layout() for batch in outputs] == ["WH", ""]


@pytest.mark.parametrize(
    "function, expected",
    [
        (lambda batch: batch[::-1], [[[3], [4]], [[1, 2]]]),
        (lambda batch: np.stack([sample.ravel() for sample in batch]), [[1, 2], [3, 4]]),
    ],
)
def test_batches(function, expected):
    outputs = run_graph(ops.PythonFunction(function, batch_processing=True), SAMPLES)
    assert values_of(outputs) == [expected]


@pytest.mark.parametrize("batches", [False, True])
def test_dlpack_capsules(device, batches):
    def double(capsule):
        assert type(capsule).__name__ == "PyCapsule"
        tensor = (TensorGPU if device == "gpu" else TensorCPU)(capsule)
        return tensor.__dlpack__(), np.array(tensor.as_cpu()) * 2

    def double_all(capsules):
        return tuple(map(list, zip(*map(double, capsules), strict=True)))

    operator = (
        ops.DLTensorPythonFunction(double_all, 2)
        if batches
        else ops.DLTensorPythonFunction(double, 2, batch_processing=False)
    )
    assert values_of(run_graph(operator, SAMPLES, device=device)) == [
        [[[1, 2]], [[3], [4]]],
        [[[2, 4]], [[6], [8]]],
    ]


@pytest.mark.gpu
def test_cupy_arrays():
    cupy = pytest.importorskip("cupy")

    def function(array):
        assert cupy.cuda.get_current_stream().ptr == ops.PythonFunction.current_stream().ptr
        return array.T * 2

    results = apply(lambda x: fn.python_function(x, function=function), SAMPLES, device="gpu")
    assert [result.tolist() for result in results] == [[[2], [4]], [[6, 8]]]


def test_calls_come_in_order_with_no_inputs_or_no_outputs():
    seen, numbers = [], iter(range(1000))

    def graph():
        node = fn.python_function(function=lambda: next(numbers))
        assert fn.python_function(node, function=seen.append, num_outputs=0) == []
        return node

    pipe = pipeline_of(graph, prefetch_queue_depth=4)
    assert [n for _ in range(20) for n in values_of(pipe.run())[0]] == [*range(40)]
    assert seen[:40] == [*range(40)]  # the kept inputs have not changed either


def test_a_function_may_change_its_inputs_and_reuse_its_results():
    buffer = np.zeros(2, np.int32)

    def function(batch):
        for i, sample in enumerate(batch):
            sample += 100
            buffer[i] = sample
        return buffer

    def graph():
        node = counter()
        return fn.python_function(node, function=function, batch_processing=True), node

    pipe = pipeline_of(graph)
    kept = [pipe.run() for _ in range(3)]
    assert list(map(values_of, kept)) == [[[100 + n, 101 + n], [n, n + 1]] for n in (0, 2, 4)]


def test_conditions_choose_the_samples():
    seen = []

    @pipeline_def(batch_size=4, num_threads=1, prefetch_queue_depth=1, enable_conditionals=True)
    def graph():
        node = counter()
        if node > 1:
            fn.python_function(node, function=seen.append, num_outputs=0)
            node = fn.python_function(node, function=np.negative)
        return node

    assert values_of(graph().run()) == [[0, 1, -2, -3]]
    assert seen == [2, 3]


def test_checkpoints_but_no_serializing():
    def make(**options):
        return pipeline_of(lambda: fn.python_function(counter(), function=np.negative), **options)

    pipe = make(enable_checkpointing=True)
    pipe.run()
    assert values_of(make(checkpoint=pipe.checkpoint()).run()) == [[-2, -3]]
    with pytest.raises(Error, match="Python function cannot be serialized"):
        pipe.serialize()


@pytest.mark.parametrize("exception", [ZeroDivisionError, StopIteration, SystemExit])
def test_an_exception_names_the_file_and_brings_its_traceback(exception):
    def faulty(data, label):
        if label == 1:
            raise exception("no good")
        return label

    def graph():
        data, label = fn.readers.file(files=[__file__] * 4, labels=[0, 1, 2, 3])
        return fn.python_function(data, label, function=faulty)

    pipe = pipeline_of(graph)
    with pytest.raises(Error) as raised:
        pipe.run()
    for text in f"{__file__}: the function failed with {exception.__name__}: no good", "in faulty":
        assert text in str(raised.value)
    assert values_of(pipe.run()) == [[[2], [3]]]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"function": 3}, "must be callable"),
        ({"function": lambda a: None}, "`num_outputs` is 1, but the function returned 0"),
        ({"function": lambda a: (a, a)}, "`num_outputs` is 1, but the function returned 2"),
        ({"function": lambda a: {}}, "expected an array of numbers, got dict"),
        ({"function": lambda a: a[0] if len(a) == 1 else a}, "axes"),
        ({"function": lambda a: a[:1], "batch_processing": True}, r"1 sample\(s\), but the batch"),
        ({"function": abs, "output_layouts": "HWC"}, 'layout "HWC" does not fit'),
        ({"function": abs, "output_layouts": ["HW", "HW"]}, "list of at most 1"),
        ({"function": abs, "num_outputs": -1}, "cannot be negative"),
        ({"function": abs, "colour": 1}, "no argument `colour`"),
    ],
)
def test_bad_functions_and_arguments(options, message):
    with pytest.raises(Error, match=message):
        run_graph(lambda x: fn.python_function(x, **options), SAMPLES)


def test_a_pipeline_whose_method_is_the_function_is_collected():
    class Own(Pipeline):
        def define_graph(self):
            return fn.python_function(counter(), function=self.negate)

        def negate(self, sample):
            return -sample

    before = set(threading.enumerate())
    pipe = Own(2, 1)
    assert values_of(pipe.run()) == [[0, -1]]
    (thread,) = set(threading.enumerate()) - before
    del pipe
    while thread.is_alive():
        gc.collect()
        thread.join(0.01)


def test_a_pipeline_is_deleted_while_its_function_is_stuck():
    entered, leave, calls = threading.Event(), threading.Event(), []

    def stuck(sample):
        calls.append(threading.current_thread())
        entered.set()
        leave.wait()
        return sample

    pipe = pipeline_of(lambda: fn.python_function(counter(), function=stuck))
    pipe.schedule_run()
    entered.wait()
    del pipe
    gc.collect()
    leave.set()
    calls[0].join()
    assert len(calls) == 1

"""The Constant operator, with results recorded from DALI."""

import numpy as np
import pytest

from headrace import Pipeline, fn, types
from helpers import apply, run_graph


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"value": [1.5]}, np.float32([1.5])),
        ({"value": [1.5], "shape": []}, np.float32(1.5)),
        ({"value": [1, 2, 3, 4], "shape": [2, 2]}, np.int32([[1, 2], [3, 4]])),
        ({"value": [7], "shape": [2, 2]}, np.int32([[7, 7], [7, 7]])),
        ({"value": np.zeros((0, 2), np.int32)}, np.zeros((0, 2), np.int32)),
        ({"value": [1.5, -3, 300, 2.5], "dtype": types.UINT8}, np.uint8([2, 0, 255, 3])),
        ({"value": [-1, 0], "dtype": types.BOOL}, np.array([True, False])),
    ],
)
def test_values(device, arguments, expected):
    samples = apply(lambda: types.Constant(device=device, **arguments))
    np.testing.assert_array_equal(np.array(samples), np.array([expected] * 4), strict=True)


def test_layout():
    (output,) = run_graph(lambda: types.Constant([7], shape=[2, 2], layout="HW"))
    assert output.layout() == "HW"


def test_writing_to_an_output_leaves_the_constant_alone():
    pipe = Pipeline(batch_size=1, num_threads=1, prefetch_queue_depth=1)
    with pipe:
        pipe.set_outputs(types.Constant([1, 2]))
    np.asarray(pipe.run()[0][0])[:] = 0
    assert [pipe.run()[0].at(0).tolist() for _ in range(3)] == [[1, 2]] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"value": [7, 1], "shape": [2, 2]}, "needs 4 value"),
        ({"value": [7, 1], "layout": "HW"}, "does not fit"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        apply(lambda: types.Constant(**arguments))


def test_it_is_in_fn_too():
    assert apply(lambda: fn.constant(idata=[1, 2], shape=[2, 1]))[0].tolist() == [[1], [2]]
    with pytest.raises(RuntimeError, match="cannot both be given"):
        apply(lambda: fn.constant(idata=[1], fdata=[1.0]))

"""An `except` that was written for DALI catches our error, and so does one for `errors.Error`."""

import numpy as np
import pytest

from headrace import errors, fn, newaxis, types
from headrace.tensors import TensorCPU, TensorListCPU
from helpers import pipeline_of, run_graph

IMAGE = np.zeros((4, 4, 3), np.uint8)


@pytest.mark.parametrize(
    ("kind", "graph"),
    [
        (ValueError, lambda x: fn.crop(fn.reshape(x, layout="PQR"), crop=[2, 2])),
        (ValueError, lambda x: fn.resize(fn.reshape(x, shape=[48]), size=[2, 2])),
        (ValueError, lambda _: fn.flip(fn.readers.file(files=[__file__])[0])),
        (IndexError, lambda x: fn.reductions.sum(x, axes=[3])),
        (IndexError, lambda x: fn.reductions.max(x, axes=[-4])),
        (IndexError, lambda x: fn.experimental.tensor_resize(x, sizes=[2], axes=[7])),
        (ValueError, lambda x: fn.reductions.mean(x, axes=[1, -2])),
        (ValueError, lambda _: fn.external_source(lambda: IMAGE, num_outputs=2, name="a")),
        ((TypeError, ValueError), lambda x: fn.rotate(x, angle=[1, 2])),
        ((TypeError, ValueError), lambda x: fn.cast(x, dtype="nonsense")),
        ((TypeError, ValueError), lambda x: x[newaxis(3)]),
        ((TypeError, KeyError), lambda _: types.to_numpy_type(types.STRING)),
    ],
)
def test_a_bad_call(kind, graph):
    with pytest.raises(errors.Error) as caught:
        run_graph(graph, [IMAGE])
    assert all(isinstance(caught.value, each) for each in np.ravel(kind))


@pytest.mark.parametrize(
    "other", [TensorCPU(IMAGE.astype("f4")), TensorCPU(IMAGE[0]), TensorCPU(IMAGE, "CHW")]
)
def test_a_batch_of_unlike_samples(other):
    with pytest.raises(errors.BadTypeError, match="a batch cannot mix"):
        TensorListCPU([TensorCPU(IMAGE), other])


@pytest.mark.parametrize("other", [lambda x: [x, x], lambda x: {0: x}, lambda _: None])
def test_branches_of_different_forms(other):
    def graph():
        coin = fn.random.coin_flip()
        if coin:  # noqa: SIM108
            found = [coin]
        else:
            found = other(coin)
        return found[0]

    with pytest.raises(errors.Error, match="containers of the same form") as caught:
        pipeline_of(graph, enable_conditionals=True)
    assert isinstance(caught.value, TypeError) and isinstance(caught.value, ValueError)

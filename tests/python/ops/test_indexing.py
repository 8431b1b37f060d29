"""Indexing of nodes, expand_dims, and facts about samples."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from PIL import Image

from headrace import fn, newaxis, types
from helpers import apply, run_graph, samples_of

IMAGE = np.arange(60, dtype="u1").reshape(4, 5, 3)


@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_two_indices_in_a_row_match_numpy(device, data):
    shape = data.draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=6))
    x = np.arange(np.prod(shape, dtype=int)).astype(data.draw(st.sampled_from("Bhfd")))
    x = x.reshape(shape)
    first = data.draw(hnp.basic_indices(shape, allow_newaxis=True, max_dims=6))
    second = data.draw(hnp.basic_indices(np.shape(x[first]), allow_newaxis=True, max_dims=6))
    (result,) = apply(lambda node: node[first][second], [x], device=device)
    np.testing.assert_array_equal(result, np.asarray(x[first])[second], strict=True)


def test_nodes_as_indices(device):
    ks = [np.int64(k) for k in (1, -2, 3, 2**62, -(2**63))]
    results = apply(lambda x, k: x[k:, k % 5, ::k], [IMAGE] * 5, ks, device=device)
    for result, k in zip(results, map(int, ks), strict=True):
        np.testing.assert_array_equal(result, IMAGE[k:, k % 5, ::k], strict=True)


def normalized(x):
    return fn.crop_mirror_normalize(x, mean=[1, 2, 3], std=[2, 4, 8])


@pytest.mark.parametrize(
    "before",
    [lambda x: x, fn.flip, normalized, lambda x: fn.resize(x, size=[9, 7])],
    ids=["decode", "flip", "normalize", "resize"],
)
@pytest.mark.parametrize("key", [np.s_[2], np.s_[1:, 2], np.s_[..., 1], np.s_[::-2, 1:4, ::-1]])
def test_fused_with_its_neighbours(device, before, key):
    file = io.BytesIO()
    Image.fromarray(IMAGE).save(file, "PNG")

    def graph(data):
        def pixels():
            return before(fn.decoders.image(data, device="cpu" if device == "cpu" else "mixed"))

        return pixels(), fn.transpose(pixels()[key])

    whole, part = map(samples_of, run_graph(graph, [np.frombuffer(file.getvalue(), "u1")]))
    np.testing.assert_array_equal(part[0], whole[0][key].T, strict=True)


@pytest.mark.parametrize(
    ("graph", "shape", "layout"),
    [
        (lambda x: x[:, 1], (4, 3), "HC"),
        (lambda x: x[:], (4, 5, 3), "HWC"),
        (lambda x: x[newaxis], (1, 4, 5, 3), ""),
        (lambda x: x[newaxis("F"), 0], (1, 5, 3), "FWC"),
        (lambda x: x[..., 0, newaxis("X")], (4, 5, 1), "HWX"),
        (lambda x: fn.expand_dims(x, axes=[3, 0], new_axis_names="AB"), (1, 4, 5, 1, 3), "BHWAC"),
    ],
)
def test_layouts(device, graph, shape, layout):
    (output,) = run_graph(graph, [IMAGE], layout="HWC", device=device)
    assert (samples_of(output)[0].shape, output.layout()) == (shape, layout)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: x[4], "index 4 is out of range for axis 0, of extent 4"),
        (lambda x: x[:, :, :, :], "4 indices are too many for shape 4x5x3"),
        (lambda x: x[0, ..., 0, 0, 0], "4 indices are too many"),
        (lambda x: x[::0], "step for axis 0 is zero"),
        (lambda x: x[1.0], "not float"),
        (lambda x: x[x[0, 0, 0] * 1.0], "integer scalar, but has type float32"),
        (lambda x: x[..., 0, ...], "only one"),
        (lambda x: x[newaxis("F")], "needs an input with a layout"),
        (lambda x: fn.expand_dims(x, axes=[1, -4]), "axis 1 twice"),
        (lambda x: fn.expand_dims(x, axes=[4]), "the output has 4 axes"),
        (lambda x: x.property("colour"), "`key` must be"),
    ],
)
def test_errors(graph, message):
    with pytest.raises(RuntimeError, match=message):
        apply(graph, [IMAGE])


def test_shapes_and_properties(device):
    def graph(x):
        return x.shape(), fn.shapes(x, dtype=types.FLOAT), x.property("layout", device=device)

    outputs = run_graph(graph, [IMAGE, IMAGE[:2]], layout="HWC", device=device)
    shapes, as_floats, layouts = map(samples_of, outputs)
    np.testing.assert_array_equal(shapes, np.int64([[4, 5, 3], [2, 5, 3]]), strict=True)
    np.testing.assert_array_equal(as_floats, np.float32(shapes), strict=True)
    assert [layout.tobytes() for layout in layouts] == [b"HWC"] * 2


def test_source_info_follows_the_data(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"abc")

    def graph():
        data, _ = fn.readers.file(file_root=tmp_path, files=["a.jpg"])
        return (fn.random.coin_flip() * data[1:]).source_info()

    assert apply(graph)[0].tobytes().endswith(b"a.jpg")

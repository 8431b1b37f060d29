"""Unusual calls that work on DALI, and so must work here."""

import json
from collections.abc import Iterable

import numpy as np
import pytest
from scipy.special import comb

from headrace import Pipeline, errors, fn, ops, types
from headrace.auto_aug import augmentations
from headrace.auto_aug.core.policy import Policy
from headrace.data_node import DataNode
from headrace.tensors import TensorListCPU
from helpers import apply, pipeline_of, run_graph, samples_of, values_of


def test_a_node_has_only_the_type_that_it_was_given():
    with Pipeline(1, 1):
        node = fn.random.coin_flip()
    assert (node.ndim, node.dtype, node.layout) == (None, None, None)
    node = DataNode("a", ndim=2, dtype=types.UINT8, layout="HW")
    assert (node.ndim, node.dtype, node.layout) == (2, types.UINT8, "HW")


def test_a_node_is_no_iterable():
    node = fn.random.normal()
    assert not isinstance(node, Iterable)
    with pytest.raises(TypeError, match="not iterable"):
        _first, _second = node


def permuted_in_branches():
    number = fn.external_source(name="number")
    if number < 5:
        number = fn.batch_permutation()
    elif number < 12:
        number = fn.permute_batch(number, indices=fn.batch_permutation(no_fixed_points=True))
    return number


@pytest.mark.parametrize("saved", [False, True])
def test_a_permutation_in_a_branch_is_one_of_that_branch(saved):
    pipe = pipeline_of(permuted_in_branches, batch_size=16, enable_conditionals=True, seed=5)
    pipe = Pipeline.deserialize(pipe.serialize()) if saved else pipe
    for _ in range(5):
        (got,) = values_of(pipe.run(number=np.arange(16, dtype=np.int32)))
        assert sorted(got[:5]) + sorted(got[5:12]) + got[12:] == list(range(16))
        assert all(got[i] != i for i in range(5, 12))


def test_splitting_and_merging_by_hand(device):
    def graph(x, low):
        first, rest = fn._conditional.split(x, predicate=low)
        return ops._conditional.Merge()(first + 10, rest, predicate=low)

    numbers = np.arange(4, dtype=np.int32)
    assert apply(graph, numbers, numbers % 2 == 0, device=device) == [10, 1, 12, 3]
    assert "_conditional" not in dir(fn)


def test_a_collage_names_its_sources(tmp_path, device):
    for name in "ab":
        np.save(tmp_path / name, np.zeros((2, 2, 3), np.uint8))

    def graph():
        images = fn.readers.numpy(file_root=tmp_path, files=["a.npy", "b.npy"], device=device)
        unnamed = fn.zeros(shape=[2, 2, 3], dtype=types.UINT8, device=device)
        return (
            fn.multi_paste(images, in_ids=[1, 0, 1]),
            fn.multi_paste(unnamed, images, images),
            fn.multi_paste(unnamed),
        )

    names = [batch[0].source_info() for batch in pipeline_of(graph).run()]
    assert names == ["b.npy;a.npy;b.npy", "a.npy;a.npy", ""]


def test_a_canvas_size_may_have_the_channels(device):
    tile = np.full((4, 4, 3), 7, np.uint8)
    (canvas,) = apply(lambda x: fn.multi_paste(x, output_size=[9, 6, 3]), [tile], device=device)
    np.testing.assert_array_equal(canvas, np.pad(tile, [(0, 5), (0, 2), (0, 0)]))
    with pytest.raises(errors.Error, match="asks for 4 channels, but the sources have 3"):
        apply(lambda x: fn.multi_paste(x, output_size=[9, 6, 4]), [tile])


@pytest.mark.parametrize(
    ("classes", "background"),
    [([0, 3], -1), ([0, -(2**31)], 2**31 - 1), ([2**31 - 1, 0, -(2**31)], 2**31 - 2)],
)
def test_the_default_background_is_no_listed_class(classes, background):
    def graph(mask):
        options = {"classes": classes, "foreground_prob": 0, "format": "box", "output_class": True}
        return fn.segmentation.random_object_bbox(mask, **options)[1]

    assert apply(graph, [np.eye(2, dtype=np.int32)]) == [background]


@pytest.mark.parametrize("size", [25, 31])
def test_a_wide_laplacian(device, size):
    spike = np.zeros((size + 2, size + 2), np.float32)
    spike[size // 2 + 1, size // 2 + 1] = 1
    smooth = comb(size - 1, range(size))
    derive = np.convolve([1, -2, 1], comb(size - 3, range(size - 2)))
    expected = np.outer(smooth, derive) + np.outer(derive, smooth)
    (got,) = apply(lambda x: fn.laplacian(x, window_size=size), [spike], device=device)
    np.testing.assert_allclose(got[1:-1, 1:-1], expected, atol=1e-6 * abs(expected).max())


def test_a_path_of_signed_bytes(tmp_path):
    path = tmp_path / "née"
    path.write_bytes(b"\5\6")
    assert apply(fn.io.file.read, [np.frombuffer(bytes(path), np.int8)])[0].tolist() == [5, 6]


@pytest.mark.parametrize("empty", ["roi_start", "roi_end", "rel_roi_start", "rel_roi_shape"])
def test_an_empty_region_argument_is_not_given(tmp_path, empty):
    np.save(tmp_path / "a", grid := np.arange(12).reshape(3, 4))
    read = apply(lambda: fn.readers.numpy(file_root=tmp_path, roi_axes=[], **{empty: []}))
    np.testing.assert_array_equal(read[0], grid)


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_no_points_may_have_any_type(device, dtype):
    empty = [np.empty((0, 2), dtype)]
    (moved,) = apply(lambda x: fn.coord_transform(x, T=[3, 4]), empty, device=device)
    assert (moved.shape, moved.dtype) == ((0, 2), np.float32)


def test_a_number_is_cast_to_an_enum():
    def graph(image, number):
        return fn.resize(image, size=[1, 4], interp_type=fn.cast(number, dtype=types.INTERP_TYPE))

    (got,) = apply(graph, [np.uint8([[[0], [200]]])], [np.uint8(types.INTERP_NN)])
    assert got.ravel().tolist() == [0, 0, 200, 200]


def test_a_source_renames_the_axes_of_its_batches():
    batch = TensorListCPU(np.zeros((2, 3, 4), np.float32), "ft")
    pair = run_graph(lambda: fn.external_source(lambda: (batch, batch), 2, layout=["HW", None]))
    assert [each.layout() for each in (*pair, batch)] == ["HW", "ft", "ft"]


@pytest.mark.parametrize("shape", [(0,), (0, 3, 4)])
def test_an_empty_batch_as_an_array(shape):
    array = TensorListCPU(np.zeros(shape, np.int16)).as_array()
    assert (array.shape, array.dtype) == ((0,) * len(shape), np.int16)


def test_a_lazy_reader_lists_its_files_when_they_are_first_needed(tmp_path):
    pipe = pipeline_of(lambda: fn.readers.numpy(file_root=tmp_path / "late", lazy_init=True))
    pipe.build()
    with pytest.raises(FileNotFoundError):
        pipe.run()
    (tmp_path / "late").mkdir()
    np.save(tmp_path / "late/a", 7)
    assert samples_of(pipe.run()[0]) == [7, 7]


@pytest.mark.parametrize(("shape", "layout"), [(None, "S"), ([5], "NS"), ([1, 2], "")])
def test_the_layout_of_a_choice(shape, layout):
    options = [np.zeros((2, 3), np.uint8)]
    (chosen,) = run_graph(lambda x: fn.random.choice(x, shape=shape), options, layout="NS")
    assert chosen.layout() == layout


def test_a_window_around_a_region_may_leave_out_the_channels():
    region = {"crop_shape": [4, 4], "roi_start": [5, 0], "roi_end": [6, 1]}
    (start,) = apply(lambda x: fn.roi_random_crop(x, **region), [np.zeros((6, 9, 3), np.uint8)])
    assert start.tolist() == [2, 0]


@pytest.mark.parametrize("value", [types.BGR, [types.BGR, types.GRAY]])
def test_a_constant_of_enums(value):
    got = apply(lambda: fn.copy(types.Constant(value, dtype=types.IMAGE_TYPE)))
    assert got[0].tolist() == np.int32(value).tolist()


def test_indexing_by_the_name_of_its_operator():
    assert apply(lambda x: fn.tensor_subscript(x, at_0=-1), [np.arange(4)]) == [3]


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "i8", "u8", "f2", "f4", "f8", "?"])
def test_old_iterators_call_the_type_of_a_tensor(dtype):
    with pytest.warns(DeprecationWarning, match="need not be called"):
        assert np.dtype(TensorListCPU(np.zeros(1, dtype)).as_tensor().dtype()) == dtype


def test_coco_leaves_out_listed_images_that_it_does_not_know(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"a")
    images = [{"id": 7, "file_name": "a.jpg", "height": 1, "width": 1}]
    listing = tmp_path / "all.json"
    listing.write_text(json.dumps({"images": images, "annotations": [], "categories": []}))

    def ids(*names):
        files = {"file_root": tmp_path, "annotations_file": listing}
        return apply(lambda: fn.readers.coco(**files, images=names, image_ids=True)[-1])

    with pytest.warns(RuntimeWarning, match=r'"b\.jpg", which `images` lists; 2 such'):
        assert np.ravel(ids("b.jpg", "a.jpg", "c.jpg")).tolist() == [7] * 4
    with pytest.raises(errors.Error, match=r'no image has the "file_name" "b\.jpg"'):
        ids("b.jpg")


def test_unused_outputs_of_a_source_give_a_warning():
    pipe = pipeline_of(lambda: fn.external_source(lambda: [np.zeros(2)] * 3, num_outputs=3)[1])
    with pytest.warns(RuntimeWarning, match=r"does not use outputs \[0, 2\] of its 3"):
        pipe.build()


def test_doubtful_augmentations_give_warnings():
    with pytest.warns(RuntimeWarning, match="never applied"):
        Policy("idle", 7, [[(augmentations.rotate, 0, 5)]])
    with pytest.warns(RuntimeWarning, match="the bin 5 is unused"):
        Policy("plain", 7, [[(augmentations.invert, 1, 5)]])
    with pytest.warns(RuntimeWarning, match="`magnitude_bin` has no sign"):
        augmentations.rotate(fn.zeros(shape=[2, 2, 3]), magnitude_bin=1, num_magnitude_bins=3)


@pytest.mark.parametrize("window", [{"start": [], "shape": []}, {"rel_start": [], "rel_end": []}])
def test_a_slice_of_no_axes_is_the_whole(device, window):
    grid = np.arange(6).reshape(2, 3)
    (got,) = apply(lambda x: fn.slice(x, axes=[], **window), [grid], device=device)
    np.testing.assert_array_equal(got, grid)


def test_a_file_of_signed_bytes(tmp_path):
    np.save(tmp_path / "a", [1.5, 2])
    assert apply(fn.decoders.numpy, [np.fromfile(tmp_path / "a.npy", np.int8)])[0][0] == 1.5


def test_a_result_has_the_source_of_whichever_input_has_one(tmp_path, device):
    np.save(tmp_path / "a", np.zeros(2, np.int32))

    def graph():
        read = fn.readers.numpy(file_root=tmp_path, files=["a.npy"], device=device)
        made = fn.zeros(shape=[2], device=device)
        return fn.cat(made, read), fn.stack(made, made, read), made * read

    assert [batch[0].source_info() for batch in pipeline_of(graph).run()] == ["a.npy"] * 3

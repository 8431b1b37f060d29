import numpy as np
import pytest
from PIL import Image
from resample_reference import KERNELS, assert_matches, noise, resample

from headrace import fn, types
from helpers import apply, run_graph, samples_of

EXTENTS = {"F": 2, "C": 3, "D": 7, "H": 19, "W": 34}


def resize(data, *, device="cpu", layout="HWC", **arguments):
    return apply(lambda x: fn.resize(x, **arguments), [data], device=device, layout=layout)[0]


@pytest.mark.parametrize("kind", [types.INTERP_NN, *KERNELS], ids=str)
@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_filters(device, kind, antialias, dtype):
    batch = [
        noise(s, dtype) for s in [(50, 71, 3), (9, 100, 1), (90, 11, 4), (1, 1, 3), (24, 40, 2)]
    ]
    results = apply(
        lambda x: fn.resize(x, size=[24, 40], interp_type=kind, antialias=antialias),
        batch,
        device=device,
        layout="HWC",
    )
    for data, result in zip(batch, results, strict=True):
        assert_matches(result, resample(data, "HWC", [24, 40], kind=kind, antialias=antialias))


@pytest.mark.parametrize(
    ("kind", "theirs"),
    [
        (types.INTERP_LINEAR, Image.BILINEAR),
        (types.INTERP_CUBIC, Image.BICUBIC),
        (types.INTERP_LANCZOS3, Image.LANCZOS),
    ],
    ids=str,
)
def test_agrees_with_pillow_away_from_the_edges(device, kind, theirs):
    data = noise((90, 120, 1))
    expected = np.array(Image.fromarray(np.float32(data[..., 0])).resize((50, 40), theirs))
    result = resize(data, device=device, size=[40, 50], interp_type=kind)
    assert_matches(result[3:-3, 3:-3, 0], expected[3:-3, 3:-3])


@pytest.mark.parametrize(
    "layout", ["HWC", "FHWC", "CHW", "FCHW", "CFHW", "DHWC", "FDHWC", "CDHW", "FCDHW", "CFDHW"]
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32])
def test_layouts_and_types(device, layout, dtype):
    data = noise([EXTENTS[name] for name in layout], dtype)
    size = [4, 25, 17] if "D" in layout else [25, 17]
    same, floats = run_graph(
        lambda x: [fn.resize(x, size=size, dtype=to) for to in (None, types.FLOAT)],
        [data],
        device=device,
        layout=layout,
    )
    for output, to in [(same, dtype), (floats, np.float32)]:
        (result,) = samples_of(output)
        assert (result.dtype, output.layout()) == (to, layout)
        assert_matches(result, resample(data, layout, size))


@pytest.mark.parametrize("layout", ["HWC", "FHWC", "FDHWC"])
def test_the_rank_decides_without_a_layout(layout):
    data = noise([EXTENTS[name] for name in layout])
    assert_matches(resize(data, layout="", size=5), resample(data, layout, [5, 5, 5]))


# The shapes are those that DALI 1.53 gives.
@pytest.mark.parametrize(
    ("shape", "arguments", "expected"),
    [
        ((4, 10), {"resize_shorter": 1}, (1, 3)),
        ((20, 30), {"resize_shorter": -10}, (10, 15)),
        ((100, 300), {"resize_shorter": 200, "max_size": 280}, (93, 280)),
        ((20, 30), {"resize_longer": 60, "max_size": 50}, (33, 50)),
        ((20, 30), {"resize_x": 4}, (3, 4)),
        ((20, 30), {"resize_x": 60, "max_size": 50}, (40, 50)),
        ((20, 30), {"resize_y": 10, "mode": "stretch"}, (10, 30)),
        ((72, 128), {"size": [48, 64], "mode": "not_larger"}, (36, 64)),
        ((48, 64), {"size": [108, 192], "mode": "not_smaller"}, (144, 192)),
        ((20, 30), {"size": [0, 0], "max_size": 10}, (20, 30)),
        ((20, 30), {"size": 0.2}, (1, 1)),
        ((20, 30), {"size": 50, "max_size": [10, 0]}, (10, 50)),
        ((20, 30), {"resize_x": 5, "roi_start": [3, 3], "roi_end": [3, 8]}, (1, 5)),
        ((0, 5), {"size": 4}, (0, 4)),
        ((0, 0), {"resize_shorter": 4}, (0, 0)),
    ],
)
def test_sizes(device, shape, arguments, expected):
    assert resize(noise((*shape, 3)), device=device, **arguments).shape == (*expected, 3)


def test_a_missing_size_takes_the_geometric_mean_of_the_other_scales():
    result = resize(noise((4, 5, 6, 1)), layout="DHWC", resize_z=8, resize_y=40)
    assert result.shape == (8, 40, 24, 1)


def test_subpixel_scale_keeps_the_scale_and_moves_the_edges(device):
    data = noise((40, 50, 3))
    kept = resize(data, device=device, resize_shorter=10)  # 12.5 columns become 13
    assert_matches(kept, resample(data, "HWC", [10, 13], [0, -1], [40, 51]))
    fitted = resize(data, device=device, resize_shorter=10, subpixel_scale=False)
    assert_matches(fitted, resample(data, "HWC", [10, 13]))


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize(
    ("start", "end"), [([2.5, 8], [30, 40.25]), ([30, 8], [2, 40]), ([-9, 80], [50, -4])]
)
def test_regions(device, relative, start, end):
    data = noise((32, 64, 3))
    unit = np.array([32, 64]) if relative else 1
    result = resize(
        data,
        device=device,
        size=[20, 45],
        roi_start=np.divide(start, unit).tolist(),
        roi_end=np.divide(end, unit).tolist(),
        roi_relative=relative,
    )
    assert_matches(result, resample(data, "HWC", [20, 45], start, end))


def test_a_reversed_region_mirrors_an_axis_that_has_no_size():
    data = noise((9, 14, 3))
    result = resize(data, resize_x=14, roi_start=[9, 0], roi_end=[0, 14])
    np.testing.assert_array_equal(result, data[::-1])


# Recorded from DALI 1.53.
@pytest.mark.parametrize(
    ("size", "column", "first", "weights"),
    [(10, 5, 11, [0.0635, 0.3355, 0.443, 0.146, 0.012]), (64, 32, 11, [0.1824, 0.8176])],
)
def test_gaussian_weights(device, size, column, first, weights):
    impulses = np.eye(24, dtype=np.float32)[None]
    result = resize(impulses, device=device, size=[1, size], interp_type=types.INTERP_GAUSSIAN)
    expected = np.zeros(24)
    expected[first : first + len(weights)] = weights
    np.testing.assert_allclose(result[0, column], expected, atol=1e-3)


def test_a_negative_size_mirrors(device):
    data = noise((9, 14, 3))
    np.testing.assert_array_equal(resize(data, device=device, size=[9, -14]), data[:, ::-1])


def test_each_axis_takes_its_own_filter(device):
    data = noise((40, 10, 3))
    cubic, nearest = types.INTERP_CUBIC, types.INTERP_NN
    shrunk = resample(data, "HWC", [15, 10], kind=cubic)
    for arguments in [
        {"min_filter": cubic, "mag_filter": nearest},
        {"interp_type": cubic, "mag_filter": nearest},
        {"min_filter": cubic, "interp_type": nearest},
    ]:
        assert_matches(resize(data, device=device, size=[15, 20], **arguments), shrunk.repeat(2, 1))


def test_arguments_may_be_nodes(device):
    batch = [noise((30, 40, 3), seed=seed) for seed in range(2)]
    sizes, ends = np.float32([[10, 50], [33, 7]]), np.float32([[20, 30], [25, 11]])
    kinds = [types.INTERP_CUBIC, types.INTERP_NN]
    results = apply(
        lambda x, size, end, kind: fn.resize(
            x, size=size, roi_start=0, roi_end=end, interp_type=kind
        ),
        batch,
        list(sizes),
        list(ends),
        [np.array(int(kind), np.int32) for kind in kinds],
        device=device,
        layout="HWC",
    )
    for result, data, size, end, kind in zip(results, batch, sizes, ends, kinds, strict=True):
        assert_matches(result, resample(data, "HWC", size.astype(int), [0, 0], end.tolist(), kind))


def test_save_attrs_gives_the_input_size(device):
    batch = [noise((8, 9, 3)), noise((20, 4, 3))]
    resized, sizes = run_graph(
        lambda x: fn.resize(x, size=5, save_attrs=True), batch, device=device
    )
    assert_matches(samples_of(resized)[1], resample(batch[1], "HWC", [5, 5]))
    np.testing.assert_array_equal(samples_of(sizes), np.int32([[8, 9], [20, 4]]), strict=True)


@pytest.mark.parametrize("dtype", [types.FLOAT, types.FLOAT16], ids=str)
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
@pytest.mark.parametrize("pad_output", [False, True])
def test_fusing_with_a_normalisation_changes_no_value(device, dtype, layout, pad_output):
    def graph(x):
        return fn.crop_mirror_normalize(
            x,
            crop=(32, 32),
            mirror=1,
            mean=[120, 110, 100],
            std=[60, 50, 40],
            dtype=dtype,
            output_layout=layout,
            pad_output=pad_output,
        )

    batch = [noise((61, 90, 3)), noise((30, 21, 3))]
    options = {"device": device, "layout": "HWC"}
    resized = apply(lambda x: fn.resize(x, resize_shorter=37), batch, **options)
    fused = apply(lambda x: graph(fn.resize(x, resize_shorter=37)), batch, **options)
    np.testing.assert_array_equal(fused, apply(graph, resized, **options))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one way"),
        ({"size": 5, "resize_x": 5}, "exactly one way"),
        ({"resize_shorter": 5, "mode": "stretch"}, "`mode` cannot be combined"),
        ({"size": 5, "mode": "fit"}, 'and is "fit"'),
        ({"size": [1, 2, 3]}, "`size` must have one value, or one for each of the 2"),
        ({"size": 5, "max_size": [1, 2, 3]}, "`max_size` must have one value"),
        ({"size": float("nan")}, "`size` must be finite"),
        ({"resize_x": float("inf")}, "`resize_x` must be finite"),
        ({"resize_shorter": 1e30}, "too large"),
        ({"size": 1e6}, "1000000x1000000x3 is too large"),
        ({"resize_z": 4}, "has no depth"),
        ({"size": 5, "roi_start": 0}, "must be given together"),
        ({"size": 5, "roi_start": 0, "roi_end": float("nan")}, "`roi_end` must be finite"),
        ({"size": 5, "roi_start": 0, "roi_end": 1e12}, "too far outside"),
        ({"size": 5, "dtype": types.INT16}, "`dtype` must be float32 or the input's type"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        resize(noise((20, 30, 3)), **arguments)


def test_bad_input():
    with pytest.raises(RuntimeError, match="and is int32"):
        resize(noise((4, 4, 3), np.int32), size=2)
    with pytest.raises(RuntimeError, match="has layout WHC"):
        resize(noise((4, 4, 3)), layout="WHC", size=2)

"""On the GPU, branches that only map bytes to bytes become tables. No value may change."""

import numpy as np
import pytest
from branch_runs import assert_unchanged_by_fusing, images_of, run_branches

from headrace import fn, math, pipeline_def, types
from headrace.auto_aug import augmentations as a
from helpers import samples_of

pytestmark = pytest.mark.gpu

BYTE, PIXELS = types.UINT8, {"axes": (-3, -2), "keep_dims": True}


def random_formula(seed):
    functions = [
        lambda x, y: x + y,
        lambda x, y: x - y,
        lambda x, y: x * y,
        lambda x, y: x / y,
        lambda x, y: (x > y) * 77,
        lambda x, y: math.clamp(x, 20, y),
        lambda x, y: math.floor(math.sqrt(x)) + y,
        lambda x, y: fn.cast(x, dtype=BYTE) ^ fn.cast(y, dtype=types.INT32),
        lambda x, y: ~fn.cast(x, dtype=types.BOOL) * y,
    ]

    def formula(image, number):
        rng = np.random.default_rng(seed)
        operands = [
            lambda: image,
            lambda: number,
            lambda: np.uint8(rng.integers(1, 256)),
            lambda: float(rng.normal()),
            lambda: fn.reductions.min(image, **PIXELS),
            lambda: fn.reductions.max(image, **PIXELS),
            lambda: fn.reductions.mean(image, **PIXELS),
            lambda: fn.equalize(image),
        ]
        value = image
        for _ in range(3):
            value = rng.choice(functions)(value, rng.choice(operands)())
        return fn.cast(value, dtype=BYTE)

    return formula


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_random_formulas(channels):
    formulas = [random_formula([channels, i]) for i in range(12)]
    assert_unchanged_by_fusing(formulas, images_of(channels, 24, channels))


@pytest.mark.parametrize("origin", ["cpu", "gpu"])
def test_values_are_numpys(origin):
    def stretch(x, _):
        return (x - fn.reductions.min(x, **PIXELS)) | np.uint8([1, 2, 4])

    def shift(x, number):
        return fn.cast(math.floor(x + number), dtype=BYTE)

    images = images_of(1, 12)
    results = assert_unchanged_by_fusing([stretch, shift], images, origin=origin)
    for i, result in enumerate(results):
        x = images[i]
        shifted = np.minimum(np.floor(x + np.float32(i * 0.37)), 255)
        np.testing.assert_array_equal(result, shifted if i % 2 else x - x.min((0, 1)) | [1, 2, 4])


STANDARD = [a.contrast.op, a.auto_contrast.op, a.equalize.op, a.solarize.op, a.invert.op]


@pytest.mark.parametrize(
    ("branches", "layout", "options"),
    [
        (STANDARD, "HWC", {}),
        (STANDARD, "FHWC", {"frames": (2,)}),
        (STANDARD[1:], "HWC", {"channels": 5}),
        (STANDARD[:2], "", {}),
        (STANDARD[:2], "HWC", {"dtype": np.float32}),
        ([lambda x, number: x * number, lambda x, number: x + number], "HWC", {}),
    ],
)
def test_images_and_results_of_other_kinds(branches, layout, options):
    assert_unchanged_by_fusing(branches, images_of(2, 10, **options), layout)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_images_of_several_blocks_beside_small_ones(channels):
    """A thread block maps 480 KB."""
    rng = np.random.default_rng(channels)
    shapes = [(1, 491_520 // channels + extra, channels) for extra in (0, 1, 70_001)]
    large = [rng.integers(9 * i, 200, shape, np.uint8) for i, shape in enumerate(shapes)]
    images = [*large, large[2], *images_of(5, 2, channels)]
    assert_unchanged_by_fusing(
        [a.equalize.op, a.auto_contrast.op, a.equalize.op, a.invert.op], images
    )


def test_an_error_names_the_operator_that_is_to_blame():
    with pytest.raises(Exception, match=r"`&`.*takes integers and bool"):
        run_branches([lambda x, number: (x + x) & number, a.invert.op], images_of(3, 4))


def test_a_branch_may_depend_on_what_another_gave():
    images = images_of(4, 6)

    @pipeline_def(batch_size=len(images), num_threads=2, enable_conditionals=True)
    def graph():
        x = fn.external_source(lambda: images, layout="HWC", device="gpu")
        is_odd = fn.external_source(lambda: np.arange(len(images)) % 2 == 1)
        top = fn.reductions.max(x ^ np.uint8(255) if is_odd else x).cpu()
        return x if is_odd else top - x

    for i, result in enumerate(samples_of(graph().run()[0])):
        np.testing.assert_array_equal(result, images[i] if i % 2 else images[i].max() - images[i])

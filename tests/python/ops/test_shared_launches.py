"""On the GPU, branches of one image that use one kernel share a launch. No value may change."""

import numpy as np
import pytest
from branch_runs import assert_unchanged_by_fusing, images_of, run_branches

from headrace import fn, pipeline_def, types
from headrace.auto_aug import augmentations as a
from headrace.auto_aug import auto_augment, rand_augment, trivial_augment
from headrace.auto_aug.core import select
from helpers import samples_of

pytestmark = pytest.mark.gpu

FILTERS = [types.INTERP_NN, types.INTERP_LINEAR]
SHARPEN = np.float32([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])


def random_branch(seed, dtype):
    """One operator with arguments of its own, whose result may be larger or smaller."""

    def branch(x, number):
        rng = np.random.default_rng(seed)
        how = {"interp_type": FILTERS[rng.integers(2)], "dtype": dtype}
        how["fill_value"] = rng.choice([None, 0, 99])
        size = int(rng.choice([1, 3, 5, 9]))
        operators = [
            lambda: fn.rotate(x, angle=number * 20, **how),
            lambda: fn.rotate(x, angle=-number, keep_size=True, **how),
            lambda: fn.warp_affine(x, matrix=rng.normal(size=6).tolist(), size=[size, 7], **how),
            lambda: fn.brightness(x, brightness=number / 4, dtype=dtype),
            lambda: fn.contrast(x, contrast=number / 4, dtype=dtype),
            lambda: fn.hue(x, hue=number * 9, dtype=dtype),
            lambda: fn.saturation(x, saturation=number / 4, dtype=dtype),
            lambda: fn.gaussian_blur(x, window_size=size, dtype=dtype),
            lambda: fn.laplacian(x, window_size=max(size, 3), dtype=dtype),
            lambda: fn.experimental.filter(x, SHARPEN * number, border="clamp", dtype=dtype),
        ]
        return operators[seed[-1] % len(operators)]()

    return branch


@pytest.mark.parametrize(
    ("source", "target", "layout"),
    [
        (np.uint8, types.UINT8, "HWC"),
        (np.uint8, types.UINT8, "FHWC"),
        (np.uint8, types.FLOAT, "HWC"),
        (np.int16, types.INT16, "HWC"),
        (np.float32, types.FLOAT, "HWC"),
    ],
)
def test_random_operators(source, target, layout):
    branches = [random_branch([int(target), i], target) for i in range(20)]
    frames = (2,) if layout == "FHWC" else ()
    assert_unchanged_by_fusing(branches, images_of(1, 40, dtype=source, frames=frames), layout)


def test_warps_that_sample_in_different_types():
    def turn(how):
        return lambda x, number: fn.rotate(x, angle=number, interp_type=how, dtype=types.INT16)

    assert_unchanged_by_fusing([*map(turn, FILTERS)], images_of(2, 6))


def test_matrices_of_different_sizes_and_types():
    def gray(x, _):
        return fn.color_space_conversion(x, image_type=types.RGB, output_type=types.GRAY)

    def through_floats(x, number):
        return fn.cast(fn.hue(x, hue=number, dtype=types.FLOAT), dtype=types.UINT8)

    branches = [a.brightness.op, gray, through_floats, a.color.op, a.invert.op]
    assert_unchanged_by_fusing(branches, images_of(3, 10))


def test_rank_filters():
    branches = [
        lambda x, _: fn.experimental.median_blur(x, window_size=3),
        lambda x, _: fn.experimental.median_blur(x, window_size=5),
        lambda x, _: fn.experimental.erode(x, mask_size=[3, 3]),
        lambda x, _: fn.experimental.dilate(x, mask_size=[9, 7]),
    ]
    assert_unchanged_by_fusing(branches, images_of(4, 8))


def test_values_are_numpys():
    def shift(by):
        return lambda x, _: fn.warp_affine(x, matrix=[1, 0, by, 0, 1, 0], fill_value=7)

    def doubled(x, _):
        return fn.brightness(x, brightness=2)

    images = [*np.random.default_rng(5).integers(0, 128, (9, 6, 8, 3), np.uint8)]
    results, _ = run_branches([doubled, shift(1), shift(2)], images)
    for i, (x, result) in enumerate(zip(images, results, strict=True)):
        shifted = np.pad(x[:, i % 3 :], [(0, 0), (0, i % 3), (0, 0)], constant_values=7)
        np.testing.assert_array_equal(result, shifted if i % 3 else 2 * x)


def test_branches_of_several_steps_and_one_that_waits_for_the_gpu():
    branches = [
        lambda x, number: a.invert.op(fn.rotate(x, angle=number), None),
        lambda x, number: fn.rotate(fn.rotate(x, angle=number), angle=30),
        lambda x, _: fn.rotate(x, angle=fn.reductions.mean(x).cpu()),
        lambda x, number: select([a.color.op, a.brightness.op], (number > 3) * 1, x, number),
    ]
    assert_unchanged_by_fusing(branches, images_of(6, 16))


def test_a_sample_may_take_several_branches_of_its_image():
    images = [*np.random.default_rng(7).integers(0, 64, (6, 4, 4, 3), np.uint8)]

    @pipeline_def(batch_size=len(images), num_threads=2, enable_conditionals=True)
    def graph():
        x = fn.external_source(lambda: images, layout="HWC", device="gpu")
        index = fn.external_source(lambda: np.arange(len(images)))
        return [fn.brightness(x, brightness=n) if index % n == 0 else x for n in (2, 3)]

    pipe = graph()
    for outputs in [pipe.run() for _ in range(3)]:
        for n, output in zip((2, 3), outputs, strict=True):
            expected = [x if i % n else n * x for i, x in enumerate(images)]
            np.testing.assert_array_equal(samples_of(output), expected)


def test_branches_with_different_kernels_keep_their_rows():
    branches = [a.color.op, lambda x, number: fn.rotate(x, angle=number)]
    assert "fused" not in run_branches(branches, images_of(8, 4))[1]


def test_an_error_names_the_operator_that_is_to_blame():
    with pytest.raises(Exception, match=r"(?s)fn.saturation.*must have 3 channels"):
        run_branches([a.brightness.op, a.color.op, a.invert.op], images_of(9, 6, channels=4))


@pytest.mark.parametrize(
    ("augment", "rounds"),
    [
        (lambda x: rand_augment.rand_augment(x, n=2, m=9, shape=(8, 8)), 2),
        (trivial_augment.trivial_augment_wide, 1),
        (lambda x: auto_augment.auto_augment(x, shape=(8, 8)), 2),
        (lambda x: auto_augment.auto_augment(x, "reduced_cifar10"), 2),
    ],
)
def test_a_round_of_automatic_augmentation_takes_four_launches(
    tmp_path, monkeypatch, augment, rounds
):
    images = np.random.default_rng(10).integers(0, 256, (128, 8, 8, 3), np.uint8)

    def launches_of(graph):
        @pipeline_def(batch_size=len(images), num_threads=2, seed=1, prefetch_queue_depth=1)
        def pipeline():
            return fn.flip(graph(fn.external_source(name="x", layout="HWC", device="gpu")))

        log = tmp_path / graph.__name__
        log.touch()
        monkeypatch.setenv("HEADRACE_EMULATOR_LAUNCHES", str(log))
        pipeline().run(x=images)
        return len(log.read_text().split())

    def plain(x):
        return x

    if (others := launches_of(plain)) == 0:
        pytest.skip("only the emulator counts launches")
    assert rounds < launches_of(augment) - others <= 4 * rounds

"""Augmentations against Pillow, and the choices that the schemes make."""

import json
import os
import subprocess
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from headrace import Pipeline, fn, types
from headrace.auto_aug import augmentations as a
from headrace.auto_aug import auto_augment, rand_augment, trivial_augment
from headrace.auto_aug.core import Policy, augmentation, select, signed_bin
from helpers import apply, pipeline_of, samples_of

HEIGHT, WIDTH = 64, 80
GREY = (128, 128, 128)


def make_image(seed):
    small = np.random.default_rng(seed).integers(40, 220 - 30 * seed, (12, 14, 3), np.uint8)
    return np.array(Image.fromarray(small).resize((WIDTH, HEIGHT), Image.BILINEAR))


def warped(image, *matrix):
    return image.transform(image.size, Image.AFFINE, matrix, Image.BILINEAR, fillcolor=GREY)


PILLOW = {
    "shear_x": lambda image, m: warped(image, 1, -m, 0, 0, 1, 0),
    "shear_y": lambda image, m: warped(image, 1, 0, 0, -m, 1, 0),
    "translate_x": lambda image, m: warped(image, 1, 0, -m * WIDTH, 0, 1, 0),
    "translate_y": lambda image, m: warped(image, 1, 0, 0, 0, 1, -m * HEIGHT),
    "translate_x_no_shape": lambda image, m: warped(image, 1, 0, -m, 0, 1, 0),
    "translate_y_no_shape": lambda image, m: warped(image, 1, 0, 0, 0, 1, -m),
    "rotate": lambda image, m: image.rotate(m, Image.BILINEAR, fillcolor=GREY),
    "brightness": lambda image, m: ImageEnhance.Brightness(image).enhance(1 + m),
    "contrast": lambda image, m: ImageEnhance.Contrast(image).enhance(1 + m),
    "color": lambda image, m: ImageEnhance.Color(image).enhance(1 + m),
    "sharpness": lambda image, m: ImageEnhance.Sharpness(image).enhance(1 + m),
    "posterize": lambda image, m: ImageOps.posterize(image, max(1, round(m))),
    "solarize": ImageOps.solarize,
    "solarize_add": lambda image, m: image.point(lambda v: v + int(m) if v < 128 else v),
    "invert": lambda image, _: ImageOps.invert(image),
    "equalize": lambda image, _: ImageOps.equalize(image),
    "auto_contrast": lambda image, _: ImageOps.autocontrast(image),
    "identity": lambda image, _: image,
}


@pytest.mark.parametrize("layout", ["HWC", "FHWC"])
@pytest.mark.parametrize("name", PILLOW)
def test_augmentations_are_pillows(device, name, layout):
    one, bins, signs = getattr(a, name), [1, 2, 7, 10], [0, 1, 1, 0]
    frames = [make_image(0), make_image(1)] if layout == "FHWC" else [make_image(0)]
    sample = np.stack(frames) if layout == "FHWC" else frames[0]

    def graph(x, bin, sign):
        shape = x.shape()[-3:]
        return one(x, magnitude_bin=signed_bin(bin, sign), num_magnitude_bins=11, shape=shape)

    numbers = ([np.array(n, np.int32) for n in values] for values in (bins, signs))
    results = apply(graph, [sample] * 4, *numbers, device=device, layout=layout)
    for result, bin, sign in zip(results, bins, signs, strict=True):
        magnitude = np.linspace(*one.mag_range or (0, 0), 11)[bin]
        magnitude *= -1 if sign and one.randomly_negate else 1
        expected = [PILLOW[name](Image.fromarray(frame), magnitude) for frame in frames]
        assert (result.dtype, result.shape) == (sample.dtype, sample.shape)
        errors = np.abs(result.astype(int) - np.array(expected))
        # Pillow truncates where we round, has no blend at the border, and equalises in whole steps.
        has_border = name.startswith(("shear", "translate", "rotate", "sharp"))
        is_exact = name.startswith(("posterize", "solarize", "invert", "identity"))
        tolerance = 0 if is_exact else 4 if name == "equalize" else 2
        assert np.mean(errors > tolerance) <= (0.06 if has_border else 0)


@pytest.mark.parametrize("name", ["auto_contrast", "equalize", "contrast", "sharpness"])
@pytest.mark.parametrize("shape", [(1, 1, 3), (5, 4, 3), (5, 4, 1)])
def test_flat_images_stay(device, name, shape):
    flat = np.full(shape, 77, np.uint8)

    def graph(x):
        return getattr(a, name)(x, magnitude_bin=signed_bin(2), num_magnitude_bins=3)

    np.testing.assert_array_equal(apply(graph, [flat], device=device, layout="HWC")[0], flat)


SCHEMES = {
    "image_net": auto_augment.auto_augment_image_net,
    "reduced_image_net": lambda x, seed: auto_augment.auto_augment(
        x, "reduced_image_net", seed=seed
    ),
    "cifar": lambda x, seed: auto_augment.auto_augment(x, "reduced_cifar10", (8, 9), seed=seed),
    "svhn": lambda x, seed: auto_augment.auto_augment(x, "svhn", max_translate_abs=3, seed=seed),
    "rand": lambda x, seed: rand_augment.rand_augment(x, 2, 9, shape=x.shape()[1:], seed=seed),
    "old_rand": lambda x, seed: rand_augment.rand_augment(x, 1, 9, monotonic_mag=False, seed=seed),
    "trivial": lambda x, seed: trivial_augment.trivial_augment_wide(x, fill_value=None, seed=seed),
}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_seed_fixes_the_choices_on_both_devices(device, scheme):
    clips = [np.stack([make_image(0)[:16, :18]] * 2)] * 24
    expected = apply(lambda x: SCHEMES[scheme](x, seed=5), clips, layout="FHWC", seed=1)
    results = apply(
        lambda x: SCHEMES[scheme](x, seed=5), clips, layout="FHWC", seed=2, device=device
    )
    assert len({result.tobytes() for result in results}) > 8
    np.testing.assert_array_equal(np.array(results)[:, 0], np.array(results)[:, 1])
    # A second step may magnify the first one's rounding.
    assert np.mean(np.abs(np.array(results, int) - expected) > 2) < 0.03


def recorder(digit):
    """Appends two digits to a number: its own, and 5 plus the magnitude."""

    @augmentation(mag_range=(1, 3), randomly_negate=digit == 1, name=f"digit_{digit}")
    def record(x, magnitude, offset=5):
        return x * 100 + 10 * digit + offset + magnitude

    return record


ONE, TWO = recorder(1), recorder(2)


def assert_shares(scheme, expected):
    pipe = pipeline_of(lambda: scheme(types.Constant(0.0, device="cpu")), batch_size=3000, seed=1)
    counts = Counter(int(value) for value in samples_of(pipe.run()[0]))
    assert counts.keys() == expected.keys()
    for value, share in expected.items():
        assert abs(counts[value] - 3000 * share) < 4.5 * np.sqrt(3000 * share * (1 - share)) + 1e-9


@pytest.mark.parametrize("seed", [None, 0])
def test_shares_of_auto_augment(seed):
    policy = Policy("test", 3, [[(ONE, 0.8, 2), (TWO, 0.5, 0)], [(TWO, 1, 1)], []])
    first = {0: 0.2, 18: 0.4, 12: 0.4}
    expected = {n * 100 + 26: p / 6 for n, p in first.items()} | {
        n: p / 6 for n, p in first.items()
    }
    expected |= {27: 1 / 3, 0: expected[0] + 1 / 3}
    assert_shares(lambda x: auto_augment.apply_auto_augment(policy, x, seed), expected)


@pytest.mark.parametrize("seed", [None, 0])
def test_shares_of_rand_augment(seed):
    step = {17: 1 / 4, 13: 1 / 4, 27: 1 / 2}
    expected = {m * 100 + n: p * q for m, p in step.items() for n, q in step.items()}
    assert_shares(lambda x: rand_augment.apply_rand_augment([ONE, TWO], x, 2, 1, 3, seed), expected)


@pytest.mark.parametrize("seed", [None, 0])
def test_shares_of_trivial_augment(seed):
    expected = dict.fromkeys([11, 12, 13, 15, 16, 17], 1 / 12) | dict.fromkeys([25, 26, 27], 1 / 6)
    assert_shares(
        lambda x: trivial_augment.apply_trivial_augment([ONE, TWO], x, 3, seed, offset=4), expected
    )


def test_select_within_conditions_and_saved():
    @augmentation(mag_range=np.array([3, 4]))
    def raise_small(x, amount):
        if x < 1:
            return x + amount
        return x

    def graph():
        x = fn.external_source(name="x")
        y = x
        if x != 3:
            steps = [lambda x: raise_small(x, magnitude_bin=1), lambda x: x * 10, lambda x: -x]
            y = select(steps, x, x)
        return y

    saved = pipeline_of(graph, batch_size=6, enable_conditionals=True).serialize()
    (result,) = Pipeline.deserialize(saved).run(x=np.arange(-1, 5, dtype=np.int32))
    assert [int(value) for value in samples_of(result)] == [3, 4, 10, -2, 3, -4]


def test_excluded():
    others = [one.name for one in rand_augment.get_rand_augment_suite() if one.name != "solarize"]
    results = apply(
        lambda x: rand_augment.rand_augment(x, 1, 30, excluded=others), [make_image(0)] * 3
    )
    np.testing.assert_array_equal(results, [255 - make_image(0)] * 3)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: auto_augment.auto_augment(x, "mnist"), "reduced_image_net, not 'mnist'"),
        (lambda x: auto_augment.auto_augment(x, "reduced_image_net", (1, 1)), "no translations"),
        (lambda x: auto_augment.auto_augment(x, max_translate_rel=0.5), "needs the images'"),
        (lambda x: rand_augment.rand_augment(x, 1, 31), "`m` must be an integer from 0 to 30"),
        (lambda x: rand_augment.rand_augment(x, -1, 3), "`n` must be an integer, at least 0"),
        (lambda x: rand_augment.rand_augment(x, 1, 3, excluded=["flip"]), "identity; not 'flip'"),
        (lambda x: trivial_augment.apply_trivial_augment([ONE], x, ofset=1), "mean `offset`"),
        (
            lambda x: trivial_augment.apply_trivial_augment([a.translate_x], x),
            "`shape` is required",
        ),
        (lambda x: trivial_augment.apply_trivial_augment([fn.flip], x), "is no augmentation"),
        (lambda x: a.rotate(x, magnitude_bin=1), "`num_magnitude_bins` must be a positive"),
        (
            lambda x: Policy("p", 3, [[(ONE, 1.5, 0)]]),
            "digit_1: the probability must be from 0 to 1",
        ),
        (lambda x: Policy("p", 3, [[(ONE, 1, None)]]), "the bin must be an integer from 0 to 2"),
    ],
)
def test_errors(graph, message):
    with pytest.raises(RuntimeError, match=message):
        apply(graph, [make_image(0)], layout="HWC")


DESCRIBE = """
import numpy as np
from PACKAGE.auto_aug import auto_augment, rand_augment, trivial_augment

def settings(one):
    magnitudes = [] if one.mag_range is None else one.mag_range
    ends = [np.round(np.float64(one.mag_to_param(m)), 5).tolist() for m in magnitudes]
    return [one.name, ends, one.randomly_negate, one.param_device]

described = []
for options in [{}, {"use_shape": True}, {"max_translate_abs": (3, 4)}]:
    policies = [auto_augment.get_reduced_image_net_policy()]
    for name in ("image_net", "reduced_cifar10", "svhn"):
        policies.append(getattr(auto_augment, f"get_{name}_policy")(**options))
    for policy in policies:
        described.append([policy.name, policy.num_magnitude_bins, list(policy.augmentations)])
        for steps in policy.sub_policies:
            described.append([[settings(one), *rest] for one, *rest in steps])
    described += map(settings, rand_augment.get_rand_augment_suite(**options))
    described += map(settings, rand_augment.get_rand_augment_non_monotonic_suite(**options))
    described += map(settings, trivial_augment.get_trivial_augment_wide_suite(**options))
"""


def test_policies_and_suites_are_dalis():
    python = os.environ.get("HEADRACE_TEST_DALI_PYTHON") or pytest.skip("no DALI")
    script = (
        DESCRIBE.replace("PACKAGE", "nvidia.dali") + "import json; print(json.dumps(described))"
    )
    ours = {}
    exec(DESCRIBE.replace("PACKAGE", "headrace"), ours)
    assert ours["described"] == json.loads(subprocess.check_output([python, "-c", script]))

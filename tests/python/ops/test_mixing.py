"""mixup and cutmix."""

import numpy as np
import pytest
from sample_arrays import assert_samples, noise
from scipy import stats

from headrace import fn
from helpers import pipeline_of, run_graph, samples_of
from numbered_images import write_numbered_images

BOTH = pytest.mark.parametrize("mix", [fn.mixup, fn.cutmix], ids=["mixup", "cutmix"])


def run_mix(mix, images, labels=None, device="cpu", layout="", **arguments):
    """By default each sample is a class of its own."""
    if labels is None:
        labels = [np.int32([i]) for i in range(len(images))]
        arguments["num_classes"] = len(images)
    outputs = run_graph(
        lambda x, y: mix(x, y, **arguments), images, labels, device=device, layout=layout
    )
    return [np.stack(samples_of(output)) for output in outputs]


def shares_of(labels):
    shares = labels.diagonal()
    expected = np.diag(shares) + np.roll(np.diag(1 - shares), -1, axis=1)
    np.testing.assert_allclose(labels, expected, atol=1e-6)
    return shares


@pytest.mark.parametrize(
    ("dtype", "atol"), [(np.uint8, 0.501), (np.float16, 0.04), (np.float32, 1e-4)]
)
@pytest.mark.parametrize("shape", [(3, 13, 31), (1,), (0, 3)])
def test_mixup_blends_as_its_labels_say(device, dtype, atol, shape):
    batch = np.stack(noise([shape] * 5, dtype))
    images, labels = run_mix(fn.mixup, list(batch), device=device)
    assert (images.dtype, labels.dtype) == (dtype, np.float32)
    shares = shares_of(labels).astype(np.float64).reshape(-1, *[1] * len(shape))
    expected = shares * batch + (1 - shares) * np.roll(batch, 1, axis=0)
    np.testing.assert_allclose(images, expected, atol=atol, rtol=0)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_cutmix_takes_one_box_of_the_area_that_its_labels_say(device, dtype, layout):
    shape = [{"H": 17, "W": 29, "C": 3}[letter] for letter in layout]
    batch = np.stack([noise([shape], dtype)[0] + 120 * (i % 2) for i in range(8)])
    images, labels = run_mix(fn.cutmix, list(batch), device=device, layout=layout)
    taken = images != batch
    np.testing.assert_array_equal(images, np.where(taken, np.roll(batch, 1, axis=0), batch))
    np.testing.assert_allclose(1 - taken.mean((1, 2, 3)), shares_of(labels), atol=1e-6)
    assert taken.any()
    for mask in np.moveaxis(taken, 1 + layout.index("C"), -1):
        box = mask.any((1, 2))[:, None, None] & mask.any((0, 2))[:, None]
        assert (mask == box).all()


def many_shares(mix, shape, **arguments):
    """Neighbours have different classes."""
    labels = [np.int32(i % 2) for i in range(2000)]
    mixed = run_mix(mix, noise([shape]) * 2000, labels, num_classes=2, **arguments)[1]
    return mixed[np.arange(2000), labels]


@pytest.mark.parametrize("alpha", [0.4, 1, 6])
def test_mixup_shares_are_beta_distributed(alpha):
    shares = many_shares(fn.mixup, (1,), alpha=alpha)
    assert stats.kstest(shares, stats.beta(alpha, alpha).cdf).pvalue > 1e-3


def test_cutmix_areas_are_those_of_trimmed_boxes():
    rng = np.random.default_rng(0)
    half = (np.sqrt(1 - rng.beta(1, 1, 20000)) / 2 * 64).astype(int)
    centres = rng.integers(0, 64, (2, 20000))
    areas = (np.minimum(centres + half, 64) - np.maximum(centres - half, 0)).prod(0) / 64**2
    assert stats.ks_2samp(many_shares(fn.cutmix, (64, 64)), 1 - areas).pvalue > 1e-3


def test_probability_and_extreme_alphas():
    assert 0.25 < (many_shares(fn.mixup, (1,), probability=0.3) < 1).mean() < 0.35
    assert set(many_shares(fn.mixup, (1,), alpha=1e-30)) == {0, 1}
    np.testing.assert_allclose(many_shares(fn.mixup, (1,), alpha=3e38), 0.5)


@BOTH
def test_unmixed_samples_stay_exactly_as_they_are(device, mix):
    batch = [np.full((2, 3, 1), value, np.float32) for value in (np.inf, 0.1)]
    for images, labels in [
        run_mix(mix, batch, probability=0, device=device),
        run_mix(mix, batch[:1], device=device),
    ]:
        assert_samples(images, batch[: len(images)])
        np.testing.assert_array_equal(labels, np.eye(len(labels)))


@BOTH
def test_soft_labels_and_devices_agree_with_class_numbers(device, mix):
    batch, soft = noise([(9, 11, 3)] * 4), np.eye(4) * 0.6 + 0.1
    images, labels = run_mix(mix, batch, list(soft), device=device)
    on_cpu, hard = run_mix(mix, batch)
    np.testing.assert_allclose(images, on_cpu.astype(int), atol=1)
    np.testing.assert_allclose(labels, hard @ soft, atol=1e-6)


@BOTH
@pytest.mark.filterwarnings("ignore:skipped")
def test_labels_describe_images_under_conditionals_and_skipping(device, mix, tmp_path):
    files = write_numbered_images(tmp_path, damaged=True)

    def graph():
        encoded, labels = fn.readers.file(files=files)
        images = fn.decoders.image(encoded, device="mixed" if device == "gpu" else "cpu")
        images = fn.resize(images, size=(8, 8))
        if fn.random.coin_flip(probability=0.7):
            images, labels = mix(images, labels, num_classes=len(files))
        else:
            labels = fn.one_hot(labels, num_classes=len(files), device=device)
        return images, labels

    pipe = pipeline_of(graph, batch_size=6, seed=1, on_error="skip", enable_conditionals=True)
    mixed = 0
    for _ in range(5):
        for image, label in zip(*map(samples_of, pipe.run()), strict=True):
            assert abs(image.mean() - 10 * label @ np.arange(len(files))) < 2.5
            mixed += label.max() < 1
    assert mixed > 5


@BOTH
@pytest.mark.parametrize(
    ("shape", "label", "arguments", "message"),
    [
        (
            (2, 3, 1),
            np.int32(1),
            {"num_classes": 2},
            "sample 0 is 2x2x1 uint8 and sample 1 is 2x3x1",
        ),
        ((2, 2, 1), np.int32(1), {}, "`num_classes` is needed"),
        ((2, 2, 1), np.int32(2), {"num_classes": 2}, "the label is 2, but `num_classes` is 2"),
        ((2, 2, 1), np.float32([1, 0]), {"num_classes": 3}, "the label has 2 weights"),
        ((2, 2, 1), np.float32(1), {}, "must be an integer or a vector"),
        ((2, 2, 1), np.float32([1, 0]), {"alpha": 0}, "`alpha` is 0"),
        ((2, 2, 1), np.float32([1, 0]), {"probability": 2}, "`probability` is 2"),
    ],
)
def test_errors(mix, shape, label, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        run_mix(mix, noise([(2, 2, 1), shape]), [label] * 2, **arguments)

"""Random transforms have the originals' distributions.

Each test compares many statistics of the results, with a Kolmogorov-Smirnov test for each.
"""

import random

import numpy as np
import pytest
from PIL import Image
from scipy.stats import ks_2samp
from torch_data import explanation, scene, torch, torch_device
from torchvision import transforms as v1
from torchvision.transforms import v2

import headrace

COUNT = 1200
BILINEAR = v1.InterpolationMode.BILINEAR


def subject():
    """Its place shows in each pixel's red and green."""
    pixels = np.array(scene(30, 44))
    pixels[..., 0] = pixels[..., 0] // 4 + np.linspace(10, 170, 44, dtype=np.uint8)
    pixels[..., 1] = pixels[..., 1] // 4 + np.linspace(10, 170, 30, dtype=np.uint8)[:, None]
    return Image.fromarray(pixels)


def features(result):
    x = np.float64(result) * (50 if result.is_floating_point() else 1)
    halves = [part for axis in (1, 2) for part in np.array_split(x, 2, axis)]
    edges = np.abs(np.diff(x, axis=1)).mean(), np.abs(np.diff(x, axis=2)).mean()
    corners = x[:, :: x.shape[1] - 1, :: x.shape[2] - 1].ravel()
    means = [part[c].mean() for part in halves for c in range(len(x))]
    return [*x.shape[1:], *means, *x.std(axis=(1, 2)), *edges, *corners]


def least_p_value(ours, original, device="cpu"):
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(1)
    image = subject()
    loader = headrace.DataLoader(
        [image] * COUNT, 200, collate_fn=list, transform=ours, device=torch_device(device)
    )
    assert "in Python:" not in explanation(loader), explanation(loader)
    found = np.array([features(sample.cpu()) for batch in loader for sample in batch])
    expected = np.array([features(original(image)) for _ in range(COUNT)])
    # Values may be a level off, and a statistic that often repeats would make much of that.
    noise = np.random.normal(0, 1.5, (2, *found.shape))
    noise[..., :2] = 0
    return ks_2samp(found + noise[0], expected + noise[1], method="asymp").pvalue.min()


def random_steps(t):
    yield t.RandomResizedCrop(16)
    yield t.RandomResizedCrop(16, scale=(0.7, 1), ratio=(0.5, 1))
    yield from (t.RandomCrop(12), t.RandomCrop(36, 2, pad_if_needed=True, fill=200))
    yield t.Compose([t.RandomHorizontalFlip(0.3), t.RandomVerticalFlip(0.8)])
    yield from (
        t.RandomRotation(50),
        t.RandomAffine(20, (0.2, 0.1), (0.7, 1.2), (-5, 20, 0, 9), BILINEAR),
    )
    yield from (t.RandomPerspective(0.6, 0.7), t.ColorJitter(0.6, 0.6, 0.6, 0.2), t.GaussianBlur(7))
    yield from (t.RandAugment(2, 15), t.TrivialAugmentWide(interpolation=BILINEAR, fill=90))
    yield from (
        t.AutoAugment(),
        t.AutoAugment(t.AutoAugmentPolicy.SVHN),
        t.AugMix(5, all_ops=t is v1),
    )
    yield t.RandomOrder([t.RandomSolarize(128, 1), t.ColorJitter((0.5, 0.5)), t.RandomInvert(0.4)])
    yield t.RandomChoice(
        [t.RandomApply([t.Grayscale(3)], 0.3), t.RandomCrop(9), t.Pad(4)], p=[3, 1, 2]
    )


def torchvision_transforms():
    for t in (v1, v2):
        yield from (t.Compose([step, t.PILToTensor()]) for step in random_steps(t))
        yield t.Compose([t.PILToTensor(), t.RandomErasing(0.7, value=(9, 200, 9))])
        scaled = [t.PILToTensor(), t.ConvertImageDtype(torch.float32)]
        yield t.Compose(
            [*scaled, t.RandomErasing(0.8, value="random"), t.Normalize([0.1] * 3, [0.5] * 3)]
        )
    for step in (
        v2.RandomResize(9, 14),
        v2.RandomPhotometricDistort(),
        v2.RandomChannelPermutation(),
    ):
        yield v2.Compose([step, v2.PILToTensor()])


def name_of(transform):
    return "-".join(
        type(step).__name__ for step in transform.transforms if "Tensor" not in str(type(step))
    )


@pytest.mark.parametrize("transform", list(torchvision_transforms()), ids=name_of)
def test_torchvision(transform, device):
    assert least_p_value(transform, transform, device) > 1e-5


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"auto_augment": "rand-m9-mstd0.5-inc1", "re_prob": 0.25, "re_mode": "pixel"},
        {"auto_augment": "rand-m7-n3-mstd101-p1", "interpolation": "bicubic", "scale": (0.9, 1)},
        {"auto_augment": "rand-tweights-p1", "scale": (0.9, 1)},
        {"auto_augment": "original-mstd0.5", "scale": (0.9, 1)},
        {"auto_augment": "augmix-m8", "scale": (0.9, 1)},
        {"re_prob": 0.9, "re_mode": "rand", "re_count": 3, "color_jitter": None, "scale": (0.9, 1)},
    ],
    ids=str,
)
def test_timm(options, device):
    transform = pytest.importorskip("timm").data.create_transform(24, is_training=True, **options)
    assert least_p_value(transform, transform, device) > 1e-5


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (v1.RandomResizedCrop(16), v1.RandomResizedCrop(16, scale=(0.25, 1))),
        (v1.RandAugment(2, 15), v1.RandAugment(2, 9)),
        (v1.RandomHorizontalFlip(0.5), v1.RandomHorizontalFlip(0.35)),
    ],
)
def test_the_comparison_notices_other_settings(one, other):
    assert least_p_value(*(v1.Compose([step, v1.PILToTensor()]) for step in (one, other))) < 1e-5

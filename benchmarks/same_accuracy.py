"""Trains a small network with PyTorch's DataLoader and with ours, on generated images.

python benchmarks/same_accuracy.py [--device cuda] [--seeds 5] [--workers 2]

The task is to tell six polygons and stars apart. Training uses timm's RandAugment and erasing.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image, ImageDraw
from torch import nn
from torchvision.datasets import ImageFolder

import headrace

# The number of corners, and how far out every second one lies.
SHAPES = [(3, 1), (4, 1), (6, 1), (8, 0.5), (10, 0.5), (12, 0.5)]
SIDE, BATCH, EPOCHS = 48, 64, 10


def write_images(root: Path, count: int, rng: np.random.Generator) -> None:
    for number in range(count):
        label = number % len(SHAPES)
        corners, inner = SHAPES[label]
        image = Image.fromarray(rng.integers(150, size=(4, 4, 3), dtype=np.uint8)).resize((72, 72))
        angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) + rng.uniform(0, 7)
        radii = rng.uniform(14, 26) * np.resize([1, inner], corners)
        points = rng.uniform(28, 44, (2, 1)) + radii * [np.cos(angles), np.sin(angles)]
        ImageDraw.Draw(image).polygon(points.T.ravel().tolist(), tuple(rng.integers(110, 256, 3)))
        noisy = np.asarray(image) + rng.normal(0, 15, (72, 72, 3))
        (root / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(root / f"{label}/{number}.jpg")


def network() -> nn.Module:
    layers: list[nn.Module] = []
    for before, after, stride in [(3, 24, 1), (24, 48, 2), (48, 96, 2), (96, 96, 2), (96, 96, 1)]:
        layers += [nn.Conv2d(before, after, 3, stride, 1), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(96, len(SHAPES)))


def accuracy(training: Any, test: Any, device: str) -> float:
    model = network().to(device)
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, EPOCHS * len(training))
    for _ in range(EPOCHS):
        for images, labels in training:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images.to(device)), labels.to(device)).backward()
            optimizer.step()
            schedule.step()
    with torch.no_grad():
        model.eval()
        right = [model(x.to(device)).argmax(1) == labels.to(device) for x, labels in test]
    return 100 * torch.cat(right).float().mean().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    recipe = {"auto_augment": "rand-m9-mstd0.5-inc1", "re_prob": 0.25, "re_mode": "pixel"}
    augmented = timm.data.create_transform(SIDE, is_training=True, scale=(0.5, 1), **recipe)
    options = {"batch_size": BATCH, "num_workers": args.workers, "persistent_workers": True}

    with tempfile.TemporaryDirectory() as folder:
        root, rng = Path(folder), np.random.default_rng(0)
        write_images(root / "train", 6000, rng)
        write_images(root / "test", 3000, rng)
        training = ImageFolder(root / "train", augmented)
        test = ImageFolder(root / "test", timm.data.create_transform(SIDE))
        for name, kind, more in [
            ("PyTorch", torch.utils.data.DataLoader, options),
            ("Headrace", headrace.DataLoader, {**options, "device": args.device}),
        ]:
            loaders = kind(training, shuffle=True, drop_last=True, **more), kind(test, **more)
            results = []
            for seed in range(args.seeds):
                torch.manual_seed(seed)
                results.append(accuracy(*loaders, args.device))
            mean, spread = statistics.mean(results), statistics.stdev(results)
            each = " ".join(f"{result:.1f}" for result in results)
            print(f"{name:9}{mean:5.1f}% (standard deviation {spread:.1f}): {each}", flush=True)


if __name__ == "__main__":
    main()

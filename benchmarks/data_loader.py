"""`headrace.DataLoader` against PyTorch's, on the same data set and transforms, in turns.

python benchmarks/data_loader.py PHOTOS [--device cuda] [--workers 2] [--cases plain timm bytes]
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torchvision import transforms
from torchvision.datasets import ImageFolder

import headrace

PLAIN = transforms.Compose(
    [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
)
TIMM = timm.data.create_transform(
    224,
    is_training=True,
    auto_augment="rand-m9-mstd0.5-inc1",
    interpolation="bicubic",
    re_prob=0.25,
    re_mode="pixel",
)


class Files(torch.utils.data.Dataset):
    """A data set that Headrace does not know, which reads each file in Python."""

    def __init__(self, samples: list[tuple[str, int]]) -> None:
        self.samples = samples

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[bytes, int]:
        path, label = self.samples[index]
        with open(path, "rb") as file:
            return file.read(), label


def rate(loader: Any, device: str, seconds: float) -> float:
    """Images a second on the device, after as long again to warm up."""
    start, count, is_warm = time.perf_counter(), 0, False
    for images, _ in loader:
        count += len(images.to(device, non_blocking=True))
        if time.perf_counter() - start >= seconds:
            if device == "cuda":
                torch.cuda.synchronize()
            if is_warm:
                return count / (time.perf_counter() - start)
            start, count, is_warm = time.perf_counter(), 0, True
    raise RuntimeError("the epoch was too short")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--cases", nargs="+", default=["plain", "timm", "bytes"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--alone", action="store_true", help="leave PyTorch's loader out")
    args = parser.parse_args()
    on_gpu = args.device == "cuda"
    options = {"batch_size": 256 if on_gpu else 64, "shuffle": True, "num_workers": args.workers}

    with tempfile.TemporaryDirectory() as root:
        Path(root, "photos").symlink_to(args.photos.resolve())
        for case in args.cases:
            dataset = ImageFolder(root, TIMM if case == "timm" else PLAIN)
            dataset.samples *= (2_500_000 if on_gpu else 100_000) // len(dataset)
            theirs = torch.utils.data.DataLoader(dataset, pin_memory=on_gpu, **options)
            ours = headrace.DataLoader(dataset, device=args.device, **options)
            if case == "bytes":
                files = Files(dataset.samples)
                ours = headrace.DataLoader(files, device=args.device, transform=PLAIN, **options)
            loaders = [ours] if args.alone else [ours, theirs]
            rounds = [
                [rate(each, args.device, args.seconds) for each in loaders]
                for _ in range(args.rounds)
            ]
            low, middle, high = np.quantile([each[0] for each in rounds], [0, 0.5, 1])
            line = f"{case:6}{middle:9,.0f} images/s ({low:,.0f} to {high:,.0f})"
            if not args.alone:
                ratio, peer = np.median([(own / peer, peer) for own, peer in rounds], axis=0)
                line += f"; PyTorch {peer:,.0f}; ratio {ratio:.1f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()

"""Trains ResNet-50 on a GPU, on synthetic batches and through a Loader, in turns.

    python benchmarks/training.py PHOTOS

Also compares the Loader's rate, with no model, to the bare pipeline's.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torchvision

from headrace import Loader, fn, pipeline_def, types

BATCH = 256
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


@pipeline_def(batch_size=BATCH, device_id=0, prefetch_queue_depth=3)
def training_data(photos: Path) -> Any:
    files = sorted(photos.glob("*.JPEG"))
    files *= 1 + 100_000 // len(files)
    jpegs, labels = fn.readers.file(files=files, labels=[i % 1000 for i in range(len(files))])
    images = fn.resize(fn.decoders.image_random_crop(jpegs, device="mixed"), size=[224, 224])
    images = fn.crop_mirror_normalize(
        images,
        mirror=fn.random.coin_flip(),
        mean=MEAN,
        std=STD,
        dtype=types.FLOAT16,
        output_layout="HWC",
    )
    return images, fn.cast(labels[0], dtype=types.INT64).gpu()


def compare(sides: dict[str, Callable[[], Any]], steps: int, rounds: int = 3) -> None:
    def rate(step: Callable[[], Any]) -> float:
        for _ in range(5 + steps // 10):
            step()
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(steps):
            step()
        torch.cuda.synchronize()
        return steps * BATCH / (time.perf_counter() - start)

    rates = [[rate(step) for step in sides.values()] for _ in range(rounds)]
    medians = [statistics.median(column) for column in zip(*rates, strict=True)]
    for name, median in zip(sides, medians, strict=True):
        print(f"{name}: {median:,.0f} images/s, {median / medians[0]:.1%}")


def endless(loader: Loader) -> Callable[[], Any]:
    return itertools.chain.from_iterable(itertools.repeat(loader)).__next__


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    photos = parser.parse_args().photos

    bare = training_data(photos, num_threads=16)
    loader = Loader(training_data(photos, num_threads=16), shuffle=True)
    compare({"pipeline, 16 threads": bare.run, "Loader, 16 threads": endless(loader)}, steps=400)

    model = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD(model.parameters(), 1e-4, 0.9)

    def train(images: torch.Tensor, labels: torch.Tensor) -> None:
        with torch.autocast("cuda", torch.float16):
            loss = torch.nn.functional.cross_entropy(model(images.permute(0, 3, 1, 2)), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    next_batch = endless(Loader(training_data(photos, num_threads=2), shuffle=True, drop_last=True))
    synthetic = [tensor.clone() for tensor in next_batch()]
    sides = {
        "ResNet-50, one batch kept on the GPU": lambda: train(*synthetic),
        "ResNet-50, Loader with 2 threads": lambda: train(*next_batch()),
    }
    compare(sides, steps=20)


if __name__ == "__main__":
    main()

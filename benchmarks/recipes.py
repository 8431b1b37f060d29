"""Images a second of the training pipeline on a GPU: plain, fed from Python, and augmented.

    python benchmarks/recipes.py PHOTOS [--threads 16 1] [--cases plain RandAugment]

Each case runs in a process of its own, so that the GPU's memory, with CUDA's context, is its own.
"""

import argparse
import multiprocessing
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measuring import gpu_bytes_in_use, run_for

from headrace import fn, pipeline_def, types
from headrace.auto_aug import auto_augment, rand_augment, trivial_augment

BATCH, SIZE = 256, (224, 224)
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


def decoded(files: Any) -> Any:
    return fn.resize(fn.decoders.image_random_crop(files, device="mixed"), size=SIZE)


def read(photos: list[Path]) -> Any:
    return decoded(fn.readers.file(files=photos * 20, random_shuffle=True)[0])


def fed_files(photos: list[Path]) -> Any:
    batch = [np.fromfile(photos[i % len(photos)], np.uint8) for i in range(BATCH)]
    return decoded(fn.external_source(lambda: batch))


def fed_pixels(device: str) -> Any:
    batch = np.random.default_rng(0).integers(0, 256, (BATCH, *SIZE, 3), np.uint8)
    return fn.external_source(lambda: batch, layout="HWC", device=device).gpu()


CASES: dict[str, Callable[[list[Path]], Any]] = {
    "plain": read,
    "fed-files": fed_files,
    "fed-pixels": lambda _: fed_pixels("cpu"),
    "fed-to-gpu": lambda _: fed_pixels("gpu"),
    "RandAugment": lambda photos: rand_augment.rand_augment(read(photos), n=2, m=9, shape=SIZE),
    "TrivialAugment": lambda photos: trivial_augment.trivial_augment_wide(read(photos)),
    "AutoAugment": lambda photos: auto_augment.auto_augment(read(photos), shape=SIZE),
}


@pipeline_def(batch_size=BATCH, device_id=0, seed=1, enable_conditionals=True)
def training_data(case: str, photos: list[Path]) -> Any:
    return fn.crop_mirror_normalize(
        CASES[case](photos), mirror=fn.random.coin_flip(), mean=MEAN, std=STD, dtype=types.FLOAT16
    )


def measure(case: str, photos: list[Path], threads: int, depth: int, seconds: float) -> None:
    pipe = training_data(case, photos, num_threads=threads, prefetch_queue_depth=depth)
    pipe.run()
    run_for(pipe, 0.6)
    batches, cores = run_for(pipe, seconds)
    used = gpu_bytes_in_use()
    memory = "" if used is None else f", {used / 1e9:.2f} GB"
    print(f"{case}, {threads} threads: {batches * BATCH:,.0f} images/s, {cores:.1f} cores{memory}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--threads", nargs="+", type=int, default=[16])
    parser.add_argument("--depth", type=int, default=3, help="prefetch_queue_depth")
    parser.add_argument("--seconds", type=float, default=1.5)
    args = parser.parse_args()

    photos = sorted(args.photos.glob("*.JPEG"))
    for case in args.cases:
        for threads in args.threads:
            process = multiprocessing.Process(
                target=measure, args=(case, photos, threads, args.depth, args.seconds)
            )
            process.start()
            process.join()


if __name__ == "__main__":
    main()

"""The host memory that a large graph takes: RandAugment on 32x32 images, at batch 1024.

headrace run benchmarks/graph_memory.py, and the same with a Python that has DALI
"""

import argparse
import resource
import time

import numpy as np
from nvidia.dali import fn, pipeline_def
from nvidia.dali.auto_aug import rand_augment

BATCH, STEPS = 1024, 60


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    images = np.random.default_rng(0).integers(0, 256, (BATCH, 32, 32, 3), np.uint8)

    @pipeline_def(enable_conditionals=True, device_id=None, prefetch_queue_depth=args.depth)
    def graph():  # type: ignore[no-untyped-def]
        return rand_augment.rand_augment(fn.external_source(lambda: images, layout="HWC"), 2, 9)

    before = peak_megabytes()
    pipe = graph(batch_size=BATCH, num_threads=args.threads)
    pipe.run()
    start = time.perf_counter()
    for _ in range(STEPS):
        pipe.run()
    rate = STEPS * BATCH / (time.perf_counter() - start)
    print(f"{peak_megabytes() - before:.0f} MB, {rate:,.0f} images/s")


if __name__ == "__main__":
    main()

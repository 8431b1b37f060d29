"""The PyTorch iterator's rate as a share of the bare pipeline's, when a batch lasts about 1 ms.

Written for DALI. Compare `python iterator_overhead.py` with `headrace run iterator_overhead.py`.
The two loops take turns, and the median of the rounds counts.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from nvidia.dali import fn, pipeline_def, types
from nvidia.dali.plugin.pytorch import DALIClassificationIterator

BATCH_SIZE = 32
ROUNDS, STEPS = 15, 100


def make_pipeline(side: int, device: str, threads: int) -> Any:
    image = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)

    @pipeline_def(batch_size=BATCH_SIZE, num_threads=threads, device_id={"gpu": 0}.get(device))
    def graph() -> Any:
        images = types.Constant(image, layout="HWC", device=device)
        images = fn.resize(images, size=[side // 2, side // 2])
        return fn.crop_mirror_normalize(images, std=[255.0]), fn.random.coin_flip()

    return graph()


def measure(step: Callable[[], Any]) -> tuple[float, float]:
    """Seconds for each step: on the clock, and of the caller's CPU time."""
    wall, cpu = time.perf_counter(), time.thread_time()
    for _ in range(STEPS):
        step()
    return (time.perf_counter() - wall) / STEPS, (time.thread_time() - cpu) / STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    side = 256
    for _ in range(3):  # the time of a batch goes with the square of the side
        seconds, _ = measure(make_pipeline(side, options.device, options.threads).run)
        side = int(np.clip(side * (1e-3 / seconds) ** 0.5, 16, 2048))

    bare = make_pipeline(side, options.device, options.threads)
    iterator = DALIClassificationIterator(make_pipeline(side, options.device, options.threads))
    rounds = [(measure(bare.run), measure(iterator.next)) for _ in range(ROUNDS)]
    for name, (wall, cpu) in zip(["run()", "iterator"], np.median(rounds, axis=0), strict=True):
        print(f"{name:10}{wall * 1e3:7.3f} ms a step, {cpu * 1e6:6.1f} us of the caller's CPU")
    share = statistics.median(run[0] / step[0] for run, step in rounds)
    print(f"the iterator has {share:.0%} of the bare rate")


if __name__ == "__main__":
    main()

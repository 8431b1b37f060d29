"""What the counters behind `Pipeline.stats()` cost.

    python benchmarks/stats_overhead.py PHOTOS
    python benchmarks/stats_overhead.py PHOTOS --cases gpu --threads 16 --batches 128

One pipeline runs with its counters off and on in turns, and the median ratio of neighbouring turns
is printed, for processor time and for elapsed time. "light" has the host's share of the GPU path
without a GPU: it reads each file and its header, and draws random numbers.
"""

import argparse
import statistics
import time
from pathlib import Path
from typing import Any

from headrace import Pipeline, _native, fn, pipeline_def, types
from headrace._profiling.counters import FULL_DETAIL, NO_DETAIL, SAMPLED

BATCH_SIZE = 256


@pipeline_def
def graph(files: list[str], case: str) -> Any:
    jpegs, labels = fn.readers.file(files=files, random_shuffle=True)
    mirror = fn.random.coin_flip()
    if case == "light":
        return fn.peek_image_shape(jpegs), mirror, labels
    images = fn.decoders.image_random_crop(jpegs, device="mixed" if case == "gpu" else "cpu")
    images = fn.resize(images, size=(224, 224))
    images = fn.crop_mirror_normalize(images, mirror=mirror, std=[58.0], dtype=types.FLOAT16)
    return images, labels


def turn(pipe: Pipeline, detail: int, batches: int) -> tuple[float, float]:
    """Processor and elapsed seconds."""
    _native.profiler_of(pipe._headrace_runner().native).set_detail(detail)
    for _ in range(pipe.cpu_queue_size):  # these started in the turn before
        pipe.run()
    processor, elapsed = time.process_time(), time.perf_counter()
    for _ in range(batches):
        pipe.run()
    return time.process_time() - processor, time.perf_counter() - elapsed


def change(ratios: list[float]) -> str:
    """The median, with its 95% confidence interval."""
    low, median, high = statistics.quantiles(ratios)
    return f"{median - 1:+.1%} +- {1.57 * (high - low) / len(ratios) ** 0.5:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("photos", type=Path, help="a folder of *.JPEG files")
    parser.add_argument(
        "--cases", nargs="+", choices=["light", "cpu", "gpu"], default=["light", "cpu"]
    )
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("--batches", type=int, default=16, help="in a turn; 1 for the case cpu")
    args = parser.parse_args()

    files = [str(path) for path in sorted(args.photos.glob("*.JPEG"))]
    print("| Case | Host time a sample | Counters | Processor time | Elapsed time |")
    print("|---|---|---|---|---|")
    for case in args.cases:
        pipe = graph(
            files,
            case,
            batch_size=BATCH_SIZE,
            num_threads=args.threads,
            seed=1,
            prefetch_queue_depth=3,
        )
        batches = 1 if case == "cpu" else args.batches
        turn(pipe, SAMPLED, 2 * batches)
        details = [NO_DETAIL, SAMPLED, FULL_DETAIL]
        rounds = []
        for i in range(args.rounds):
            order = details[i % 3 :] + details[: i % 3]
            rounds.append({detail: turn(pipe, detail, batches) for detail in order})
        sample = statistics.median(each[NO_DETAIL][0] for each in rounds) / batches / BATCH_SIZE
        for name, detail in (("by default", SAMPLED), ("enable_memory_stats", FULL_DETAIL)):
            processor, elapsed = (
                change([each[detail][i] / each[NO_DETAIL][i] for each in rounds]) for i in range(2)
            )
            print(f"| {case} | {sample * 1e6:.0f} us | {name} | {processor} | {elapsed} |")


if __name__ == "__main__":
    main()

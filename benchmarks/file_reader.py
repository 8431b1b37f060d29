"""Times readers.file: opening a long list, and reading files that are in the page cache.

Written for DALI, so that one script measures both:

    python benchmarks/file_reader.py
    headrace run benchmarks/file_reader.py
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from nvidia.dali import Pipeline, fn

BATCH_SIZE = 256
DISTINCT_FILES = 1000


def write_data_set(root: Path, entries: int, file_bytes: int) -> Path:
    """Returns a list that names a few files over and over, with names as long as ImageNet's."""
    (root / "n01440764").mkdir()
    names = [f"n01440764/n01440764_{i:05}.JPEG" for i in range(DISTINCT_FILES)]
    for name in names:
        (root / name).write_bytes(b"x" * file_bytes)
    path = root / "list.txt"
    with path.open("w") as file:
        file.writelines(f"{names[i % DISTINCT_FILES]} {i % 1000}\n" for i in range(entries))
    return path


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def measure(path: Path, threads: int, batches: int) -> None:
    memory, start = peak_megabytes(), time.perf_counter()
    pipe = Pipeline(batch_size=BATCH_SIZE, num_threads=threads, device_id=None, seed=1)
    with pipe:
        pipe.set_outputs(*fn.readers.file(file_list=str(path), random_shuffle=True))
    pipe.build()
    print(
        f"open: {time.perf_counter() - start:.2f} s and {peak_megabytes() - memory:.0f} MB"
        f" for a list of {path.stat().st_size / 1e6:.0f} MB"
    )

    for _ in range(10):
        pipe.run()
    cpu, start = time.process_time(), time.perf_counter()
    for _ in range(batches):
        pipe.run()
    files = batches * BATCH_SIZE
    print(
        f"read: {files / (time.perf_counter() - start):,.0f} files/s,"
        f" {(time.process_time() - cpu) / files * 1e6:.1f} us of CPU time each"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=10_000_000)
    parser.add_argument("--file-bytes", type=int, default=110_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--batches", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        path = write_data_set(Path(root), options.entries, options.file_bytes)
        measure(path, options.threads, options.batches)


if __name__ == "__main__":
    main()

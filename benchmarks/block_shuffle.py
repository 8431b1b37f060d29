"""What shuffling by blocks fetches, how well it mixes, and how quickly a huge manifest opens.

python benchmarks/block_shuffle.py

The data sets are only described, by manifests that this script writes. The orders are the Loader's.
"""

import json
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

import headrace
from headrace import _native, fn

SAMPLES, SAMPLE_BYTES, CLASSES, BATCH = 1_280_000, 112_640, 1000, 256
RECORDS_IN_BLOCK = 2**20 // SAMPLE_BYTES

OPENING = """
import sys, time
import headrace
start = time.perf_counter()
graph = lambda: headrace.fn.readers.webdataset(paths=sys.argv[1], ext="jpg")
pipe = headrace.pipeline_def(graph)(batch_size=256, num_threads=2)
loader = headrace.Loader(pipe, shuffle=True, framework=None)
place = headrace._native.LoaderPlace(0, 0, 256, 0, 1)
loader._order.begin(0, place)
loader._order.choose(0, 0, 256, 0, 256)
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
seconds = time.perf_counter() - start
print(f"{loader.num_samples:,} samples: {seconds:.2f} s, {int(peak) / 1000:.0f} MB")
"""


def write_manifest(path: Path, shards: int, each: int, is_whole: bool = False) -> None:
    """With `is_whole`, the shards are marked as compressed, and so stand for row groups."""
    size = bytes([SAMPLE_BYTES & 127 | 128, SAMPLE_BYTES >> 7 & 127 | 128, SAMPLE_BYTES >> 14])
    magic, table = b"HEADRACE-MANIFEST\n", zlib.compress((b"\0" + size + b"\0") * each)
    shard = {
        "bytes": each * SAMPLE_BYTES,
        "expanded_bytes": each * SAMPLE_BYTES * is_whole,
        "samples": {"jpg/json/txt": each},
        "table_offset": len(magic),
        "table_bytes": len(table),
        "table_crc": zlib.crc32(table),
    }
    described = [{"path": f"train/shard-{i:06}.tar", **shard} for i in range(shards)]
    text = json.dumps({"version": 1, "format": "webdataset", "shards": described}).encode()
    path.write_bytes(magic + table + text + struct.pack("<QI", len(text), zlib.crc32(text)))


def order_of(manifest: Path, **options: Any) -> Any:
    graph = headrace.pipeline_def(lambda: fn.readers.webdataset(paths=manifest, ext="jpg"))
    pipe = graph(batch_size=BATCH, num_threads=1)
    return headrace.Loader(pipe, shuffle=True, framework=None, **options)._order


def records_of(order: Any, rank: int, ranks: int) -> np.ndarray:
    order.begin(0, _native.LoaderPlace(0, 0, BATCH, rank, ranks))
    count = len(range(rank, SAMPLES, ranks))
    return np.frombuffer(order.choose(0, 0, count, 0, SAMPLES)[0], np.int64)


def fetched_share(order: Any, ranks: int, block: int) -> float:
    """At most: it counts each block whole that a rank has a sample of."""
    blocks = (np.unique(records_of(order, rank, ranks) // block) for rank in range(ranks))
    return sum(map(len, blocks)) * block / SAMPLES


def classes_in_batch(order: Any, ranks: int) -> float:
    """Of all ranks' batches of a step together, if the data set is sorted by class."""
    shares = [records_of(order, rank, ranks) for rank in range(ranks)]
    steps = np.hstack([share[: len(share) // BATCH * BATCH].reshape(-1, BATCH) for share in shares])
    return float(np.mean([len(np.unique(step * CLASSES // SAMPLES)) for step in steps]))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "all.manifest")
        for name, each, block in [("tar shards", 1250, RECORDS_IN_BLOCK), ("row groups", 100, 100)]:
            write_manifest(path, SAMPLES // each, each, is_whole=each == block)
            order = order_of(path)
            for ranks in (1, 3, 8, 64, 1024):
                print(
                    f"{name}, {ranks} ranks: {fetched_share(order, ranks, block):.3f} of the bytes"
                )
            for window, ranks in [(None, 1), (None, 8), (20_000, 1), (20_000, 8)]:
                found = classes_in_batch(order_of(path, shuffle_window=window), ranks)
                full = CLASSES * (1 - (1 - 1 / CLASSES) ** (ranks * BATCH))
                print(f"{name}, window {window}, {ranks} ranks: {found:.0f} classes of {full:.0f}")
        write_manifest(path, 100_000, 10_000)
        subprocess.run([sys.executable, "-c", OPENING, path], check=True)


if __name__ == "__main__":
    main()

"""Headrace's rates on each set of data_sets.py, beside nvJPEG's best; prints a Markdown table.

    python benchmarks/beside_nvjpeg.py SETS --peer build/bench_nvjpeg_peer

Train is the training pipeline of imagenet_rate.py. Decode reads files and decodes them whole to
RGB, and is the column to compare with nvJPEG, which has its files in memory and leaves PNG out.
The rates of all nvJPEG's modes follow the table.
"""

import argparse
import gc
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring import gpu_bytes_in_use, run_for
from PIL import Image

from headrace import Pipeline, fn, types

COLUMNS = (
    "Set",
    "KB a file",
    "Batch",
    "Train, images/s",
    "From shards",
    "GPU memory, MB",
    "Decode, images/s",
    "nvJPEG",
    "Ratio",
    "nvJPEG's best mode",
)
RECORDS = 4000  # small sets are listed several times, as in imagenet_rate.py

Reader = Callable[[], Any]
Job = Callable[[Any, bool], Any]


def from_files(files: Sequence[Path]) -> Reader:
    names = [str(file) for file in files] * max(1, RECORDS // len(files))
    return lambda: fn.readers.file(files=names, random_shuffle=True)


def from_shards(shards: Sequence[Path], records: int) -> Reader:
    paths = [str(shard) for shard in shards] * max(1, min(16, RECORDS // records))
    return lambda: fn.readers.webdataset(paths=paths, ext=["jpg", "cls"], random_shuffle=True)


def decode(jpegs: Any, gpu: bool) -> Any:
    return fn.decoders.image(jpegs, device="mixed" if gpu else "cpu", output_type=types.RGB)


def train(jpegs: Any, gpu: bool) -> Any:
    images = fn.decoders.image_random_crop(
        jpegs,
        device="mixed" if gpu else "cpu",
        output_type=types.RGB,
        random_area=[0.08, 1.0],
        random_aspect_ratio=[0.75, 4 / 3],
    )
    return fn.crop_mirror_normalize(
        fn.resize(images, size=[224, 224], interp_type=types.INTERP_TRIANGULAR),
        crop=(224, 224),
        mirror=fn.random.coin_flip(),
        output_layout="CHW",
        dtype=types.FLOAT16 if gpu else types.FLOAT,
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
    )


@dataclass
class Result:
    rate: float | None = None
    megabytes: float | None = None


@dataclass
class Bench:
    gpu: bool
    threads: int
    depth: int
    seconds: float
    failed: bool = False

    def pipeline(self, reader: Reader, job: Job, batch: int) -> Pipeline:
        device_id = 0 if self.gpu else None
        pipe = Pipeline(batch, self.threads, device_id, seed=1, prefetch_queue_depth=self.depth)
        with pipe:
            jpegs, labels = reader()
            pipe.set_outputs(job(jpegs, self.gpu), labels)
        pipe.build()
        return pipe

    def measure(self, reader: Reader, job: Job, batch: int) -> Result:
        """A failure is reported and leaves its cells empty, so the other figures are not lost."""
        gc.collect()  # the pipeline before must have given its memory back
        before = gpu_bytes_in_use() if self.gpu else None
        try:
            pipe = self.pipeline(reader, job, batch)
            run_for(pipe, 0, at_least=6)
            run_for(pipe, self.seconds / 2)  # lets the pools grow
            rate = batch * run_for(pipe, self.seconds).batches_per_second
        except RuntimeError as error:
            print(f"{job.__name__} failed: {error}", file=sys.stderr)
            self.failed = True
            return Result()
        after = gpu_bytes_in_use() if self.gpu else None
        return Result(rate, None if before is None or after is None else (after - before) / 1e6)


def run_peer(program: Path, folder: Path, bench: Bench) -> tuple[float | None, str, str]:
    """nvJPEG's best rate, the mode that gave it, and all that the program said."""
    command = [program.absolute(), folder, str(bench.seconds), str(bench.threads)]
    said = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    for line in said.stdout.splitlines():
        if line.startswith("best: "):
            _, mode, rate = line.split(": ")
            return float(rate.split()[0]), mode, said.stdout
    bench.failed = True
    return None, "failed", said.stdout


def batch_size_for(file: Path) -> int:
    with Image.open(file) as image:
        return 32 if image.width * image.height > 4e6 else 256


def print_row(*cells: str | float | None) -> None:
    texts = [cell or "" if isinstance(cell, str | None) else f"{cell:,.0f}" for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path, help="a folder of folders of *.JPEG files")
    parser.add_argument("--peer", type=Path, help="the program built from nvjpeg_peer.cc")
    parser.add_argument("--seconds", type=float, default=2, help="for each figure")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="gpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--depth", type=int, default=3, help="prefetch_queue_depth")
    parser.add_argument("--batch", type=int, help="by default 256, or 32 for large images")
    args = parser.parse_args()
    sets = {folder: sorted(folder.glob("*.JPEG")) for folder in sorted(args.sets.glob("*"))}
    sets = {folder: files for folder, files in sets.items() if files}
    if not sets:
        parser.error(f"no folder in {args.sets} holds a *.JPEG file")
    if args.peer and not os.access(args.peer, os.X_OK):
        parser.error(f"{args.peer} is not a program")

    bench = Bench(args.device == "gpu", args.threads, args.depth, args.seconds)
    # Makes the context and loads the kernels, so that no set is charged with their memory.
    bench.pipeline(from_files(list(sets.values())[-1]), train, 1).run()

    print_row(*COLUMNS)
    print(f"|{'---|' * len(COLUMNS)}")
    reports = []
    for folder, files in sets.items():
        batch = args.batch or batch_size_for(files[0])
        training = bench.measure(from_files(files), train, batch)
        sharded = Result()
        if shards := sorted(folder.glob("*.tar")):
            sharded = bench.measure(from_shards(shards, len(files)), train, batch)
        decoding = bench.measure(from_files(files), decode, batch)
        peer_rate, peer_mode = None, ""
        if args.peer:
            gc.collect()
            peer_rate, peer_mode, report = run_peer(args.peer, folder, bench)
            reports.append(f"\nnvJPEG on {folder.name}\n{report}")
        print_row(
            folder.name,
            sum(file.stat().st_size for file in files) / len(files) / 1000,
            batch,
            training.rate,
            sharded.rate,
            training.megabytes,
            decoding.rate,
            peer_rate,
            f"{decoding.rate / peer_rate:.1f}" if decoding.rate and peer_rate else None,
            peer_mode,
        )
    print("".join(reports), end="")
    return int(bench.failed)


if __name__ == "__main__":
    sys.exit(main())

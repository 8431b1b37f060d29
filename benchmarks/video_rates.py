"""Clips a second of an action-recognition pipeline, beside DALI, torchcodec and decord.

python benchmarks/video_rates.py VIDEO... [--device gpu] [--files N] [--dali PY] [--peers PY]

A clip is 16 frames at stride 4 from a random place, resized to 224 and normalised. With --files,
the videos are copied to that many files, and each gives one random clip an epoch.
"""

import argparse
import itertools
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

LENGTH, STRIDE, SIDE = 16, 4, 224


def pipeline_step(library: str, args: argparse.Namespace) -> Callable[[], object]:
    if library == "dali":
        from nvidia.dali import fn, pipeline_def, types
    else:
        from headrace import fn, pipeline_def, types
    on_gpu = args.device == "gpu"
    choice = {"clip": "random"} if args.files else {"step": 1, "initial_fill": args.batch}

    def graph() -> Any:
        frames = fn.experimental.readers.video(
            filenames=args.videos,
            device=args.device,
            sequence_length=LENGTH,
            stride=STRIDE,
            random_shuffle=True,
            **choice,
        )
        frames = fn.resize(frames, size=[SIDE, SIDE], interp_type=types.INTERP_TRIANGULAR)
        dtype, mirror = types.FLOAT16 if on_gpu else types.FLOAT, fn.random.coin_flip()
        return fn.crop_mirror_normalize(
            frames, mirror=mirror, output_layout="FCHW", dtype=dtype, mean=[114.75], std=[57.375]
        )

    options = {"batch_size": args.batch, "num_threads": args.threads, "seed": 1}
    step: Callable[[], object] = pipeline_def(graph)(device_id=0 if on_gpu else None, **options).run
    return step


def peer_step(library: str, args: argparse.Namespace) -> Callable[[], object]:
    """They are spared the normalising. Both release the GIL."""

    def clip(path: str) -> Any:
        if library == "decord":
            import decord

            video = decord.VideoReader(path, width=SIDE, height=SIDE, num_threads=1)
            start = random.randrange(len(video) - (LENGTH - 1) * STRIDE)
            return video.get_batch(range(start, start + LENGTH * STRIDE, STRIDE))
        from torchcodec import decoders, transforms

        resize = [transforms.Resize((SIDE, SIDE))]
        video = decoders.VideoDecoder(path, seek_mode="approximate", transforms=resize)
        start = random.randrange(len(video) - (LENGTH - 1) * STRIDE)
        return video[start : start + LENGTH * STRIDE : STRIDE]

    threads = ThreadPoolExecutor(args.threads)
    ahead = [threads.map(clip, random.choices(args.videos, k=args.batch))]

    def step() -> object:
        ahead.append(threads.map(clip, random.choices(args.videos, k=args.batch)))
        return list(ahead.pop(0))

    return step


def measure(args: argparse.Namespace) -> None:
    step = (pipeline_step if args.case in ("headrace", "dali") else peer_step)(args.case, args)
    start = time.perf_counter()
    while time.perf_counter() - start < args.seconds / 2:
        step()
    start, busy, clips = time.perf_counter(), time.process_time(), 0
    while time.perf_counter() - start < args.seconds:
        step()
        clips += args.batch
    seconds, busy, memory = time.perf_counter() - start, time.process_time() - busy, 0
    if args.device == "gpu":
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        memory = int(subprocess.check_output(query).split()[0])
    print(clips / seconds, busy / seconds, memory)


def compare(args: argparse.Namespace, videos: list[str]) -> None:
    pythons = {"headrace": sys.executable, "dali": args.dali}
    pythons |= dict.fromkeys(["torchcodec", "decord"], args.peers)
    results: dict[str, list[Any]] = {name: [] for name, python in pythons.items() if python}
    names = ("device", "threads", "batch", "seconds", "files")
    options = [f"--{name}={getattr(args, name)}" for name in names]
    for _, name in itertools.product(range(args.rounds), results):
        output = subprocess.check_output(
            [pythons[name], __file__, *videos, *options, "--case", name]
        )
        results[name].append(list(map(float, output.split()[-3:])))
    for name, rounds in results.items():
        rates, cores, memory = zip(*rounds, strict=True)
        print(
            f"{name:11} {statistics.median(rates):6.1f} clips/s ({min(rates):.1f} to "
            f"{max(rates):.1f}), {statistics.median(cores):.1f} cores, {max(memory):.0f} MiB of GPU"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="+")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--files", type=int, default=0)
    parser.add_argument("--dali", metavar="PYTHON", help="one that has DALI")
    parser.add_argument("--peers", metavar="PYTHON", help="one that has torchcodec and decord")
    parser.add_argument("--case", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.case:
        return measure(args)
    with tempfile.TemporaryDirectory() as folder:
        sources = itertools.islice(itertools.cycle(args.videos), args.files)
        copies = [shutil.copy(path, Path(folder, f"{i}")) for i, path in enumerate(sources)]
        compare(args, list(map(str, copies)) or args.videos)


if __name__ == "__main__":
    main()

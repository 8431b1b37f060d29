"""`headrace.Processor` against its peers, one image a call, in turns.

python benchmarks/processor.py PHOTOS [--device cuda] [--rounds 5]

On the CPU, both sides have one core, and the peer is Hugging Face's default processor, which
decodes the file too. The photos are enlarged to 1080p for that. On the GPU, the photos are used as
they are, and the peer is torchvision with nvJPEG. Each time is a median over all calls.
"""

import argparse
import functools
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from torchvision.io import ImageReadMode, decode_jpeg
from torchvision.transforms import v2

import headrace
from headrace._processor.inputs import ENCODED

Call = Callable[[Any], Any]

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def milliseconds(calls: dict[str, Call], inputs: Sequence[Any], rounds: int) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in calls}
    for turn in range(rounds + 1):
        for name, call in calls.items():
            for each in inputs:
                start = time.perf_counter()
                call(each)
                if turn > 0:  # the first warms up
                    times[name].append(time.perf_counter() - start)
    return {name: 1e3 * statistics.median(each) for name, each in times.items()}


class Timed:
    """Stands in for a native pipeline, and notes how long its last call took."""

    def __init__(self, native: Any) -> None:
        self._run, self.seconds = native.run, 0.0

    def run(self, *arguments: Any) -> Any:
        start = time.perf_counter()
        outputs = self._run(*arguments)
        self.seconds = time.perf_counter() - start
        return outputs


def split(processor: headrace.Processor, files: Sequence[bytes]) -> str:
    """Native time includes the hand-offs between threads, and the wait for the GPU."""
    graph = processor._graph(ENCODED)._function
    native = graph.native
    timed = graph.native = Timed(native)
    python, inside = [], []
    for file in files:
        start = time.perf_counter()
        processor(file)
        python.append(time.perf_counter() - start - timed.seconds)
        inside.append(timed.seconds)
    graph.native = native
    python_us, native_us = (1e6 * statistics.median(each) for each in (python, inside))
    return f"{python_us:.0f} us in Python and {native_us:.0f} us native"


def on_cpu(photos: list[Path], rounds: int) -> None:
    torch.set_num_threads(1)
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])  # later threads inherit it
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{i}.jpg" for i in range(len(photos[:12]))]
        for photo, path in zip(photos, paths, strict=False):
            Image.open(photo).convert("RGB").resize((1920, 1080)).save(path, quality=90)
        for name in ("CLIP", "Qwen2VL"):
            original = getattr(transformers, f"{name}ImageProcessor")()
            calls = {
                "peer": functools.partial(original, return_tensors="pt"),
                "ours": headrace.Processor(original, num_threads=1),
            }
            peer, ours = milliseconds(calls, paths, rounds).values()
            print(
                f"{name}, 1080p: Hugging Face ({original.backend}) {peer:.2f} ms, "
                f"Headrace {ours:.2f} ms, {peer / ours:.2f} times"
            )
        Image.new("RGB", (8, 8)).save(paths[0])
        tiny = transformers.CLIPImageProcessor(size={"shortest_edge": 8}, crop_size=8)
        files = [Path(paths[0]).read_bytes()] * 2000
        print(f"An 8x8 image: {split(headrace.Processor(tiny, num_threads=1), files)}")


def on_gpu(photos: list[Path], rounds: int) -> None:
    files = [photo.read_bytes() for photo in photos[:200] if Image.open(photo).mode != "CMYK"]
    steps = [v2.Resize(256), v2.CenterCrop(224)]
    ends = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
    on_tensors = v2.Compose([*steps, *ends])

    def torchvisions(file: bytes) -> Any:
        data = torch.frombuffer(bytearray(file), dtype=torch.uint8)
        return on_tensors(decode_jpeg(data, ImageReadMode.RGB, device="cuda"))

    def finished(call: Call) -> Call:
        return lambda file: (call(file), torch.cuda.synchronize())

    transform = v2.Compose([*steps, v2.ToImage(), *ends])
    ours = {
        "Headrace, the same transform": headrace.Processor(transform, "cuda"),
        "Headrace, the same with one thread": headrace.Processor(transform, "cuda", num_threads=1),
        "Headrace, CLIP": headrace.Processor(transformers.CLIPImageProcessor(), "cuda"),
        "Headrace, Qwen2-VL": headrace.Processor(transformers.Qwen2VLImageProcessor(), "cuda"),
    }
    calls = {name: finished(call) for name, call in {"torchvision": torchvisions, **ours}.items()}
    print(f"{torch.cuda.get_device_name()}, {len(files)} photos")
    for name, took in milliseconds(calls, files, rounds).items():
        parts = f" ({split(ours[name], files)})" if name in ours else ""
        print(f"{name}: {took:.3f} ms{parts}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of *.JPEG files")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    photos = sorted(options.photos.rglob("*.JPEG"))
    if not photos:
        parser.error(f"{options.photos} has no *.JPEG files")
    (on_gpu if options.device == "cuda" else on_cpu)(photos, options.rounds)


if __name__ == "__main__":
    main()

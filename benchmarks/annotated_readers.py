"""Times the COCO, NumPy, speech and sequence readers on made-up data in the page cache.

Written for DALI, so that one script measures both. The data is written once, into FOLDER:

    python benchmarks/annotated_readers.py FOLDER
    headrace run benchmarks/annotated_readers.py FOLDER
"""

import argparse
import io
import json
import multiprocessing
import resource
import struct
import time
import wave
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from nvidia.dali import Pipeline, fn

BATCH_SIZE = 16
FILES = 64
TRAIN2017_IMAGES, TRAIN2017_OBJECTS, VAL2017_IMAGES = 118_287, 860_001, 5000

Graph = Callable[[], Any]


def write_coco(path: Path, images: int, rng: np.random.Generator) -> None:
    """With train2017's keys, objects for each image, and bytes for each object."""
    shapes = []
    for _ in range(1000):
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(5, 46)))
        corners = (
            rng.uniform(100, 380, 2) + rng.uniform(10, 100) * np.c_[np.cos(angles), np.sin(angles)]
        )
        box = [*corners.min(axis=0), *np.ptp(corners, axis=0)]
        shape = {"segmentation": [corners.round(2).ravel().tolist()], "area": rng.uniform(1, 9999)}
        shapes.append(json.dumps({**shape, "iscrowd": 0, "bbox": np.round(box, 2).tolist()})[:-1])
    notes = {
        "license": 3,
        "date_captured": "2013-11-14 11:18:45",
        "coco_url": "x" * 56,
        "flickr_url": "x" * 62,
    }
    listed = [
        {"id": i, "file_name": f"{i:012}.jpg", "height": 480, "width": 640, **notes}
        for i in rng.permutation(images).tolist()
    ]
    head = {"images": listed, "categories": [{"id": i} for i in range(80)]}
    owners = rng.integers(images, size=images * TRAIN2017_OBJECTS // TRAIN2017_IMAGES).tolist()
    with path.open("w") as file:
        file.write(json.dumps(head)[:-1] + ', "annotations": [')
        for i, image in enumerate(owners):
            links = f'"image_id": {image},"category_id": {i % 80},"id": {i}'
            file.write(f"{',' * (i > 0)}{shapes[i % 1000]},{links}}}")
        file.write("]}")


def png(pixels: np.ndarray) -> bytes:
    height, width, _ = pixels.shape
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels)),
        b"IEND",
    ]
    framed = [struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def wav(samples: np.ndarray) -> bytes:
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()


def write_data(root: Path) -> None:
    rng = np.random.default_rng(0)
    for folder in ["images", "small", "volumes", "speech", "videos/0"]:
        (root / folder).mkdir(parents=True)
    for i in range(FILES):
        (root / f"images/{i:012}.jpg").write_bytes(rng.bytes(160_000))
        np.save(root / f"small/{i}.npy", rng.random((80, 400), np.float32))
        (root / f"speech/{i}.wav").write_bytes(wav(rng.integers(-999, 999, 160_000, np.int16)))
        (root / f"videos/0/{i:03}.png").write_bytes(
            png(rng.integers(0, 9, (120, 160, 3), np.uint8))
        )
    for i in range(FILES, VAL2017_IMAGES):
        (root / f"images/{i:012}.jpg").hardlink_to(root / f"images/{i % FILES:012}.jpg")
    for i in range(8):
        np.save(root / f"volumes/{i}.npy", rng.random((96, 192, 192), np.float32))
    lines = [{"audio_filepath": str(path), "text": "a " * 80} for path in root.glob("speech/*")]
    (root / "speech.json").write_text("".join(json.dumps(line) + "\n" for line in lines))
    write_coco(root / "val.json", VAL2017_IMAGES, rng)
    write_coco(root / "train.json", TRAIN2017_IMAGES, rng)


def build(graph: Graph) -> Pipeline:
    pipe = Pipeline(batch_size=BATCH_SIZE, num_threads=2, device_id=None, seed=1)
    with pipe:
        outputs = graph()
        pipe.set_outputs(*(outputs if isinstance(outputs, (list, tuple)) else [outputs]))
    pipe.build()
    return pipe


def time_opening(name: str, graph: Graph) -> None:
    cpu, start = time.process_time(), time.perf_counter()
    pipe = build(graph)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"{name:24}{wall:9.2f} s{cpu:16.2f} s of CPU time, {peak:.0f} MB at the peak", flush=True)
    del pipe


def time_reading(name: str, graph: Graph) -> None:
    pipe = build(graph)
    for _ in range(4):
        pipe.run()
    samples, cpu, start = 0, time.process_time(), time.perf_counter()
    while (wall := time.perf_counter() - start) < 1:
        pipe.run()
        samples += BATCH_SIZE
    each = (time.process_time() - cpu) / samples * 1e6
    print(f"{name:24}{samples / wall:9,.0f} samples/s{each:8.0f} us of CPU time each", flush=True)


def in_new_process(work: Callable[..., None], *arguments: Any) -> None:
    """So that each measurement has a peak of memory of its own."""
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="measures the cases whose name has this text")
    options = parser.parse_args()
    root = options.folder.resolve()
    if not root.exists():
        in_new_process(write_data, root)

    def coco(name: str, **more: bool) -> Graph:
        paths = {"file_root": f"{root}/images", "annotations_file": f"{root}/{name}.json"}
        return lambda: fn.readers.coco(**paths, **more)

    def numpy(folder: str, **more: list[int]) -> Graph:
        return lambda: fn.readers.numpy(file_root=f"{root}/{folder}", **more)

    def by_path() -> Any:
        path = np.frombuffer(bytes(root / "small/0.npy"), np.uint8)
        return fn.io.file.read(fn.external_source(lambda: [path] * BATCH_SIZE))

    arrays = [str(path) for path in root.glob("small/*")]
    cases: dict[str, Graph] = {
        "open coco": coco("train"),
        "open coco, polygons": coco("train", polygon_masks=True),
        "coco": coco("val"),
        "coco, polygons": coco("val", polygon_masks=True),
        "coco, pixel masks": coco("val", pixelwise_masks=True),
        "numpy, 128 KB": numpy("small"),
        "numpy, 14 MB": numpy("volumes"),
        "numpy, 64^3 of 14 MB": numpy("volumes", roi_start=[9, 9, 9], roi_shape=[64, 64, 64]),
        "decoders.numpy": lambda: fn.decoders.numpy(fn.readers.file(files=arrays)[0]),
        "io.file.read": by_path,
        "nemo_asr": lambda: fn.readers.nemo_asr(manifest_filepaths=[f"{root}/speech.json"]),
        "sequence": lambda: fn.readers.sequence(file_root=f"{root}/videos", sequence_length=8),
    }
    for name, graph in cases.items():
        if options.only in name:
            in_new_process(time_opening if name.startswith("open") else time_reading, name, graph)


if __name__ == "__main__":
    main()

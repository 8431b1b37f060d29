"""Times the readers of shards and databases: opening, and reading from the page cache.

Written for DALI, so that one script measures both. Writing the data needs the `lmdb` package.

    python benchmarks/record_readers.py FOLDER --write
    python benchmarks/record_readers.py FOLDER
    headrace run benchmarks/record_readers.py FOLDER
"""

import argparse
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

BATCH_SIZE = 64
SHARDS = 2

# Records, and bytes in each: a set of ImageNet's sizes to read, and two of many records to open.
SETS = {"photos": (1000, 110_000), "few": (10_000, 100), "many": (100_000, 100)}


def write_set(folder: Path, count: int, size: int) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests/python"))
    import record_files as files
    from headrace import cli

    folder.mkdir(parents=True)
    chance = random.Random(1)
    kinds = [chance.randbytes(chance.randrange(size // 2, size * 3 // 2)) for _ in range(20)]
    images = [kinds[i % len(kinds)] for i in range(count // SHARDS)]
    label = np.int32([1])

    def each(make: Callable[[bytes], bytes]) -> list[bytes]:
        records = {image: make(image) for image in kinds}
        return [records[image] for image in images]

    for shard in range(SHARDS):
        stem = folder / str(shard)
        members = []
        for i, image in enumerate(images):
            members += [(f"{i}.jpg", image), (f"{i}.cls", b"1")]
        cli.main(["wds2idx", files.write_tar(f"{stem}.tar", members), f"{stem}.tar.idx"])
        examples = each(lambda image: files.example({"image": image, "label": 1}))
        cli.main(["tfrecord2idx", files.write_tfrecord(f"{stem}.tfr", examples), f"{stem}.tfr.idx"])
        files.write_lmdb(f"{stem}.caffe", each(lambda image: files.datum(image, 1)))
        files.write_lmdb(f"{stem}.caffe2", each(lambda data: files.tensor_protos(data, label)))
    records = each(lambda image: files.image_record(image, 1.0)) * SHARDS
    offsets = files.write_recordio(folder / "0.rec", records)
    (folder / "0.rec.idx").write_text("".join(f"{i}\t{at}\n" for i, at in enumerate(offsets)))


def readers(folder: Path) -> dict[str, Callable[..., Any]]:
    from nvidia.dali import fn, tfrecord

    def paths(suffix: str) -> list[str]:
        return sorted(map(str, folder.glob(f"*.{suffix}")))

    features = {
        "image": tfrecord.FixedLenFeature((), tfrecord.string, ""),
        "label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
    }
    tars = {"paths": paths("tar"), "ext": ["jpg", "cls"]}
    return {
        "webdataset": lambda **o: fn.readers.webdataset(index_paths=paths("tar.idx"), **tars, **o),
        "webdataset, no index": lambda **o: fn.readers.webdataset(**tars, **o),
        "tfrecord": lambda **o: fn.readers.tfrecord(
            path=paths("tfr"), index_path=paths("tfr.idx"), features=features, **o
        ).values(),
        "mxnet": lambda **o: fn.readers.mxnet(path=paths("rec"), index_path=paths("rec.idx"), **o),
        "caffe": lambda **o: fn.readers.caffe(path=paths("caffe"), **o),
        "caffe2": lambda **o: fn.readers.caffe2(path=paths("caffe2"), **o),
    }


def built(reader: Callable[..., Any], threads: int) -> Any:
    from nvidia.dali import Pipeline

    pipe = Pipeline(batch_size=BATCH_SIZE, num_threads=threads, device_id=None, seed=1)
    with pipe:
        pipe.set_outputs(*reader(random_shuffle=True))
    pipe.build()
    return pipe


def milliseconds_to_open(reader: Callable[..., Any], threads: int) -> float:
    start = time.process_time()
    pipe = built(reader, threads)
    elapsed = time.process_time() - start
    del pipe
    return elapsed * 1e3


def measure(folder: Path, name: str, threads: int, batches: int) -> None:
    few, many = (
        min(milliseconds_to_open(readers(folder / size)[name], threads) for _ in range(2))
        for size in ("few", "many")
    )
    pipe = built(readers(folder / "photos")[name], threads)
    for _ in range(20):
        pipe.run()
    cpu, start = time.process_time(), time.perf_counter()
    for _ in range(batches):
        pipe.run()
    records = batches * BATCH_SIZE
    print(
        f"{name:21} {records / (time.perf_counter() - start):7,.0f} records/s,"
        f" {(time.process_time() - cpu) / records * 1e6:5.1f} us of CPU time each;"
        f" opens {SETS['few'][0]:,} in {few:.1f} ms of CPU time, and ten times that in {many:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="write the data, about 1 GB")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--batches", type=int, default=200)
    options = parser.parse_args()
    if options.write:
        for name, (count, size) in SETS.items():
            write_set(options.folder / name, count, size)
        return
    for name in readers(options.folder):
        measure(options.folder, name, options.threads, options.batches)


if __name__ == "__main__":
    main()

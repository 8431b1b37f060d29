"""Data for the tests of storage, and short ways to read it."""

import io
import itertools
import random
import tarfile

from headrace import Loader, fn, types
from helpers import pipeline_of
from record_files import read_bytes


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def shard(count=6, size=3000, seed=0):
    """A tar archive, and its samples."""
    samples = [[noise(size + i, seed * 1000 + i), b"%d" % i] for i in range(count)]
    members = [
        (f"{i}.{extension}", part)
        for i, parts in enumerate(samples)
        for extension, part in zip(("bin", "cls"), parts, strict=True)
    ]
    return tar_of(members), samples


def shard_reader(paths, **arguments):
    return fn.readers.webdataset(paths=paths, ext=["bin", "cls"], **arguments)


def read_shards(paths, **arguments):
    return read_bytes(shard_reader, paths=paths, **arguments)


def read_files(*files, **arguments):
    if files:
        arguments["files"] = list(files)
    return [content for content, _ in read_bytes(fn.readers.file, **arguments)]


def tar_of(members):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def numbered_shards(counts, size=10):
    """Tar archives by name, whose samples have their number in "cls"."""
    numbers = iter(range(sum(counts)))
    return {
        f"{shard:03}.tar": tar_of(
            member
            for i in itertools.islice(numbers, count)
            for member in ((f"{i}.bin", bytes(size)), (f"{i}.cls", b"%d" % i))
        )
        for shard, count in enumerate(counts)
    }


def write_all(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [str(folder / name) for name in files]


def shard_numbers(paths, **arguments):
    return fn.decoders.json(shard_reader(paths, **arguments)[1], field="", dtype=types.INT64)


def loader_of(graph, batch_size=4, on_error="raise", **options):
    pipe = pipeline_of(graph, batch_size=batch_size, on_error=on_error)
    return Loader(pipe, **{"framework": "numpy", "rank": 0, "world_size": 1, **options})


def numbers_in(steps):
    return [int(number) for step in steps for number in step]

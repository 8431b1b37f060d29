"""Data for the tests of storage, and short ways to read it."""

import io
import random
import subprocess
import sys
import tarfile

from headrace import fn
from record_files import read_bytes


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def shard(count=6, size=3000, seed=0):
    """A tar archive, and its samples."""
    samples = [[noise(size + i, seed * 1000 + i), b"%d" % i] for i in range(count)]
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        for i, parts in enumerate(samples):
            for extension, part in zip(("bin", "cls"), parts, strict=True):
                member = tarfile.TarInfo(f"{i}.{extension}")
                member.size = len(part)
                tar.addfile(member, io.BytesIO(part))
    return archive.getvalue(), samples


def shard_reader(paths, **arguments):
    return fn.readers.webdataset(paths=paths, ext=["bin", "cls"], **arguments)


def read_shards(paths, **arguments):
    return read_bytes(shard_reader, paths=paths, **arguments)


def read_files(*files, **arguments):
    if files:
        arguments["files"] = list(files)
    return [content for content, _ in read_bytes(fn.readers.file, **arguments)]


def command(*words, **options):
    arguments = [sys.executable, "-m", "headrace", *map(str, words)]
    return subprocess.run(arguments, capture_output=True, text=True, **options)

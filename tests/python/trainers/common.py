"""What the scripts in this folder share. Each runs in a folder of numbered images."""

import json
from pathlib import Path

from headrace import Loader, fn, pipeline_def

EPOCHS = 3


def make_loader(**options):
    @pipeline_def(batch_size=4, num_threads=1)
    def graph():
        _, labels = fn.readers.file(files=[f"{i}.jpg" for i in range(20)])
        return fn.random.uniform(shape=[1]), labels

    return Loader(graph(), shuffle=True, **options)


def describe(numbers, labels):
    return [numbers.ravel().tolist(), labels.ravel().tolist()]


def report(rank, unbroken, resumed):
    """`resumed` has, for each checkpoint, the steps before it and the batches after it."""
    Path(f"rank{rank}.json").write_text(json.dumps({"unbroken": unbroken, "resumed": resumed}))

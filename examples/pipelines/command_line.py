"""The command line that the examples share."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stand_in_data import StandIns


def show_a_batch(
    description: str,
    pipeline: Callable[..., Any],
    make_data: Callable[[StandIns, Path], None],
    outputs: list[str],
    batch_size: int,
) -> None:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--data", type=Path, help="a real data set; the default is a stand-in")
    parser.add_argument("--photos", type=Path, help="a folder of photos to make the stand-in from")
    parser.add_argument("--batch", type=int, default=batch_size)
    parser.add_argument("--threads", type=int, default=4)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        if not options.data:
            make_data(StandIns(options.photos), Path(scratch))
        pipe = pipeline(
            options.data or Path(scratch),
            options.device,
            batch_size=options.batch,
            num_threads=options.threads,
            device_id=0 if options.device == "gpu" else None,
        )
        for name, batch in zip(outputs, pipe.run(), strict=True):
            array = batch.as_cpu().as_array()
            print(f"{name}: {array.dtype} {array.shape}, from {array.min():g} to {array.max():g}")
        del pipe  # it reads ahead, so it must stop before the files go

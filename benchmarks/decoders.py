"""Times the CPU decoders on the images and audio files that it is given, by file extension.

Written for DALI, so that one script measures both:

    python benchmarks/decoders.py FILE...
    headrace run benchmarks/decoders.py FILE...
"""

import argparse
import time
from pathlib import Path

from nvidia.dali import Pipeline, fn

AUDIO_ENDINGS = {".flac", ".ogg", ".wav"}


def cpu_milliseconds(files: list[Path], sample_rate: float, seconds: float) -> float:
    """The CPU time to read and decode one file."""
    pipe = Pipeline(batch_size=len(files), num_threads=1, device_id=None, prefetch_queue_depth=1)
    with pipe:
        encoded, _ = fn.readers.file(files=[str(file) for file in files])
        if files[0].suffix not in AUDIO_ENDINGS:
            pipe.set_outputs(fn.decoders.image(encoded))
        elif sample_rate:
            pipe.set_outputs(*fn.decoders.audio(encoded, sample_rate=sample_rate, downmix=True))
        else:
            pipe.set_outputs(*fn.decoders.audio(encoded))
    pipe.build()
    pipe.run()
    start, batches = time.process_time(), 0
    while batches < 10 or time.process_time() - start < seconds:
        pipe.run()
        batches += 1
    return (time.process_time() - start) / (batches * len(files)) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sample-rate", type=float, default=0, help="mix audio down and resample")
    parser.add_argument("--seconds", type=float, default=1, help="of CPU time for each extension")
    options = parser.parse_args()
    for suffix in sorted({file.suffix for file in options.files}):
        files = [file for file in options.files if file.suffix == suffix]
        print(f"{suffix}: {cpu_milliseconds(files, options.sample_rate, options.seconds):.3f} ms")


if __name__ == "__main__":
    main()

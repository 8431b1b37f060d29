"""Reads that are slow or partial: `io.file.read` at 10 ms a read, and clips of a one-hour WAV.

python benchmarks/reading_by_need.py --peer /path/to/python/with/dali
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path
from typing import Any

import numpy as np
from slow_reads import compile_delay

FILES, RATE, HOUR = 256, 16000, 3600


def write_data(folder: Path) -> None:
    random = np.random.default_rng(0)
    for i in range(FILES):
        (folder / f"{i:03}.bin").write_bytes(random.bytes(100_000))
    with wave.open(str(folder / "hour.wav"), "wb") as audio:
        audio.setparams((1, 2, RATE, 0, "NONE", ""))
        audio.writeframes(random.bytes(2 * RATE * HOUR))
    clip = {"audio_filepath": str(folder / "hour.wav"), "duration": 10, "text": ""}
    lines = (json.dumps({**clip, "offset": int(at)}) for at in random.integers(0, HOUR - 10, 999))
    (folder / "clips.json").write_text("\n".join(lines))


def measure(case: str, folder: Path) -> float:
    from nvidia.dali import fn, pipeline_def

    paths = [str(folder / f"{i:03}.bin") for i in range(FILES)]
    names = [np.frombuffer(path.encode(), np.uint8) for path in paths[:64]]
    graphs: dict[str, Any] = {
        "readers.file": lambda: fn.readers.file(files=paths)[0],
        "io.file.read": lambda: fn.io.file.read(fn.external_source(lambda: names)),
        "nemo_asr": lambda: fn.readers.nemo_asr(manifest_filepaths=[f"{folder}/clips.json"])[0],
    }
    pipe = pipeline_def(graphs[case])(batch_size=64, num_threads=2, device_id=None)
    for _ in range(5):
        pipe.run()
    batches, start = 0, time.perf_counter()
    while time.perf_counter() - start < 3:
        pipe.run()
        batches += 1
    return 64 * batches / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a Python that has DALI")
    parser.add_argument("--case", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case:
        return print(measure(options.case[0], Path(options.case[1])))

    with tempfile.TemporaryDirectory() as folder:
        write_data(Path(folder))
        ours, slow = [sys.executable, "-m", "headrace", "run"], compile_delay(folder, 10_000)

        def rate(python: list[str], case: str, preload: str = "") -> float:
            command = [*python, __file__, "--case", case, folder]
            return float(
                subprocess.check_output(command, env={**os.environ, "LD_PRELOAD": preload})
            )

        reader, operator = (rate(ours, case, slow) for case in ("readers.file", "io.file.read"))
        print(f"io.file.read: {operator:,.0f} files/s, {operator / reader:.0%} of the file reader")
        clips = rate(ours, "nemo_asr")
        beside = (
            f", {clips / rate([options.peer], 'nemo_asr'):.2f} times DALI" if options.peer else ""
        )
        print(f"nemo_asr: {clips:,.0f} clips/s{beside}")


if __name__ == "__main__":
    main()

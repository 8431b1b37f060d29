"""What the Python front end costs: importing it, and one `run()` of a trivial pipeline.

Written for DALI. Compare `python python_overhead.py` with `headrace run python_overhead.py`.
All figures are CPU time; those of `run()` count the caller's thread alone.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from nvidia.dali import fn, pipeline_def

RUNS = 2000


def import_seconds() -> float:
    code = (
        "import time; t = time.process_time(); import nvidia.dali; print(time.process_time() - t)"
    )
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))


def run_seconds(graph: Callable[[], Any], batch_size: int) -> float:
    pipe = pipeline_def(graph)(batch_size=batch_size, num_threads=1, device_id=None)
    pipe.run()
    start = time.thread_time()
    for _ in range(RUNS):
        pipe.run()
    return (time.thread_time() - start) / RUNS


def main() -> None:
    whole = np.zeros((256, 4))
    samples = list(whole)
    print(f"{'import':32}{import_seconds() * 1e3:8.1f} ms")
    for name, graph, batch_size in [
        ("run, nothing fed", lambda: fn.random.coin_flip(), 1),
        ("run, 256 samples in one array", lambda: fn.external_source(lambda: whole), 256),
        ("run, a list of 256 arrays", lambda: fn.external_source(lambda: samples), 256),
    ]:
        print(f"{name:32}{run_seconds(graph, batch_size) * 1e6:8.1f} us")


if __name__ == "__main__":
    main()

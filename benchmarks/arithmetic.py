"""Times arithmetic on pictures, without the cost of making or returning them.

Written for DALI, so that one script measures both:

    python benchmarks/arithmetic.py
    headrace run benchmarks/arithmetic.py
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from nvidia.dali import fn, math, pipeline_def

SECONDS = 0.6
SHAPE = (375, 500, 3)
MEAN = np.array([124, 116, 104], np.float32)

# Each takes a uint8 picture, a float32 picture, a float32 HW1 mask and a bool scalar.
CASES: dict[str, Callable[[Any, Any, Any, Any], Any]] = {
    "uint8 + uint8": lambda u, f, mask, coin: u + u,
    "bool scalar * uint8": lambda u, f, mask, coin: coin * u,
    "uint8 / 255": lambda u, f, mask, coin: u / 255,
    "uint8 - channel means": lambda u, f, mask, coin: u - MEAN,
    "float * scalar": lambda u, f, mask, coin: f * 0.5,
    "float - channel means": lambda u, f, mask, coin: f - MEAN,
    "float * pixel mask": lambda u, f, mask, coin: f * mask,
    "float > scalar": lambda u, f, mask, coin: f > 0.5,
    "clamp(float)": lambda u, f, mask, coin: math.clamp(f, 0.2, 0.8),
    "sqrt(float)": lambda u, f, mask, coin: math.sqrt(f),
    "exp(float)": lambda u, f, mask, coin: math.exp(f),
    "uint8 // 3": lambda u, f, mask, coin: u // 3,
}


def pipeline_of(graph: Callable[[], Any], device: str, batch: int) -> Any:
    device_id = 0 if device == "gpu" else None
    return pipeline_def(graph)(batch_size=batch, num_threads=1, device_id=device_id)


def make_operands(device: str, batch: int) -> Any:
    """Batches that are on the device already."""
    rng = np.random.default_rng(1)
    arrays = [
        rng.integers(0, 256, (batch, *SHAPE), np.uint8),
        rng.random((batch, *SHAPE), np.float32),
        rng.random((batch, *SHAPE[:2], 1), np.float32),
        rng.random(batch) < 0.5,
    ]

    def graph() -> Any:
        return tuple(fn.external_source([array], cycle=True, device=device) for array in arrays)

    return pipeline_of(graph, device, batch).run()


def seconds_per_picture(case: Callable[..., Any], operands: Any, device: str) -> float:
    """CPU time on the CPU, and wall time on the GPU."""

    def graph() -> Any:
        inputs = [
            fn.external_source([operand], cycle=True, no_copy=True, device=device)
            for operand in operands
        ]
        return case(*inputs)[0, 0]

    batch = len(operands[0])
    pipe = pipeline_of(graph, device, batch)
    for _ in range(4):
        pipe.run()
    clock = time.process_time if device == "cpu" else time.perf_counter
    start, rounds = clock(), 0
    while clock() - start < SECONDS:
        pipe.run()
        rounds += 1
    return (clock() - start) / (rounds * batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--batch-size", type=int, default=16)
    options = parser.parse_args()
    operands = make_operands(options.device, options.batch_size)
    for name, case in CASES.items():
        seconds = seconds_per_picture(case, operands, options.device)
        print(f"{name:24}{seconds * 1e6:10.2f} us a picture")


if __name__ == "__main__":
    main()

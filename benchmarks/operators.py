"""Times single operators, on data that is on the device already.

    headrace run benchmarks/operators.py --peer /path/to/python/with/dali
    headrace run benchmarks/operators.py --device gpu

The CPU's figure is the processor time of one thread, and the GPU's is the time on the clock.
"""

import argparse
import functools
import importlib
import json
import os
import pkgutil
import re
import statistics
import subprocess
import time
from typing import Any

import numpy as np
import operator_cases
from nvidia.dali import fn, pipeline_def
from operator_cases import IMAGE, Case, Data

BATCH = {"cpu": 8, "gpu": 64}
DEPTH = {"cpu": 2, "gpu": 4}  # enough for Python's work and the launches to overlap with kernels
ROUNDS, SECONDS = 3, 0.05


def pipeline_of(graph: Any, device: str, has_conditions: bool = False, depth: int = 1) -> Any:
    device_id = 0 if device == "gpu" else None
    factory = pipeline_def(graph, enable_conditionals=has_conditions)
    return factory(
        batch_size=BATCH[device], num_threads=1, device_id=device_id, prefetch_queue_depth=depth
    )


@functools.cache
def batch_of(data: Data, device: str) -> Any:
    shape = data.gpu_shape if device == "gpu" else data.shape
    noise = data.make is None
    sample = np.random.default_rng(1).integers(0, 256, shape) if noise else data.make(shape)
    batch = [np.asarray(sample, data.dtype)] * BATCH[device]
    source = functools.partial(fn.external_source, cycle=True, device=device, layout=data.layout)
    return pipeline_of(lambda: source([batch]), device).run()[0]


def size_of(batch: Any) -> int:
    return sum(np.prod(shape) for shape in batch.shape()) * np.array(batch[0].as_cpu()).itemsize


def measure(case: Case, device: str) -> tuple[float, float]:
    """Seconds for a sample, and the bytes that go in and come out."""
    batches = [batch_of(data, device) for data in case.inputs]

    def graph() -> Any:
        source = functools.partial(fn.external_source, cycle=True, no_copy=True, device=device)
        outputs = case.graph(*(source([batch], layout=batch.layout()) for batch in batches))
        return tuple(outputs) if isinstance(outputs, list) else outputs

    pipe = pipeline_of(graph, device, case.has_conditions, DEPTH[device])
    for _ in range(2 * DEPTH[device]):
        outputs = pipe.run()
    moved = sum(map(size_of, [*batches, *outputs])) if device == "gpu" else 0
    del outputs
    clock = time.process_time if device == "cpu" else time.perf_counter
    times = []
    for _ in range(ROUNDS):
        start, runs = clock(), 0
        while clock() - start < SECONDS or runs < 6:
            pipe.run()
            runs += 1
        times.append((clock() - start) / runs)
    return statistics.median(times) / BATCH[device], moved / BATCH[device]


def chosen_cases(pattern: str, device: str) -> list[Case]:
    return [
        case
        for module in pkgutil.iter_modules(operator_cases.__path__)
        if re.search(pattern.partition(":")[0], module.name)
        for case in importlib.import_module(f"operator_cases.{module.name}").CASES
        if device in case.devices and re.search(pattern.partition(":")[2], case.name)
    ]


def copy_bandwidth() -> float:
    """Bytes read and written in a second by cudaMemcpy, which PyTorch calls for this."""
    import torch

    source = torch.empty(BATCH["gpu"], *IMAGE.gpu_shape, dtype=torch.uint8, device="cuda")
    target = source.clone()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(100):
        target.copy_(source)
    torch.cuda.synchronize()
    return 200 * source.numel() / (time.perf_counter() - start)


def report_gpu(cases: list[Case]) -> None:
    bandwidth = copy_bandwidth()
    print(f"a copy moves {bandwidth / 1e9:.0f} GB/s")
    for case in cases:
        seconds, moved = measure(case, "gpu")
        print(f"{case.name:40}{seconds * 1e6:9.1f} us {moved / seconds / bandwidth:6.0%} of a copy")


def report_cpu(cases: list[Case], peer: dict[str, float]) -> None:
    ratios = []
    for case in cases:
        seconds = measure(case, "cpu")[0]
        line = f"{case.name:40}{seconds * 1e6:9.1f} us"
        if case.name in peer:
            line += f"{peer[case.name] * 1e6:10.1f} us on DALI {peer[case.name] / seconds:7.2f}x"
            ratios += [peer[case.name] / seconds] if case.is_common else []
        print(line, flush=True)
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"{len(ratios)} common cases: geometric mean {mean:.2f}x, lowest {min(ratios):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="FAMILY:CASE, two regular expressions")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--peer", help="a Python that has DALI")
    parser.add_argument("--json", action="store_true", help="print only the CPU's seconds")
    options = parser.parse_args()
    cases = chosen_cases(options.only, options.device)
    if options.json:
        print(json.dumps({case.name: measure(case, "cpu")[0] for case in cases}))
    elif options.device == "gpu":
        report_gpu(cases)
    else:
        # -E keeps `headrace run` from reaching the peer.
        command = [options.peer, "-E", __file__, options.only, "--json"]
        # OpenCV's idle threads would spin, and add to DALI's processor time.
        variables = {**os.environ, "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
        peer = subprocess.check_output(command, env=variables) if options.peer else "{}"
        report_cpu(cases, json.loads(peer))


if __name__ == "__main__":
    main()

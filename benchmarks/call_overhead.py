"""What one call of an operator costs without a graph, on data so small that only the call counts.

Written for DALI, which needs a CUDA driver in these modes even for `cpu`. Compare
`python call_overhead.py [cpu|gpu]` with `headrace run call_overhead.py [cpu|gpu]`.
"""

import itertools
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import nvidia.dali.experimental.dynamic as ndd
from nvidia.dali import fn
from nvidia.dali.experimental import eager
from nvidia.dali.pipeline.experimental import pipeline_def
from nvidia.dali.tensors import TensorListCPU

CALLS, BATCH_SIZE = 500, 8


def cases(device: str) -> dict[str, Callable[[], Any]]:
    pixels = np.zeros((BATCH_SIZE, 8, 8, 3), np.uint8)
    batch = ndd.batch(list(pixels), device=device, layout="HWC")
    image = ndd.tensor(pixels[0], device=device, layout="HWC")
    listed = eager.copy(TensorListCPU(pixels, "HWC"), device=device)
    steps = itertools.count(1)

    def graph() -> Any:
        images = fn.external_source(lambda: pixels, layout="HWC", device=device)
        return fn.flip(images, horizontal=fn.random.coin_flip()) * 2

    device_id = 0 if device == "gpu" else None
    pipe = pipeline_def(graph)(
        batch_size=BATCH_SIZE, num_threads=2, device_id=device_id, debug=True
    )
    return {
        "dynamic, a tensor": lambda: ndd.flip(image).evaluate(),
        "dynamic, a batch": lambda: ndd.flip(batch).evaluate(),
        "dynamic, arithmetic": lambda: (image * next(steps)).evaluate(),
        "dynamic, indexing": lambda: image[next(steps) % 8].evaluate(),
        "dynamic, random": lambda: ndd.random.uniform(batch_size=BATCH_SIZE).evaluate(),
        "dynamic, a new angle each time": lambda: ndd.rotate(image, angle=next(steps)).evaluate(),
        "dynamic, never cached": lambda: ndd.pad(image, fill_value=next(steps)).evaluate(),
        "eager": lambda: eager.flip(listed, device=device),
        "debug, a run of four operators": pipe.run,
    }


def main() -> None:
    print(f"{'':32}{'clock':>11}{'processor':>11}")
    for name, call in cases(sys.argv[1] if sys.argv[1:] else "cpu").items():
        call()
        clock, processor = time.perf_counter(), time.process_time()
        for _ in range(CALLS):
            call()
        seconds = (time.perf_counter() - clock, time.process_time() - processor)
        print(f"{name:32}" + "".join(f"{s / CALLS * 1e6:8.0f} us" for s in seconds))


if __name__ == "__main__":
    main()

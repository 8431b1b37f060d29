"""Times from the GPU's own clock, which an emulated one lacks."""

import json

import numpy as np
import pytest

from headrace import fn
from helpers import pipeline_of
from numbered_images import write_numbered_images


@pytest.mark.gpu
def test_statistics_and_traces_have_gpu_times(tmp_path):
    files = [str(path) for path in write_numbered_images(tmp_path)]

    def graph():
        small = fn.external_source(lambda: np.zeros((2, 8, 8, 3), np.uint8), layout="HWC")
        large = fn.resize(small.gpu(), size=(2000, 2000))
        return large, fn.decoders.image(fn.readers.file(files=files)[0], device="mixed")

    pipe = pipeline_of(graph, prefetch_queue_depth=1)
    for _ in range(3):  # kernels are loaded on first use
        pipe.run()
    pipe.stats(reset=True)
    with pipe.record_trace(tmp_path / "trace.json"):
        for _ in range(8):
            pipe.run()

    stats = pipe.stats()
    operators = {operator.name: operator for operator in stats.stages[-1].operators}
    resize = operators["fn.resize"]
    assert stats.gpu_bytes >= resize.output_bytes == 2 * 2000 * 2000 * 3
    assert stats.pinned_bytes > 0
    assert resize.output_bytes / 20e12 < resize.gpu_seconds < stats.stages[-1].seconds  # 20 TB/s
    assert operators["fn.decoders.image"].gpu_seconds > 0

    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    streams = {event["tid"] for event in events if event["args"].get("name", "").startswith("GPU")}
    spans = [event for event in events if event["name"] == "fn.resize" and event["tid"] in streams]
    assert np.mean([span["dur"] for span in spans]) / 1e6 == pytest.approx(resize.gpu_seconds)

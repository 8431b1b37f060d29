"""Graphs that run on both DALI and Headrace, and the data that they are fed.

Each cases_FAMILY.py has `cases(dali)`, which yields a Case for each graph. `dali` is the package to
build it with. As a script, under a Python that has DALI, this records a family's results:

    python sweep_case.py FAMILY RESULTS.pickle
"""

import importlib
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FAMILIES = sorted(path.stem[6:] for path in Path(__file__).parent.glob("cases_*.py"))
DALI_2 = "dali_2"  # the family that needs DALI 2.4, or Headrace with that version chosen


@dataclass
class Case:
    name: str
    graph: Callable  # takes a node for each batch, and returns one node or several
    batches: list  # a list of arrays for each input
    layouts: tuple = ()  # of the first inputs
    atol: float = 0
    rtol: float = 0
    outliers: float = 0  # the share of values that may be further off, as at exact ties
    on_gpu: int = 1  # how many inputs move to the GPU for that run; 0 if there is none
    on_dali: bool = True  # false if DALI needs a GPU for it, or deliberately differs


def arrays(shapes, dtype, seed=0):
    """Seeded noise over the type's whole range, or over [0, 1) for floats."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return [rng.integers(limits.min, limits.max, s, dtype, endpoint=True) for s in shapes]
    values = [np.asarray(rng.random(shape)) for shape in shapes]
    return [np.asarray(v < 0.5) if dtype.kind == "b" else v.astype(dtype) for v in values]


def cases_of(family, dali):
    return list(importlib.import_module(f"cases_{family}").cases(dali))


def run_case(case, dali, device="cpu"):
    """A (layout, arrays) pair for each output."""
    size = len(case.batches[0]) if case.batches else 2
    device_id = 0 if device == "gpu" else None
    pipe = dali.Pipeline(size, 1, device_id, seed=1, prefetch_queue_depth=1)
    with pipe:
        layouts = [*case.layouts, *[""] * len(case.batches)]
        nodes = [
            dali.fn.external_source([batch], cycle=True, layout=layout)
            for batch, layout in zip(case.batches, layouts, strict=False)
        ]
        if device == "gpu":
            nodes[: case.on_gpu] = [node.gpu() for node in nodes[: case.on_gpu]]
        outputs = case.graph(*nodes)
        pipe.set_outputs(*(outputs if isinstance(outputs, (list, tuple)) else [outputs]))
    return [(out.layout(), [np.array(sample) for sample in out.as_cpu()]) for out in pipe.run()]


def record(family, path):
    dali = importlib.import_module("nvidia.dali")
    results = {"__version__": dali.__version__}
    for case in cases_of(family, dali):
        try:
            results[case.name] = run_case(case, dali) if case.on_dali else None
        except Exception as error:
            results[case.name] = str(error)
    Path(path).write_bytes(pickle.dumps(results))


if __name__ == "__main__":
    record(*sys.argv[1:])

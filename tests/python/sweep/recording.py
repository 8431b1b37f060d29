"""DALI's schemas and its results for the sweep, in a form that is small enough to commit.

After adding or changing a case, record them again with a Python that has DALI:

    python tests/python/sweep/recording.py

DALI 2.4 records the family `dali_2`, and 1.53 all others. Each has a file of its own.

An output that must be exact is kept as a digest. Of one that has a tolerance, the mean of each
sample and some of the values are kept.
"""

import functools
import hashlib
import importlib
import json
import lzma
from pathlib import Path

import numpy as np
from sweep_case import DALI_2, FAMILIES, cases_of, run_case

DATA = Path(__file__).resolve().parents[2] / "data"
PATHS = {"1.53": DATA / "dali_sweep.json.xz", "2.4": DATA / "dali_2_sweep.json.xz"}
VALUES_KEPT = 96


def finite(sample):
    return np.nan_to_num(sample.astype(np.float64), nan=0, posinf=0, neginf=0)


def summarize(layout, samples, case):
    """One output of a case."""
    form = {"layout": layout, "samples": [[s.dtype.name, *s.shape] for s in samples]}
    values = np.concatenate([sample.ravel() for sample in samples])
    if not (case.atol or case.rtol or case.outliers):
        if values.dtype.kind == "f":  # zeros and NaNs each have several forms
            values = np.where(np.isnan(values), values.dtype.type("nan"), values + 0)
        return {"form": form, "digest": hashlib.sha256(values.tobytes()).hexdigest()[:16]}
    # Steps of the golden ratio fall on every row, column and channel alike.
    spread = np.arange(VALUES_KEPT) * (5**0.5 - 1) / 2 % 1 * values.size
    kept = values[spread.astype(int)] if values.size > VALUES_KEPT else values
    means = [finite(sample).sum() / max(sample.size, 1) for sample in samples]
    return {"form": form, "values": [float(str(value + 0)) for value in kept], "means": means}


def version_for(family):
    return "2.4" if family == DALI_2 else "1.53"


@functools.cache
def load(version):
    return json.loads(lzma.decompress(PATHS[version].read_bytes()))


def record():
    dali = importlib.import_module("nvidia.dali")
    version = dali.__version__.rpartition(".")[0]
    results = {
        f"{family}-{case.name}": [summarize(*output, case) for output in run_case(case, dali)]
        for family in FAMILIES
        if version_for(family) == version
        for case in cases_of(family, dali)
        if case.on_dali
    }
    schemas = importlib.import_module("dali_schemas")
    content = {"version": dali.__version__, "schemas": schemas.documented(), "results": results}
    content["names"] = schemas.names()
    PATHS[version].write_bytes(
        lzma.compress(json.dumps(content, sort_keys=True).encode(), preset=9)
    )


if __name__ == "__main__":
    record()

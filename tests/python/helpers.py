"""Short ways to run a graph once, and to run threads and processes."""

import itertools
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from headrace import Pipeline, fn, pipeline_def


def samples_of(batch):
    """A TensorList from either device as a list of arrays."""
    return [np.array(sample) for sample in batch.as_cpu()]


def run_graph(graph, *batches, device="cpu", layout="", **options):
    """Returns the output TensorLists of `graph(*nodes)`, fed with one list of arrays per node.

    The first node is on `device` and has `layout`; the others stay on the CPU.
    """
    options = {"batch_size": len(batches[0]) if batches else 4, "num_threads": 2, **options}
    pipe = Pipeline(seed=options.pop("seed", 1), prefetch_queue_depth=1, **options)
    with pipe:
        nodes = [
            fn.external_source(lambda _, batch=batch: batch, layout=layout if i == 0 else "")
            for i, batch in enumerate(batches)
        ]
        if nodes and device == "gpu":
            nodes[0] = nodes[0].gpu()
        outputs = graph(*nodes)
        pipe.set_outputs(*(outputs if isinstance(outputs, (list, tuple)) else [outputs]))
    return pipe.run()


def apply(graph, *batches, **options):
    """`run_graph` for a graph with one output, as a list of arrays."""
    (output,) = run_graph(graph, *batches, **options)
    return samples_of(output)


def pipeline_of(graph, **options):
    """A pipeline, with batches of two by default, whose outputs are what `graph()` returns."""
    return pipeline_def(graph)(**{"batch_size": 2, "num_threads": 2, **options})


def values_of(outputs):
    """What `run` returned, as nested lists."""
    return [[sample.tolist() for sample in samples_of(batch)] for batch in outputs]


def joined(lists):
    return list(itertools.chain(*lists))


def in_threads(function, count=4):
    """What `function(number)` gives on each of some threads, which start together."""
    start = threading.Barrier(count)

    def call(number):
        start.wait()
        return function(number)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(call, range(count)))


@contextmanager
def interrupted_at(count):
    """Raises KeyboardInterrupt at one of the places where CPython would run a signal's handler."""
    events = itertools.count()

    def watch(frame, event, _):
        is_ours = frame.f_globals.get("__name__", "").startswith("headrace")
        if event in ("call", "c_return") and is_ours and next(events) == count:
            raise KeyboardInterrupt

    sys.setprofile(watch)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        sys.setprofile(None)


def headrace_command(*arguments, **options):
    command = [sys.executable, "-m", "headrace", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def kill_with_children(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    children = [int(pid) for task in tasks for pid in (task / "children").read_text().split()]
    for pid in [process.pid, *children]:
        os.kill(pid, signal.SIGKILL)
    process.communicate()


def has_rustc():
    """Of version 1.77 or later, which the example in Rust needs."""
    found = re.match(r"rustc 1\.(\d+)", subprocess.getoutput("rustc --version"))
    return bool(found) and int(found[1]) >= 77


def start_torchrun(folder, ranks, *command):
    """On loopback, with its output in a pipe."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    loopback = ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    return subprocess.Popen(
        [*torchrun, *loopback, *command],
        cwd=folder,
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"},
        stdout=subprocess.PIPE,
        text=True,
    )

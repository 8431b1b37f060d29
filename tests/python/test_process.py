"""Exits, forks and Ctrl-C, in processes of their own."""

import shutil
import signal
import subprocess
import sys
import textwrap
import time

import pytest

PRELUDE = """
import os, threading
from time import sleep
import numpy as np
from headrace import fn, pipeline_def, types

def make(graph):
    return pipeline_def(graph)(batch_size=2, num_threads=2, prefetch_queue_depth=4)

def busy(device="cpu"):
    source = fn.external_source(lambda: np.zeros((2, 500_000)), no_copy=True, device=device)
    return fn.cast(source, dtype=types.FLOAT), source
"""


def start(script):
    return subprocess.Popen(
        [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(script)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    try:
        _, errors = process.communicate(timeout=30)
    finally:
        process.kill()
    return process.returncode, errors


@pytest.mark.parametrize(
    "ending",
    [
        "views = [output.as_tensor().__dlpack__() for output in pipe.run()]",
        "pipe.run(); import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(pipe))",
        "threading.Thread(target=all, args=[iter(pipe.run, 0)], daemon=True).start(); sleep(0.1)",
    ],
)
def test_exit_with_batches_in_flight(ending, device):
    assert finish(start(f"pipe = make(lambda: busy({device!r})); {ending}")) == (0, "")


def test_a_forked_child_is_refused_and_exits():
    script = """
        pipe = make(busy)
        pipe.run()
        if os.fork() == 0:
            make(busy).run()
            pipe.run()
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 1
        pipe.run()
    """
    code, errors = finish(start(script))
    assert code == 0 and "before the process forked" in errors


@pytest.fixture(scope="module")
def dead_mount(tmp_path_factory):
    """A library to preload, under which opening a file named "stalls" never returns."""
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    library = tmp_path_factory.mktemp("preload") / "dead_mount.so"
    source = """
        #define _GNU_SOURCE
        #include <string.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int openat(int folder, const char* path, int flags, int mode) {
          while (strstr(path, "stalls")) pause();
          return syscall(SYS_openat, folder, path, flags, mode);
        }
        int open(const char* path, int flags, int mode) { return openat(-100, path, flags, mode); }
    """
    command = ["cc", "-shared", "-fPIC", "-o", library, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return library


@pytest.mark.parametrize(
    "graph",
    [
        "fn.external_source(name='x', blocking=True)",
        "fn.readers.file(file_list='stalls')",
        "fn.readers.file(files=['stalls'])",
    ],
)
def test_ctrl_c_ends_a_wait(graph, dead_mount, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(dead_mount), prepend=":")
    process = start(f"pipe = make(lambda: {graph}); print(flush=True); pipe.run()")
    process.stdout.readline()
    time.sleep(0.2)
    process.send_signal(signal.SIGINT)
    code, errors = finish(process)
    assert code == -signal.SIGINT and errors.endswith("KeyboardInterrupt\n"), errors


@pytest.mark.parametrize("work", ["sleep(0.01)", "np.sort(np.random.rand(100_000))"])
def test_exit_while_a_python_function_runs(work):
    script = f"""
        pipe = make(lambda: fn.python_function(function=lambda: [{work}, 0][1]))
        pipe.run()
    """
    assert finish(start(script)) == (0, "")


@pytest.mark.parametrize(
    "ending, code", [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)], ids=["ctrl-c", "kill"]
)
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_no_stuck_worker_outlives_its_parent(method, ending, code):
    process = start(f"""
        def stuck(info):
            os.write(1, b"stuck\\n")
            sum(range(10**15))  # never lets go of the GIL

        graph = pipeline_def(lambda: fn.external_source(stuck, batch=False, parallel=True))
        try:
            graph(batch_size=2, num_threads=1, py_num_workers=2, py_start_method="{method}").run()
        except KeyboardInterrupt:
            pass
    """)
    assert [process.stdout.readline() for _ in range(2)] == ["stuck\n"] * 2
    process.send_signal(ending)
    assert finish(process) == (code, "")  # which waits until no worker holds the pipes

"""What threads share stays whole. These tests mean the most on a Python without a GIL."""

import gc
import os
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

from headrace import Loader, backend, fn
from headrace.experimental import dynamic, eager
from headrace.tensors import TensorCPU, TensorListCPU
from helpers import in_threads, joined, pipeline_of, values_of
from numbered_images import COUNT, write_numbered_images
from record_files import write_tar

pytestmark = pytest.mark.usefixtures("switch_often")

USES_ALL_MODES = """
import sys
import headrace.cli
from headrace import Loader, Video, auto_aug, fn, pipeline_def
from headrace.experimental import dynamic, eager

pipeline_def(lambda: fn.python_function(function=lambda: 1), batch_size=1)().run()
dynamic.tensor([1]) + 1
print(sys._is_gil_enabled())
"""


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_the_gil_stays_off():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    command = [sys.executable, "-W", "error", "-c", USES_ALL_MODES]
    assert subprocess.check_output(command, env=environment, text=True) == "False\n"


def test_threads_build_run_and_drop_pipelines():
    def work(thread):
        for i in range(50):
            pipe = pipeline_of(lambda: fn.external_source(name="x") + thread, num_threads=1)
            assert values_of(pipe.run(x=np.int32([i]))) == [[i + thread]]
            backend.ReleaseUnusedMemory()

    in_threads(work)


def test_operators_that_threads_make_outside_pipelines_get_different_names():
    names = joined(in_threads(lambda _: [fn.random.uniform().name for _ in range(500)]))
    assert len(set(names)) == 2000


def test_threads_share_out_a_generators_numbers():
    shared, alone = dynamic.random.RNG(seed=1), dynamic.random.RNG(seed=1)
    drawn = joined(in_threads(lambda _: [shared() for _ in range(20_000)]))
    assert sorted(drawn) == sorted(alone() for _ in drawn)
    assert shared.state == alone.state


def test_threads_share_the_pipelines_of_eager_operators():
    image = np.arange(48, dtype=np.uint8).reshape(4, 4, 3)

    def work(thread):
        for i in range(100):
            own = image + np.uint8(thread + i)
            flipped = eager.flip(TensorListCPU([own], "HWC"))
            np.testing.assert_array_equal(flipped.at(0), own[:, ::-1])
            # More shapes than the cache holds, so that it drops pipelines that may be running.
            filled = dynamic.full(i, shape=[100 * thread + i + 1])
            assert np.asarray(filled).tolist() == [i] * (100 * thread + i + 1)

    in_threads(work)


def test_threads_read_and_export_one_batch():
    data = np.arange(24, dtype=np.int32).reshape(4, 6)
    (batch,) = pipeline_of(lambda: fn.external_source(name="x"), batch_size=4).run(x=data)

    def work(thread):
        for _ in range(300):
            assert np.from_dlpack(batch).tolist() == data.tolist()
            assert memoryview(batch[thread]).tolist() == data[thread].tolist()

    in_threads(work)


def test_only_one_thread_consumes_a_capsule():
    capsules = [np.int32([i]).__dlpack__() for i in range(2000)]

    def consume(_):
        taken = []
        for capsule in capsules:
            with suppress(ValueError):
                taken.append(TensorCPU(capsule).as_array().item())
        return taken

    assert sorted(joined(in_threads(consume))) == list(range(2000))


def test_threads_that_open_a_reader_at_once_get_the_same_one(tmp_path):
    files = write_numbered_images(tmp_path)
    for _ in range(20):
        reader = dynamic.readers.File(files=files)
        assert sorted(in_threads(lambda _, read=reader: read()[1].item())) == [0, 1, 2, 3]


def test_a_debug_pipeline_is_fed_while_its_first_run_begins():
    for i in range(100):
        graph = lambda: fn.external_source(name="x", blocking=True)  # noqa: E731
        pipe = pipeline_of(graph, debug=True)
        tasks = [pipe.run, lambda pipe=pipe, i=i: pipe.feed_input("x", np.int32([i]))]
        outputs, _ = in_threads(lambda thread, tasks=tasks: tasks[thread](), 2)
        assert values_of(outputs) == [[i]]


@pytest.mark.parametrize("block_shuffle", [False, True])
def test_a_loader_is_asked_about_while_it_runs(tmp_path, block_shuffle):
    shard = write_tar(tmp_path / "0.tar", [(f"{i}.cls", bytes([i])) for i in range(COUNT)])
    pipe = pipeline_of(lambda: fn.readers.webdataset(paths=[shard], ext=["cls"]), batch_size=1)
    loader = Loader(pipe, shuffle=True, block_shuffle=block_shuffle, framework="numpy")

    def work(thread):
        for _ in range(30):
            if thread == 0:
                assert sorted(label.item() for label in loader) == list(range(COUNT))
            else:
                assert len(loader) == COUNT >= loader.state_dict()["position"]
                assert pipe.stats().batches >= 0

    in_threads(work)


def test_borrowed_arrays_are_let_go_while_the_collector_pauses_all_threads():
    is_done = threading.Event()

    def collect():
        while not is_done.wait(0.005):
            gc.collect(0)

    def work(thread):
        pipe = pipeline_of(lambda: fn.external_source(name="x", no_copy=True) + 1)
        for i in range(300):
            assert values_of(pipe.run(x=np.int32([thread, i]))) == [[thread + 1, i + 1]]

    with ThreadPoolExecutor(1) as collector:
        collector.submit(collect)
        try:
            in_threads(work)
        finally:
            is_done.set()

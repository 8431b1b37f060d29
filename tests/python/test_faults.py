"""Files that change, memory that runs out, and pipelines that come and go."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from headrace import fn, pipeline_def, types
from helpers import samples_of
from numbered_images import write_numbered_images


@pipeline_def(batch_size=2, num_threads=3, prefetch_queue_depth=1)
def decoding(files, device="cpu", size=(8, 8)):
    encoded, _ = fn.readers.file(files=files)
    images = fn.decoders.image(encoded, device="mixed" if device == "gpu" else "cpu")
    return fn.resize(images, size=size, dtype=types.FLOAT)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (Path.unlink, "No such file"),
        (lambda path: os.truncate(path, 900), "cut short"),
        (lambda path: path.write_bytes(b"\0" * 5000), "not an image"),
    ],
)
def test_a_file_that_changes_during_a_run_is_named(tmp_path, device, change, cause):
    files = write_numbered_images(tmp_path)[:4]
    pipe = decoding(files, device)
    for _ in range(2):
        pipe.run()
    change(files[1])
    with pytest.raises(RuntimeError, match=rf"(?i)1\.jpg.*{cause}"):
        pipe.run()
    assert [round(image.mean() / 10) for image in samples_of(pipe.run()[0])] == [2, 3]


def footprint():
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    threads, descriptors = (len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd"))
    return np.array([threads, descriptors, pages * os.sysconf("SC_PAGE_SIZE") // 2**20])


def test_hundreds_of_pipelines_come_and_go_without_a_trace(tmp_path, device):
    files = write_numbered_images(tmp_path, damaged=True)

    def build_fail_and_drop():
        with pytest.raises(RuntimeError):
            decoding([], device).build()
        with pytest.raises(RuntimeError):
            decoding(files[2:], device).run()
        # Dropped with batches in flight; a leak of its outputs alone would be 3 MB.
        decoding(files[:2], device, (200, 200), prefetch_queue_depth=3).run()

    for _ in range(10):
        build_fail_and_drop()
    before = footprint()
    for _ in range(100):
        build_fail_and_drop()
    threads, descriptors, megabytes = footprint() - before
    assert threads <= 0 and descriptors <= 0
    assert megabytes < 30


def test_running_out_of_host_memory_says_what_to_lower(tmp_path):
    write_numbered_images(tmp_path)
    script = """if True:
        import resource
        from headrace import fn, pipeline_def
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))

        @pipeline_def(batch_size=2, num_threads=2)
        def graph(side):
            images = fn.decoders.image(fn.readers.file(files=["0.jpg"])[0])
            return fn.resize(images, size=(side, side))

        try:
            graph(30_000).run()
        except MemoryError as error:
            print(error)
        print(graph(3).run()[0].shape())
    """
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert "out of host memory: 2700.0 MB more were needed; lower batch_size" in output
    assert "[(3, 3, 3), (3, 3, 3)]" in output


@pytest.mark.gpu
def test_running_out_of_gpu_memory_says_what_to_lower(tmp_path):
    files = write_numbered_images(tmp_path)
    with pytest.raises(MemoryError, match=r"out of GPU memory: 1228800\.0 MB .* lower batch_size"):
        decoding(files, "gpu", (40_000, 40_000), batch_size=64).run()
    assert decoding(files, "gpu").run()[0].shape() == [(8, 8, 3)] * 2


@pytest.mark.parametrize(("limit", "calls"), [(None, 10), (1000, 3)])
def test_a_memory_limit_holds_back_sources_too(limit, calls):
    asked = []

    @pipeline_def(batch_size=1, num_threads=1, prefetch_queue_depth=8, memory_limit=limit)
    def graph():
        return fn.external_source(lambda i: asked.append(i) or np.zeros((1, 1000)))

    pipe = graph()
    for _ in range(3):
        pipe.run()
    assert len(asked) == calls

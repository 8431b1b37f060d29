"""The example, built in every way that a plugin can be."""

import os
import re
import sys
import tarfile

import numpy as np
import pytest
from plugin_builds import EXAMPLE, ROOT, SOURCES, compile_plugin, headrace, run

from headrace import fn, plugin_manager, sysconfig, types
from helpers import apply, pipeline_of, samples_of

SOURCE = EXAMPLE / "naive_histogram.cc"

# Loads plugins with their symbols shared, and checks the last.
CHECK = """
import sys
import numpy as np
from nvidia.dali import fn, pipeline_def, plugin_manager

for path in sys.argv[1:]:
    plugin_manager.load_library(path, True)
batch = [np.random.default_rng(n).integers(0, 256, (n, 7), np.uint8) for n in (1, 50, 9)]
graph = lambda: fn.naive_histogram(fn.external_source(lambda: batch), n_bins=24)
(counts,) = pipeline_def(graph)(batch_size=3, num_threads=2, device_id=None).run()
wanted = [np.bincount(x.ravel() % 24, minlength=24) for x in batch]
np.testing.assert_array_equal(counts.as_array(), wanted)
"""


def check(*libraries):
    headrace("run", sys.executable, "-c", CHECK, *libraries)


@pytest.fixture(scope="module")
def built_with_cmake(tmp_path_factory):
    build = tmp_path_factory.mktemp("example")
    settings = [f"-DPYTHON={sys.executable}", "-DCMAKE_BUILD_TYPE=Debug"]
    headrace("run", "cmake", "-S", EXAMPLE, "-B", build, *settings)
    run("cmake", "--build", build, "--parallel", "2")
    plugin_manager.load_library(build / "libnaivehistogram.so")


@pytest.mark.usefixtures("built_with_cmake")
def test_against_numpy(device):
    batch = [np.random.default_rng(n).integers(0, 256, (n, 31), np.uint8) for n in (1, 0, 700)]
    got = apply(lambda x: fn.naive_histogram(x, n_bins=24), batch, device=device)
    np.testing.assert_array_equal(got, [np.bincount(x.ravel() % 24, minlength=24) for x in batch])


@pytest.mark.usefixtures("built_with_cmake")
def test_on_photos(device, photos):
    def graph():
        encoded, _ = fn.readers.file(files=photos)
        backend = "mixed" if device == "gpu" else "cpu"
        gray = fn.decoders.image(encoded, device=backend, output_type=types.GRAY)
        return gray, fn.naive_histogram(gray, n_bins=24)

    pipe = pipeline_of(graph, batch_size=8)
    for _ in range(4):
        for gray, counts in zip(*map(samples_of, pipe.run()), strict=True):
            np.testing.assert_array_equal(counts, np.bincount(gray.ravel() % 24, minlength=24))


def test_with_clang_and_the_other_string_abi(tmp_path):
    kit = compile_plugin(tmp_path / "kit.so", "-std=c++20", SOURCES / "kit.cc", compiler="clang++")
    flags = ["-std=c++20", "-D_GLIBCXX_USE_CXX11_ABI=0", "-fvisibility=hidden"]
    check(kit, compile_plugin(tmp_path / "old.so", *flags, SOURCE))


@pytest.mark.parametrize("archive", sorted(SOURCES.glob("headers_*.tar.gz")), ids=lambda p: p.name)
def test_with_the_headers_of_each_release(tmp_path, archive):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path, filter="data")
    source = tmp_path / "examples/naive_histogram/naive_histogram.cc"
    library = compile_plugin(tmp_path / "x.so", "-std=c++17", source, include=tmp_path / "include")
    check(library)
    headrace("run", sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(library)!r})\n{CHECK}")


def test_with_the_build_command(tmp_path):
    headrace("plugin", "build", SOURCE, cwd=tmp_path, env={**os.environ, "CXXFLAGS": "-O0"})
    check(tmp_path / "libdali_naive_histogram.so")


def test_the_same_source_on_dali(tmp_path):
    python = os.environ.get("HEADRACE_TEST_DALI_PYTHON") or pytest.skip("no DALI")
    run("cmake", "-S", EXAMPLE, "-B", tmp_path, f"-DPYTHON={python}", "-DCMAKE_BUILD_TYPE=Debug")
    run("cmake", "--build", tmp_path, "--parallel", "2")
    run(python, "-c", CHECK, tmp_path / "libnaivehistogram.so")
    with pytest.raises(RuntimeError, match="built for NVIDIA DALI"):
        plugin_manager.load_library(tmp_path / "libnaivehistogram.so")


def test_the_manual_quotes_code_that_is_built():
    built = "".join(path.read_text() for path in [*EXAMPLE.glob("naive_*"), *SOURCES.glob("*.cc")])
    quotes = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)
    assert quotes
    assert [quote for quote in quotes if quote not in built] == []


def test_the_value_types_compute_what_dalis_do(tmp_path):
    flags = ["-std=c++17", *sysconfig.get_include_flags()]
    run("g++", *flags, SOURCES / "values.cc", "-o", tmp_path / "values")
    assert run(tmp_path / "values").stdout == (SOURCES / "values.txt").read_text()

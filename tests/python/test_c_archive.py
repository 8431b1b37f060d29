"""The archive for C and C++ serves wherever it is unpacked. `make test-wheel` names it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from numbered_images import COUNT, write_numbered_images

EXAMPLES = Path(__file__).parents[2] / "examples"
PROJECT = f"""
cmake_minimum_required(VERSION 3.16)
project(client CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(headrace 0.1 REQUIRED)
add_executable(imagenet "{EXAMPLES}/imagenet.cc")
target_link_libraries(imagenet headrace::headrace)
add_library(histogram MODULE "{EXAMPLES}/naive_histogram/naive_histogram.cc")
target_link_libraries(histogram headrace::headers)
"""


def run(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    archive = os.environ.get("HEADRACE_TEST_C_ARCHIVE") or pytest.skip("no archive")
    shutil.unpack_archive(archive, folder := tmp_path_factory.mktemp("unpacked"))
    (unpacked,) = folder.iterdir()
    return unpacked


def test_a_program_and_a_plugin_build_with_cmake(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    run("cmake", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path, "--parallel", "2")
    (tmp_path / "images/a").mkdir(parents=True)
    write_numbered_images(tmp_path / "images/a")
    printed = run(tmp_path / "imagenet", tmp_path / "images", tmp_path / "libhistogram.so")
    assert printed.startswith(f"{COUNT} images as NCHW")


def test_a_c_client_builds_with_pkg_config(prefix, tmp_path):
    search = f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig"
    flags = run("env", search, "pkg-config", "--cflags", "--libs", "headrace").split()
    run("cc", EXAMPLES / "classify.c", *flags, "-o", tmp_path / "classify")
    done = subprocess.run([tmp_path / "classify", __file__, __file__], capture_output=True)
    assert b"cannot load the saved pipeline" in done.stderr


def test_it_holds_no_python(prefix):
    assert not [*prefix.rglob("*.py"), *prefix.rglob("_native*")]
    assert "python" not in run("ldd", prefix / "lib/libheadrace.so").replace(str(prefix), "")

"""C programs, built the ways that the manual gives, against the installed package."""

import ctypes
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from headrace import fn
from helpers import pipeline_of
from videos import encode

EXAMPLE = Path(__file__).parents[2] / "examples" / "classify.c"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def config(*options):
    return run(sys.executable, "-m", "headrace", "config", *options)


@pytest.fixture(scope="module", params=["config", "pkg-config", "cmake"])
def example(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    if request.param == "cmake":
        (folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(client C)\n"
            f'find_package(headrace 0.1 REQUIRED)\nadd_executable(classify "{EXAMPLE}")\n'
            "target_link_libraries(classify headrace::headrace)\n"
        )
        run("cmake", "-S", folder, "-B", folder, f"-Dheadrace_DIR={config('--cmake-dir')}")
        run("cmake", "--build", folder)
        return folder / "classify"
    if request.param == "config":
        flags = config("--cflags", "--libs")
    else:
        search = f"PKG_CONFIG_PATH={config('--pkgconfig-dir')}"
        flags = run("env", search, "pkg-config", "--cflags", "--libs", "headrace")
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    run("cc", *strict, EXAMPLE, *shlex.split(flags), "-o", folder / "classify")
    return folder / "classify"


def test_a_damaged_pipeline_is_an_error(example):
    done = subprocess.run([example, EXAMPLE, EXAMPLE], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("DALI_ERROR_INVALID_OPERATION: cannot load the saved pipeline")


def test_the_example_prints_dalis_means(example, photos):
    if not os.environ.get("HEADRACE_TEST_PIPELINES"):
        pytest.skip("HEADRACE_TEST_PIPELINES is not set")
    pipeline = Path(os.environ["HEADRACE_TEST_PIPELINES"]) / "classify_cpu.dali"
    means, trace = run(example, pipeline, photos[0].parent / "n01440764_tench.JPEG").splitlines()
    assert [float(word) for word in means.split()[-3:]] == pytest.approx(
        [-0.008, 0.102, -0.107], abs=0.002
    )
    assert trace == "trace jpegs.depleted = true"


def test_the_library_has_every_function_and_only_it_has_dalis_names():
    root = Path(config("--cmake-dir")).parent
    declared = [
        re.findall(r"^(?:DALI_API|DLL_PUBLIC) [^(]*?(\w+)\(", header.read_text(), re.M)
        for header in (root / "include/dali/dali.h", root / "include/dali/c_api.h")
    ]
    assert list(map(len, declared)) == [80, 61]
    names = [*declared[0], *declared[1]]
    exported = run("nm", "-D", "--defined-only", root / "libdali.so")
    for version in ("@@DALI_1.53.0", "@DALI_2.4.0"):
        assert [name for name in names if f" {name}{version}" not in exported] == []
    engine = ctypes.CDLL(str(root / "libheadrace.so"))
    assert [name for name in names if hasattr(engine, name)] == []


def test_the_library_exports_little_beyond_what_is_used():
    def symbols(which, *libraries):
        listed = (run("nm", "-D", which, "--format=just-symbols", path) for path in libraries)
        return {name for text in listed for name in text.split()}

    root = Path(config("--cmake-dir")).parent
    used = symbols("--undefined-only", *root.glob("libdali*.so"), *root.glob("_native*.so"))
    exported = symbols("--defined-only", root / "libheadrace.so")
    assert len(exported - used) < len(exported) / 4


@pytest.mark.parametrize("headers", [("c_api.h", "dali.h"), ("dali.h", "c_api.h")])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_client_may_use_both_apis(headers, language, tmp_path):
    source = tmp_path / "both.c"
    source.write_text(
        "".join(f"#include <dali/{name}>\n" for name in headers)
        + "int main(void) { daliInitialize(); daliReleaseUnusedMemory(); return daliShutdown(); }\n"
    )
    compiler = ["cc", "-std=c99"] if language == "c" else ["c++", "-std=c++14"]
    flags = ["-pedantic", "-Wall", "-Werror", *shlex.split(config("--cflags", "--libs"))]
    run(*compiler, "-x", language, source, *flags, "-o", tmp_path / "both")
    run(tmp_path / "both")


VIDEO_CLIENT = r"""
#include <stdio.h>
#include "dali/c_api.h"

static char saved[1 << 16], video[1 << 20];

int main(int argc, char** argv) {
  size_t size = fread(saved, 1, sizeof saved, fopen(argv[1], "rb"));
  int64_t shape = fread(video, 1, sizeof video, fopen(argv[2], "rb"));
  daliPipelineHandle pipe;
  daliInitialize();
  daliDeserializeDefault(&pipe, saved, size);
  for (int i = 3; i < argc; i++) {
    daliSetExternalInputDataId(&pipe, "video", argv[i]);
    daliSetExternalInputBatchSize(&pipe, "video", 1);
    daliSetExternalInput(&pipe, "video", CPU, video, DALI_UINT8, &shape, 1, NULL, DALI_ext_default);
  }
  for (int run = 0; run < 4; run++) {
    daliRun(&pipe);
    daliOutput(&pipe);
    const char* next = "next_output_data_id";
    printf("%zu %s %s,", daliNumTensors(&pipe, 0), daliGetOperatorTrace(&pipe, "video", "depleted"),
           daliHasOperatorTrace(&pipe, "video", next)
               ? daliGetOperatorTrace(&pipe, "video", next) : "-");
  }
  daliDeletePipeline(&pipe);
}
"""


def test_a_server_follows_the_traces_of_the_video_input(tmp_path):
    pipe = pipeline_of(
        lambda: fn.experimental.inputs.video(name="video", sequence_length=5),
        batch_size=3,
        prefetch_queue_depth=1,
    )
    pipe.serialize(filename=tmp_path / "saved")
    (tmp_path / "a.c").write_text(VIDEO_CLIENT)
    run("cc", tmp_path / "a.c", *shlex.split(config("--cflags", "--libs")), "-o", tmp_path / "a")
    printed = run(tmp_path / "a", tmp_path / "saved", encode("a.mp4", frames=23), "one", "two")
    assert printed == "3 false one,2 false two,3 false two,2 true -,"

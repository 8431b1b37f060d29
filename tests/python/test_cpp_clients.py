"""C++ programs, built as the manual says, against the installed package."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from headrace import Loader, Pipeline, fn, pipeline_def, types
from numbered_images import COUNT, write_numbered_images

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def compiler():
    flags = shlex.split(run(sys.executable, "-m", "headrace", "config", "--cflags", "--libs"))
    strict = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    return lambda *words: ["c++", *strict, *map(str, words), *flags]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Has the images in train/, and damaged ones with a list of them in damaged/."""
    folder = tmp_path_factory.mktemp("data")
    for name in ("train/cat", "train/dog", "damaged"):
        (folder / name).mkdir(parents=True)
        files = write_numbered_images(folder / name, damaged=name == "damaged")
    lines = (f"{path.name} {i // 7}\n" for i, path in enumerate(files))
    (folder / "damaged/list.txt").write_text("".join(lines))
    return folder


@pytest.fixture(scope="module")
def loader_steps(compiler, tmp_path_factory):
    program = tmp_path_factory.mktemp("loader") / "loader_steps"
    run(*compiler(ROOT / "tests/clients/loader_steps.cc", "-o", program))
    return lambda *words: list(map(json.loads, run(program, *words).splitlines()))


def python_steps(file_list, batch_size, rank, world_size, mode, state=None):
    @pipeline_def(batch_size=batch_size, num_threads=1, seed=3, on_error="skip", max_skipped=99)
    def graph():
        files, labels = fn.readers.file(file_list=file_list)
        images = fn.decoders.image_random_crop(files)
        return labels, images.shape() + fn.random.uniform(dtype=types.INT64, range=[0, 999])

    weights = {"balanced": "balanced", "weights": [i % 3 * 0.1 for i in range(COUNT)]}.get(mode)
    loader = Loader(
        graph(),
        shuffle="shuffle" in mode or None,
        seed=11,
        drop_last="drop_last" in mode,
        weights=weights,
        rank=rank,
        world_size=world_size,
        framework=None,
    )
    if state:
        loader.load_state_dict(json.loads(state))
    while loader.epoch < 2:
        for step in loader:
            numbers = (int(x) for batch in step for sample in batch for x in np.ravel(sample))
            yield [loader.state_dict(), *numbers]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("mode", ["plain", "shuffle", "shuffle drop_last", "weights", "balanced"])
@pytest.mark.parametrize("place", [(1, 0, 1), (6, 0, 1), (1, 2, 3), (3, 1, 3), (2, 2, 6)])
def test_the_loader_gives_pythons_steps_and_states(loader_steps, data, mode, place):
    file_list = data / "damaged/list.txt"
    expected = list(python_steps(file_list, *place, mode))
    assert len(expected) >= 2
    assert loader_steps(file_list, *place, mode) == expected

    resumed = (file_list, 4, 1, 2, mode, json.dumps(expected[0][0], indent=1))
    assert loader_steps(*resumed) == list(python_steps(*resumed))


def test_the_example_runs_a_plugin_without_python(compiler, data, device, tmp_path):
    plugin, program = tmp_path / "libdali_histogram.so", tmp_path / "imagenet"
    sources = [ROOT / "examples/naive_histogram/naive_histogram.cc"]
    sources += [sources[0].with_suffix(".cu")] * (device == "gpu")
    run(sys.executable, "-m", "headrace", "plugin", "build", *sources, "-o", plugin)
    run(*compiler(ROOT / "examples/imagenet.cc", "-o", program))
    assert "python" not in re.sub(r"=> \S+", "", run("ldd", program))

    printed = run(program, data / "train", plugin, *["gpu"] * (device == "gpu"))
    found = re.fullmatch(
        r"40 images as NCHW; the first has label [01] and (\d+) bytes in bin 0\n"
        r"  histogram.bins = 4\n",
        printed,
    )
    assert found, printed
    assert int(found[1]) <= 224 * 224 * 3


def test_a_misspelt_argument_does_not_compile(compiler, tmp_path):
    source = tmp_path / "wrong.cc"
    source.write_text(
        "#include <headrace/headrace.hpp>\n"
        'auto x = headrace::fn::resize(headrace::input("x"), {.resize_shortr = 256});\n'
    )
    done = subprocess.run(compiler("-fsyntax-only", source), capture_output=True, text=True)
    assert done.returncode != 0
    assert "ResizeOptions" in done.stderr


@pytest.mark.parametrize(
    "header", ["c_api.h", "c_api_2/data_objects.h", "pipeline/pipeline_params.h"]
)
def test_a_clients_header_compiles_on_its_own(compiler, header, tmp_path):
    (tmp_path / "alone.cc").write_text(f"#include <dali/{header}>\n")
    run(*compiler("-fsyntax-only", tmp_path / "alone.cc"))


def test_the_manuals_blocks_make_a_program_that_runs(compiler, data, tmp_path):
    blocks = re.findall(r"^```cpp\n(.*?)^```$", (ROOT / "docs/cpp.md").read_text(), re.M | re.S)
    first, _, end = blocks[0].rpartition("}")
    (tmp_path / "manual.cc").write_text("".join([first, *blocks[1:], "}", end]))
    run(*compiler("-Wno-unused", tmp_path / "manual.cc", "-o", tmp_path / "manual"))
    run(tmp_path / "manual", cwd=data, env={"HEADRACE_DEVICE": "cpu"})

    saved = Pipeline.deserialize(filename=str(data / "serve.dali"))
    encoded = np.fromfile(data / "train/cat/7.jpg", np.uint8)
    (images,) = saved.run(jpegs=[encoded])
    np.testing.assert_allclose(images.as_array().mean(), 71 / 255, atol=0.004)

"""Choosing between the defaults of DALI 1.53 and 2.4, and the pipelines that each saves."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from headrace import Pipeline, compat, fn, pipeline_def
from headrace.experimental import dynamic
from helpers import samples_of

DATA = Path(__file__).parents[1] / "data/pipeline"
VARIABLE = "HEADRACE_DALI_VERSION"
STORED = np.arange(0, 240, 30, dtype=np.uint8).reshape(2, 4)


def rotated_file():
    """Grey, and to be turned clockwise."""
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(STORED).save(file, "PNG", exif=exif)
    return np.frombuffer(file.getvalue(), np.uint8)


@pytest.fixture
def choose(monkeypatch):
    monkeypatch.setenv(VARIABLE, "")
    return lambda version: monkeypatch.setenv(VARIABLE, version)


@pipeline_def(batch_size=1, num_threads=1)
def all_that_differs(**arguments):
    """The graph of marked_by_dali_2.dali and format_3.dali. The plain one has the first two."""
    files = fn.external_source(name="files")
    image = fn.decoders.image(files, **arguments)
    shape = fn.peek_image_shape(files, **arguments)
    return image, shape, (image[1:, :, 0] - 100) % 7, fn.ones_like(image[:])


def results_of(pipe):
    return [(b.layout(), samples_of(b)[0].tolist()) for b in pipe.run(files=[rotated_file()])]


def expected_of(version):
    is_new = version == "2.4"
    grey = np.rot90(STORED, -1) if is_new else STORED
    image = np.dstack([grey] * 3)
    remainder = (np.fmod if is_new else np.mod)(np.int32(grey[1:]) - 100, 7)
    return [
        ("HWC", image.tolist()),
        ("", [*grey.shape, 3 if is_new else 1]),
        ("HW", remainder.tolist()),
        ("HWC" if is_new else "", np.ones_like(image).tolist()),
    ]


@pytest.mark.parametrize("version", ["", "1.53", "2.4"])
@pytest.mark.parametrize("loaded_under", ["", "1.53", "2.4"])
def test_a_pipeline_keeps_the_version_that_it_was_defined_under(choose, version, loaded_under):
    choose(version)
    assert results_of(all_that_differs()) == expected_of(version)
    saved = all_that_differs().serialize()
    choose(loaded_under)
    loaded = Pipeline.deserialize(saved)
    assert results_of(loaded) == expected_of(version)
    saved_again = loaded.serialize()
    for third in ("", "2.4"):
        choose(third)
        assert results_of(Pipeline.deserialize(saved_again)) == expected_of(version)


@pytest.mark.parametrize(("version", "upright"), [("", True), ("2.4", False)])
def test_the_argument_wins_and_changes_nothing_else(choose, version, upright):
    choose(version)
    pipe = all_that_differs(adjust_orientation=upright)
    saved, results = pipe.serialize(), results_of(pipe)
    assert results[0] == expected_of("2.4" if upright else "")[0]
    assert results[3][0] == expected_of(version)[3][0]
    assert results_of(Pipeline.deserialize(saved)) == results


@pytest.mark.parametrize("name", ["marked_by_dali_2", "format_3"])
@pytest.mark.parametrize("version", ["", "1.53", "2.4"])
def test_a_file_that_shows_dali_2_gives_its_results(choose, name, version):
    choose(version)
    assert results_of(Pipeline.deserialize(filename=DATA / f"{name}.dali")) == expected_of("2.4")


@pytest.mark.parametrize("version", ["", "1.53", "2.4"])
def test_the_choice_decides_for_a_file_that_shows_no_version(choose, version):
    choose(version)
    pipe = Pipeline.deserialize(filename=DATA / "plain_by_dali_2.dali")
    assert results_of(pipe) == expected_of(version)[:2]


def test_calls_without_a_graph_follow_the_choice(choose):
    for version in ("1.53", "2.4", "1.53"):
        choose(version)
        image = dynamic.decoders.image(dynamic.as_tensor(rotated_file()))
        assert np.asarray(image).tolist() == expected_of(version)[0][1]


def test_dali_2_runs_what_is_saved_for_it(choose, tmp_path):
    python = os.environ.get("HEADRACE_TEST_DALI_PYTHON") or pytest.skip("no DALI")
    choose("2.4")
    all_that_differs().serialize(filename=tmp_path / "model.dali")
    script = f"""if True:
        import numpy as np, nvidia.dali as dali
        assert dali.__version__.startswith("2."), "too old"
        pipe = dali.Pipeline.deserialize(filename="model.dali", exec_dynamic=True)
        for _ in range(2):
            pipe.feed_input("files", [np.uint8({rotated_file().tolist()})])
        print([(batch.layout(), np.array(batch[0]).tolist()) for batch in pipe.run()])"""
    child = subprocess.run([python, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    if "AssertionError: too old" in child.stderr:
        pytest.skip("it needs DALI 2")
    assert child.stdout.strip() == str(expected_of("2.4")), child.stderr


DECODE_TWICE = """
import sys, warnings
import nvidia.dali as dali

warnings.simplefilter("always")
for _ in range(2):
    pipe = dali.Pipeline(2, 2)
    with pipe:
        files, _ = dali.fn.readers.file(files=["turned.png"])
        pipe.set_outputs(dali.fn.decoders.image(files, **eval(sys.argv[1])))
    shape = pipe.run()[0].shape()[0]
print(dali.__version__, shape[0])
"""


def run_python(folder, *arguments):
    (folder / "turned.png").write_bytes(rotated_file())
    (folder / "script.py").write_text(DECODE_TWICE)
    command = [sys.executable, *arguments]
    child = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=100)
    assert child.returncode == 0, child.stderr
    return child.stdout.split(), child.stderr.count('"turned.png" has an orientation tag')


@pytest.mark.parametrize(
    ("variable", "flags", "arguments", "printed", "warnings"),
    [
        ("", [], {}, ["1.53.0", "2"], 1),
        ("", [], {"adjust_orientation": False}, ["1.53.0", "2"], 0),
        ("", ["--dali-version", "2.4"], {}, ["2.4.0", "4"], 0),
        ("2.4", [], {}, ["2.4.0", "4"], 0),
        ("2.4", ["--dali-version", "1.53"], {}, ["1.53.0", "2"], 0),
    ],
)
def test_headrace_run(choose, tmp_path, variable, flags, arguments, printed, warnings):
    choose(variable)
    command = ["-m", "headrace", "run", *flags, "script.py", str(arguments)]
    assert run_python(tmp_path, *command) == (printed, warnings)


def test_install(choose, tmp_path):
    script = f"import headrace; headrace.compat.install(dali_version='2.4'){DECODE_TWICE}"
    assert run_python(tmp_path, "-c", script, "{}") == (["2.4.0", "4"], 0)


@pytest.mark.parametrize("version", ["", "2.4"])
def test_the_data_loader_neither_warns_nor_follows_the_choice(choose, tmp_path, version):
    pytest.importorskip("torchvision")
    choose(version)
    script = """if True:
        import headrace
        from torchvision import transforms
        loader = headrace.DataLoader(["turned.png"], transform=transforms.ToTensor())
        print(*next(iter(loader)).shape)"""
    assert run_python(tmp_path, "-c", script) == (["1", "3", "2", "4"], 0)


def test_other_versions_are_refused(choose):
    with pytest.raises(ValueError, match=r"""`dali_version` must be "1.53" or "2.4", not '3'"""):
        compat.install("3")
    choose("2")
    with pytest.raises(ValueError, match=f'{VARIABLE} must be "1.53" or "2.4", got "2"'):
        all_that_differs()

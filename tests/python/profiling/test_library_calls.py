"""The tools show what the user wrote: a library call or a transform is one row."""

import base64
import io
import json
import re

import numpy as np
import pytest
from commands import headrace_on
from PIL import Image

from headrace import _native, fn, pipeline_def
from headrace._profiling import watching
from headrace._profiling.counters import Counters
from headrace.auto_aug import augmentations, auto_augment, rand_augment, trivial_augment
from headrace.cli._preview.page import make_page
from headrace.cli._preview.previewer import Previewer
from numbered_images import write_numbered_images

CALLS = {
    "trivial_augment.trivial_augment_wide": trivial_augment.trivial_augment_wide,
    "rand_augment.rand_augment": lambda images: rand_augment.rand_augment(images, n=2, m=9),
    "auto_augment.auto_augment": auto_augment.auto_augment,
    "sharpness": lambda images: augmentations.sharpness(
        images, magnitude_bin=1, num_magnitude_bins=3
    ),
}

LOADERS = """
import headrace
from torchvision import datasets, transforms as T

def slowly(image):
    time.sleep(0.02)
    return image

def folder(*steps):
    return datasets.ImageFolder(".", T.Compose([T.Resize((24, 32)), *steps, T.PILToTensor()]))

class Own:
    def __len__(self):
        return 20

    def __getitem__(self, index):
        return {"x": slowly(np.full((24, 32, 3), 10 * index, np.uint8))}

sets = {
    "native": folder(T.TrivialAugmentWide()),
    "mixed": folder(slowly, T.RandomInvert(1)),
    "own": Own(),
}
if __name__ == "__main__":
    for name in sys.argv[1:]:
        loader = headrace.DataLoader(sets[name], batch_size=2, num_workers=1)
        loader.explain()  # whose trial is not to be shown
        for batch in loader:
            pass
"""


def augmented(folder, augment, device="cpu"):
    @pipeline_def(batch_size=4, num_threads=2, seed=1)
    def graph():
        files, _ = fn.readers.file(files=write_numbered_images(folder))
        return augment(fn.decoders.image(files, device="mixed" if device == "gpu" else "cpu"))

    return graph()


def steps_in(page):
    return re.findall(r'<span class="number">\d+</span> ([^<]+) <', page)


@pytest.mark.filterwarnings("ignore:.*has no sign")
@pytest.mark.parametrize("title", CALLS)
def test_a_call_is_one_row_everywhere(tmp_path, title):
    previewer = Previewer(2, None, stop=lambda: None)
    with watching.watched_by(previewer):
        pipe = augmented(tmp_path, CALLS[title])
        for _ in range(3):
            pipe.run()
    wanted = ["fn.readers.file", "fn.decoders.image", title]
    (stage,) = pipe.stats().stages
    assert [operator.name for operator in stage.operators] == wanted
    assert stage.operators[-1].output_bytes == 4 * 48 * 64 * 3

    pipe.explain(plan := io.StringIO())
    assert re.findall(r"= ([\w.]+)\(", plan.getvalue()) == wanted
    assert f"%4 = {title}(%3)" in plan.getvalue()

    page = make_page("name", "command", previewer.chosen).decode()
    assert steps_in(page) == wanted and "another branch" not in page


def test_rows_lose_no_time_and_keep_calls_apart(tmp_path, device):
    augment = trivial_augment.trivial_augment_wide
    pipe = augmented(tmp_path, lambda images: augment(augment(images)), device)
    for _ in range(3):
        pipe.run()
    profiler = _native.profiler_of(pipe._headrace_runner().native)

    def total():
        counters = Counters.of(profiler)
        return counters.per_batch(sum(sum(task[:3]) for task in counters.tasks))

    while True:  # until no prefetched batch ends in between
        before, stages = total(), pipe.stats().stages
        if before == total():
            break
    rows = [row for stage in stages for row in stage.operators if row.name != "upload and launch"]
    assert sum(row.host_seconds for row in rows) == pytest.approx(before)
    assert sum("trivial_augment" in row.name for row in stages[-1].operators) == 2
    pipe.explain(plan := io.StringIO())
    assert plan.getvalue().count("= trivial_augment") == 2


@pytest.fixture
def folder(tmp_path):
    pytest.importorskip("torchvision")
    (tmp_path / "cat").mkdir()
    write_numbered_images(tmp_path / "cat")
    return tmp_path


def test_a_data_loaders_profile(folder):
    done = headrace_on(folder, LOADERS, "profile", "--json", arguments=["native", "mixed", "own"])
    native, mixed, own = json.loads(done.stdout)["pipelines"]
    names = [operator["name"] for operator in native["stages"][0]["operators"]]
    assert " + ".join(names) == "read + decode + Resize + TrivialAugmentWide + to tensor"
    assert (native["batches"], native["samples"], native["off_the_fast_path"]) == (9, 18, [])
    assert "num_threads" not in native["diagnosis"]
    assert mixed["bottleneck"] == own["bottleneck"] == "python"
    assert mixed["off_the_fast_path"][0].startswith("slowly runs in Python")
    assert own["stages"] == [] and "`transform=`" in own["off_the_fast_path"][0]


@pytest.mark.parametrize(
    "name, steps, levels",
    [
        (
            "mixed",
            ["read", "decode", "Resize", "from Python", "RandomInvert", "to tensor"],
            [254, 244, 154],  # of 0.jpg, 1.jpg and 10.jpg
        ),
        ("own", [], [0, 10, 20]),
    ],
)
def test_a_data_loaders_preview(folder, name, steps, levels):
    done = headrace_on(folder, LOADERS, "preview", "-n", "3", arguments=[name])
    assert done.returncode == 0, done.stderr
    page = (folder / "train-preview.html").read_text()
    assert steps_in(page) == steps
    files = re.findall('base64,([^"]*)"', page)[:3]
    images = [Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB") for data in files]
    assert [np.mean(image) for image in images] == pytest.approx(levels, abs=2)

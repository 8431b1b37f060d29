"""What a new user does with nothing but the wheel. `make test-wheel` installs it for these."""

import functools
import http.server
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from record_files import write_tar
from videos import encode, rgb_of

ROOT = Path(__file__).parents[2]

SCRIPT = """
import sys
from nvidia.dali import fn, pipeline_def

@pipeline_def(batch_size=4, num_threads=2, device_id=0)
def training():
    files, labels = fn.readers.file(file_root="photos", file_filters="*")
    return fn.resize(fn.decoders.image(files, device="mixed"), size=[8, 8]), labels

pipe = training()
for _ in range(50):
    images, _ = pipe.run()
print(sorted(images.as_cpu().as_array()[:, 4, 4, 1].tolist()))
"""
PRINTED = "[60, 120, 180, 240]"


@pytest.fixture
def python(tmp_path):
    """Runs the Python that has the wheel, in a folder with images and a script for DALI."""
    program = os.environ.get("HEADRACE_TEST_WHEEL_PYTHON") or pytest.skip("no wheel")
    (tmp_path / "photos/grey").mkdir(parents=True)
    for level, kind in {60: "jpg", 120: "png", 180: "tiff", 240: "avif"}.items():
        image = Image.new("RGB", (32, 32), (level,) * 3)
        image.save(tmp_path / f"photos/grey/a.{kind}", lossless=True, quality=100)
    (tmp_path / "train.py").write_text(SCRIPT)

    def run(*words, device="cpu"):
        variables = {**os.environ, "HEADRACE_DEVICE": "cpu" if device == "cpu" else ""}
        command = [Path(program).absolute(), *words]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_a_script_runs_and_shows_its_bottleneck_and_its_images(python, tmp_path, device):
    assert PRINTED in python("-m", "headrace", "run", "train.py", device=device)
    assert "bottleneck" in python("-m", "headrace", "profile", "train.py", device=device)
    python("-m", "headrace", "preview", "train.py", device=device)
    assert "data:image/png" in (tmp_path / "train-preview.html").read_text()


def test_a_plugin_builds_and_loads(python, tmp_path):
    python("-m", "headrace", "plugin", "new", "mine")
    python("-m", "headrace", "plugin", "build", "mine/mine.cc", "-o", "libdali_mine.so")
    assert "fn.mine" in python("-m", "headrace", "plugin", "list", "./libdali_mine.so")


def needs(python, module):
    if "None" in python("-c", f"import importlib.util as u; print(u.find_spec('{module}'))"):
        pytest.skip(f"no {module}")


def test_the_readmes_pytorch_script_runs(python, tmp_path):
    needs(python, "torchvision")
    shutil.copytree(tmp_path / "photos", tmp_path / "imagenet/train")
    script = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    report = "print(sorted((255 * images[:, 1, 9, 9]).round().int().tolist()))"
    assert "[60, 120, 180]" in python("-c", script + report)  # ImageFolder passes over AVIF


READ_VIDEO = """
import sys, numpy, headrace
numpy.save("frames.npy", headrace.Video(sys.argv[1], framework="numpy")[:])
"""


def test_a_video_is_read(python, tmp_path):
    video = encode("a.mp4")
    python("-c", READ_VIDEO, video)
    assert np.abs(np.load(tmp_path / "frames.npy").astype(int) - rgb_of(video)).mean() < 1.5


READ_SHARD = """
import sys, headrace
from headrace import fn, pipeline_def

@pipeline_def(batch_size=2)
def images():
    return fn.decoders.image(fn.readers.webdataset(paths=sys.argv[1], ext="jpg;png"))

print([batch[:, 4, 4, 1].tolist() for batch in headrace.Loader(images(), framework="numpy")])
"""


def test_a_shard_is_read_over_http(python, tmp_path):
    members = [(f"{kind}.{kind}", tmp_path / f"photos/grey/a.{kind}") for kind in ("jpg", "png")]
    write_tar(tmp_path / "shard.tar", [(name, path.read_bytes()) for name, path in members])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        printed = python("-c", READ_SHARD, f"http://127.0.0.1:{server.server_port}/shard.tar")
        server.shutdown()
    assert "[[60, 120]]" in printed


# What manylinux lets a wheel take from the system.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z))\.so")


def test_nothing_else_comes_from_the_system(python):
    folder = Path(python("-c", "import headrace; print(headrace.__path__[0])").strip())
    libraries = list(folder.glob("*.so"))
    assert {"libheadrace_ffmpeg.so", "libheadrace_curl.so", "libheadrace_cfitsio.so"} < {
        library.name for library in libraries
    }
    listed = subprocess.check_output(["ldd", *libraries], text=True)
    for name, path in re.findall(r"(\S+) => (\S+)", listed):
        assert SYSTEM.match(name) or Path(path).resolve().is_relative_to(folder.parent), name


def test_a_free_threaded_python_stays_so(python):
    ask = "getattr(sys, '_is_gil_enabled', bool)()"
    printed = python("-c", f"import sys; a = {ask}; import headrace; print(a == {ask})")
    assert printed == "True\n"


NEIGHBOURS = {
    "PIL": "from PIL import Image; levels = [Image.open(f).getpixel((4, 4))[1] for f in files]",
    "cv2": "import cv2; levels = [int(cv2.imread(f)[4, 4, 1]) for f in files]",
    "torch": "import torch; levels = (60 * torch.arange(1, 5)).tolist()",
}


@pytest.mark.parametrize("first", ["headrace", "neighbour"])
@pytest.mark.parametrize("module", NEIGHBOURS)
def test_it_lives_beside_other_libraries(python, module, first):
    needs(python, module)
    ours = "import headrace.compat; headrace.compat.install(); exec(open('train.py').read())"
    theirs = f"{NEIGHBOURS[module]}; print(sorted(levels))"
    steps = [ours, theirs] * 2 if first == "headrace" else [theirs, ours] * 2
    code = "\n".join(["import glob; files = glob.glob('photos/*/*')", *steps])
    assert python("-c", code).count(PRINTED) == 4

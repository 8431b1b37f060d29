"""Ranks and actors, all on loopback."""

import importlib.util
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from helpers import kill_with_children, start_torchrun
from numbered_images import write_numbered_images

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_resnet.py"


def needs(module):
    return pytest.mark.skipif(importlib.util.find_spec(module) is None, reason=f"no {module}")


def write_one_image_per_class(root, count):
    rng = np.random.default_rng(0)
    for i in range(count):
        (root / f"{i:03}").mkdir(parents=True)
        image = Image.fromarray(rng.integers(0, 256, (1, 1, 3), dtype=np.uint8))
        image.resize((80, 60)).save(root / f"{i:03}" / "a.jpg")


def start_training(folder, ranks, *options):
    return start_torchrun(folder, ranks, EXAMPLE, "data", "--model=resnet18", "--side=40", *options)


@needs("torchvision")
@pytest.mark.timeout(400)
def test_two_killed_ranks_resume_as_three_and_see_each_sample_once(tmp_path):
    import torch

    write_one_image_per_class(tmp_path / "data", 101)
    options = ["--cpu", "--epochs=1", "--batch=4", "--rate=0.001"]
    first = start_training(tmp_path, 2, *options, "--save-every=2")
    while not (tmp_path / "checkpoint.pt").exists():
        assert first.poll() is None
        time.sleep(0.01)
    kill_with_children(first)
    assert 0 < torch.load(tmp_path / "checkpoint.pt")["seen"].sum() < 101

    second = start_training(tmp_path, 3, *options)
    assert "101 samples so far" in second.communicate()[0]
    assert torch.load(tmp_path / "checkpoint.pt")["seen"].tolist() == [1] * 101


@needs("torchvision")
@pytest.mark.gpu
def test_the_example_learns_on_the_gpu(tmp_path):
    write_one_image_per_class(tmp_path / "data", 32)
    output, _ = start_training(tmp_path, 1, "--epochs=12", "--rate=0.02").communicate()
    losses = [float(loss) for loss in re.findall(r"loss (\S+),", output)]
    assert len(losses) == 12
    assert losses[-1] < losses[0] / 2


RAY_JOB = """
import sys, numpy, ray
from headrace import fn, pipeline_def
from headrace.plugin.ray import map_pipeline

@pipeline_def
def thumbnails():
    images = fn.decoders.image(fn.external_source(name="jpegs"))
    side = fn.external_source(name="side")
    return fn.resize(images, size=(4, 4)), fn.resize(images, resize_x=side, resize_y=2)

ray.init(num_cpus=4, include_dashboard=False, _node_ip_address="127.0.0.1",
         object_store_memory=2**27)
rows = [{"bytes": open(f"{i}.jpg", "rb").read(), "side": i + 1, "i": i} for i in range(20)]
done = map_pipeline(
    ray.data.from_items(rows, override_num_blocks=4), thumbnails, batch_size=3, actors=2,
    inputs={"jpegs": "bytes", "side": "side"}, outputs=["small", "wide"],
).take_all()
assert sorted(row["i"] for row in done) == list(range(20))
for row in done:
    assert row.keys() == {"i", "small", "wide"}
    assert numpy.shape(row["wide"]) == (2, row["i"] + 1, 3)
    assert abs(numpy.mean(row["small"]) - 10 * row["i"]) < 2
print("checked", len(done))
"""


@needs("ray")
@pytest.mark.timeout(400)
def test_a_pipeline_is_a_stage_of_ray_data(tmp_path):
    # Ray probes outside addresses to find its own, so it gets a network with only loopback.
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "-"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot make a network namespace")
    write_numbered_images(tmp_path)
    job = subprocess.run(
        [*isolated, sys.executable, "-c", RAY_JOB],
        cwd=tmp_path,
        env={**os.environ, "RAY_USAGE_STATS_ENABLED": "0"},
        capture_output=True,
        text=True,
    )
    assert "checked 20" in job.stdout, job.stderr[-3000:]

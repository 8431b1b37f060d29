"""The scripts in examples/pipelines do what they say, on both devices and on DALI."""

import os
import pickle
import subprocess
import sys
import wave
from pathlib import Path

import example_outputs
import numpy as np
import pytest

HEADRACE = [sys.executable, "-m", "headrace", "run"]
EXAMPLES = Path(__file__).parents[3] / "examples" / "pipelines"
MEAN, STD = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])


@pytest.fixture(scope="module", params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu), "dali"])
def folder(request, tmp_path_factory):
    command, device = HEADRACE, request.param
    if device == "dali":
        command = [os.environ.get("HEADRACE_TEST_DALI_PYTHON") or pytest.skip("no DALI")]
        device = "cpu"
    path = tmp_path_factory.mktemp("examples")
    subprocess.run([*command, example_outputs.__file__, device, path], check=True)
    return path


def outputs(folder, name):
    result = pickle.loads((folder / "results.pickle").read_bytes())[name]
    assert not isinstance(result, str), result
    return result


def levels_of(images, size):
    """Undoes the normalisation, which must have started from bytes."""
    assert (images.shape, images.dtype) == ((12, 3, size, size), np.float32)
    levels = images.transpose(0, 2, 3, 1) * STD + MEAN
    assert levels.min() > -0.01 and levels.max() < 255.01
    return levels


def test_boxes_follow_the_image(folder):
    images, boxes, labels = outputs(folder, "detection")
    assert (boxes.shape, labels.shape) == ((12, 8732, 4), (12, 8732))
    assert 0 <= boxes.min() <= boxes.max() <= 1 and 0 == labels.min() < labels.max() <= 20
    is_object = levels_of(images, 64).mean(-1) > 105
    assert is_object.mean() < 0.4
    for image, targets, classes in zip(is_object, boxes, labels, strict=True):
        x, y = (targets[classes > 0, :2] * 64).astype(int).T
        assert len(x) > 0 and image[y, x].all()


def test_masks_stay_paired(folder):
    images, masks = outputs(folder, "segmentation")
    assert (masks.shape, masks.dtype) == ((12, 64, 64, 1), np.uint8)
    assert set(np.unique(masks)) <= {*range(21), 255}
    is_padding = masks[..., 0] == 255
    assert is_padding.any() and ((images == 0).all(1) == is_padding).all()

    seen = (levels_of(images, 64).mean(-1) > 100) & ~is_padding
    marked = (masks[..., 0] > 0) & ~is_padding
    assert (seen & marked).sum() > 0.85 * (seen | marked).sum() > 0


def test_labels_follow_the_volume(folder):
    scans, labels = outputs(folder, "volumes")
    assert (scans.shape, scans.dtype) == ((12, 4, 16, 16, 16), np.float32)
    assert (labels.shape, labels.dtype) == ((12, 1, 16, 16, 16), np.uint8)
    assert labels.max() <= 3 and np.abs(scans).max() < 8
    for scan, marked in zip(scans, labels > 0, strict=True):
        assert np.corrcoef(scan.mean(0).ravel(), marked.ravel())[0, 1] > 0.75


def test_the_two_views_differ(folder):
    first, second, labels = outputs(folder, "simclr")
    first, second = levels_of(first, 32), levels_of(second, 32)
    assert (np.abs(first - second).mean((1, 2, 3)) > 1).all()
    assert sorted(labels[:8, 0]) == [0, 0, 1, 1, 2, 2, 3, 3]
    is_grey = np.ptp(np.concatenate([first, second]), axis=-1).max((1, 2)) < 2
    assert 0 < is_grey.sum() < 12


def test_speech_is_trimmed_normalised_and_padded(folder):
    features, frames, speakers = outputs(folder, "speech")
    assert features.shape == (4, 40, -(-frames.max() // 16) * 16)
    for bands, count, (speaker,) in zip(features, frames, speakers, strict=True):
        (path,) = (folder / "speech" / f"speaker{speaker}").iterdir()
        with wave.open(str(path)) as file:
            spoken = file.getnframes() - 16_000
        # The detector's window adds up to 2,048 samples at either end of the audio. On DALI its
        # running sum may not return to zero for 8,192.
        assert spoken <= count * 160 <= spoken + 2048 + 8192
        np.testing.assert_allclose(bands[:, :count].mean(1), 0, atol=1e-3)
        np.testing.assert_allclose(bands[:, :count].std(1), 1, atol=1e-3)
        assert not bands[:, count:].any()


def test_an_example_runs_as_a_script():
    command = [*HEADRACE, EXAMPLES / "speech.py", "--batch", "2"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert printed.startswith("features: float32 (2, 80, ")

"""Small additions of DALI 2.0 to 2.5. The sweep's family `dali_2` has those that give pixels."""

import warnings

import numpy as np
import pytest
from image_files import by_pillow, by_tifffile, decode
from reading import assert_same, epoch

from headrace import errors, fn, types
from headrace.tensors import TensorCPU
from helpers import apply


def test_quiet_keeps_the_window_and_drops_the_warning():
    def crop(quiet):
        impossible = {"thresholds": [1], "allow_no_crop": False, "total_num_attempts": 2}
        return apply(
            lambda b: fn.random_bbox_crop(b, **impossible, bbox_layout="xyXY", quiet=quiet)[1],
            [np.float32([[0.4, 0.4, 0.5, 0.5]])],
        )

    with pytest.warns(RuntimeWarning):
        loud = crop(False)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        np.testing.assert_array_equal(crop(True), loud)


def test_the_plain_decoder_takes_a_dtype(backend):
    floats = np.float32([[-1, 0.25, 3]])
    arguments = {"dtype": types.FLOAT, "output_type": types.ANY_DATA, "device": backend}
    assert_same(decode([by_tifffile(floats)], **arguments)[0], floats[..., None])


def test_dali_max_image_size(monkeypatch):
    file = by_pillow("PNG", pixels=np.zeros((4, 5, 3), np.uint8))
    for allowed in ("60", "0", ""):
        monkeypatch.setenv("DALI_MAX_IMAGE_SIZE", allowed)
        assert decode([file])[0].shape == (4, 5, 3)
    monkeypatch.setenv("DALI_MAX_IMAGE_SIZE", "60")
    with pytest.raises(errors.Error, match="has 120 bytes, over the 60 of DALI_MAX_IMAGE_SIZE"):
        decode([file], dtype=types.UINT16)
    monkeypatch.setenv("DALI_MAX_IMAGE_SIZE", "1e9")
    with pytest.raises(ValueError, match='whole number of bytes, but is "1e9"'):
        decode([file])


def test_float_labels():
    samples = epoch(fn.readers.file, files=[__file__] * 2, float_labels=[0.5, -3])
    assert_same(np.stack([label for _, label in samples]), np.float32([[0.5], [-3]]))
    with pytest.raises(errors.Error, match="`float_labels` needs `files`, and excludes `labels`"):
        epoch(fn.readers.file, files=[__file__], float_labels=[0.5], labels=[1])


def test_a_layout_must_fit_the_shape():
    with pytest.raises(errors.Error, match='`layout` is "HWC", which does not fit the shape'):
        apply(lambda: fn.zeros(shape=[2, 2], layout="HWC"))


def test_a_tensor_as_an_array_shares_its_memory():
    array = np.arange(6).reshape(2, 3)
    found = TensorCPU(array).as_array()
    assert_same(found, array)
    assert np.shares_memory(found, array)

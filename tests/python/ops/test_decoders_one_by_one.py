"""An eager call that decodes one image on the GPU takes a path of its own through the executor."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from headrace.experimental import dynamic


def test_whole_odd_and_damaged_files_from_several_threads(device):
    pixels = np.random.default_rng(0).integers(256, size=(40, 56, 3), dtype=np.uint8)
    files = []
    for options in ({"format": "JPEG"}, {"format": "JPEG", "progressive": True}, {"format": "PNG"}):
        Image.fromarray(pixels).save(file := io.BytesIO(), **options)
        files.append(file.getvalue())

    def decode(file):
        return np.asarray(
            dynamic.decoders.image(np.frombuffer(file, np.uint8), device=device).cpu()
        )

    with ThreadPoolExecutor(3) as threads:
        for found, file in zip(threads.map(decode, files * 3), files * 3, strict=True):
            np.testing.assert_array_equal(found, Image.open(io.BytesIO(file)))
    with pytest.raises(RuntimeError, match="JPEG"):
        decode(files[0][:-400] + files[0][-2:])

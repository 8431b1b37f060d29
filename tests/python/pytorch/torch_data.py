"""Images and data sets for the tests of the PyTorch front end."""

import io

import numpy as np
import pytest
from PIL import Image

torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")


def scene(height, width, seed=0):
    """Smooth colours with some noise, so that both filters and tables show their faults."""
    rng = np.random.default_rng(seed)
    coarse = Image.fromarray(rng.integers(20, 230, (4, 5, 3), np.uint8))
    smooth = np.asarray(coarse.resize((width, height), Image.BICUBIC))
    return Image.fromarray((smooth + rng.normal(0, 6, smooth.shape)).clip(0, 255).astype(np.uint8))


def encoded(image, kind="JPEG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def write_folder(root, count=14):
    """Three classes of JPEG and PNG files of several sizes."""
    for i in range(count):
        (root / f"class{i % 3}").mkdir(parents=True, exist_ok=True)
        name = f"{i:02}.{'png' if i % 5 == 4 else 'jpg'}"
        scene(41 + 7 * (i % 4), 67 - 5 * (i % 7), i).save(root / f"class{i % 3}" / name)
    return root


def torch_device(device):
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return {"cpu": None, "gpu": "cuda"}[device]


def assert_same(found, expected, atol=0.0):
    """The same structure, types and values, on whatever device."""
    assert type(found) is type(expected)
    if isinstance(expected, torch.Tensor):
        torch.testing.assert_close(found.cpu(), expected, rtol=0, atol=atol)
    elif isinstance(expected, dict):
        assert list(found) == list(expected)
        assert_same(list(found.values()), list(expected.values()), atol)
    elif isinstance(expected, list | tuple):
        for one, other in zip(found, expected, strict=True):
            assert_same(one, other, atol)
    elif isinstance(expected, Image.Image | np.ndarray):
        np.testing.assert_allclose(np.float32(found), np.float32(expected), atol=atol, strict=True)
    else:
        assert found == expected


def explanation(loader):
    loader.explain(text := io.StringIO())
    return text.getvalue()

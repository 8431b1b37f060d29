"""A small data set in which image i has brightness 10 * i."""

import numpy as np
from PIL import Image

COUNT = 20
BAD = {2: "empty", 4: "not an image", 5: "no such file", 11: "cut short", 19: ""}
GOOD = [i for i in range(COUNT) if i not in BAD]


def write_numbered_images(folder, damaged=False):
    """With `damaged`, the images in BAD fail for the cause given there."""
    files = [folder / f"{i}.jpg" for i in range(COUNT)]
    grain = np.random.default_rng(0).integers(0, 3, (48, 64, 3))
    for i, path in enumerate(files):
        Image.fromarray(np.uint8(10 * i + grain)).save(path, quality=100)
    if damaged:
        files[2].write_bytes(b"")
        files[4].write_text("<html>404</html>")
        files[5].unlink()
        files[11].write_bytes(files[11].read_bytes()[:-300])
        # Whole to look at, so that on the GPU only decoding shows the damage.
        files[19].write_bytes(files[19].read_bytes()[:-300] + b"\xff\xd9")
    return files

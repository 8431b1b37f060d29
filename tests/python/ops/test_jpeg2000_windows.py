"""Any window of a JPEG 2000 image equals that part of the whole, however the file is laid out."""

import re
import shutil
import struct
import subprocess

import numpy as np
import pytest
from image_files import as_array, decode, noise

from headrace import fn
from helpers import run_graph, samples_of

pytestmark = pytest.mark.skipif(not shutil.which("opj_compress"), reason="needs opj_compress")

PLANES = noise(3, 96, 120)


def compress(folder, options, sampling="1x1", ending="j2k", third=None):
    (folder / "a.raw").write_bytes(PLANES.tobytes())
    command = f"opj_compress -i a.raw -o a.{ending} -F 120,96,3,8,u@1x1:{sampling}:"
    command += third or sampling
    subprocess.run(f"{command} {options}".split(), cwd=folder, check=True, capture_output=True)
    return (folder / f"a.{ending}").read_bytes()


def check_windows(file, seed=0):
    (whole,), chance = decode([file]), np.random.default_rng(seed)
    size = np.array(whole.shape[:2])
    starts = np.int32([[0, 0], [0, 9], [9, 0], size - 1, *chance.integers(0, size, (40, 2))])
    shapes = np.int32(chance.integers(0, size - starts) + 1)
    shapes[:12] = 1

    def graph(encoded, start, shape):
        return fn.decoders.image_slice(encoded, start, shape, axis_names="HW")

    (windows,) = run_graph(graph, [as_array(file)] * len(starts), list(starts), list(shapes))
    for (y, x), (h, w), window in zip(starts, shapes, samples_of(windows), strict=True):
        np.testing.assert_array_equal(window, whole[y : y + h, x : x + w], strict=True)
    return whole


@pytest.mark.parametrize("seed", range(16))
def test_tiles_offsets_subsampling_and_resolutions(tmp_path, seed):
    chance = np.random.default_rng(seed)
    (x, y), (width, height) = chance.integers(0, 12, 2), 4 * chance.integers(8, 32, 2)
    options = f"-d {x},{y} -t {width},{height} -n {chance.integers(1, 5)} " + "-I" * (seed % 2)
    sampling = chance.choice(["1x1", "2x1", "2x2", "4x4"])
    check_windows(compress(tmp_path, options, sampling, chance.choice(["j2k", "jp2"])), seed)


@pytest.mark.parametrize("seed", range(4))
def test_small_blocks_of_a_lossy_file(tmp_path, seed):
    check_windows(compress(tmp_path, "-I -n 5 -b 4,4 -c [32,32]"), seed)


@pytest.mark.parametrize("wavelet", ["", "-I"])
def test_a_tile_so_thin_that_it_has_no_chroma(tmp_path, wavelet):
    check_windows(compress(tmp_path, f"-t 82,47 -n 4 {wavelet}", "4x4"))


def test_components_that_are_subsampled_unlike_chroma_are_not_taken_for_it(tmp_path):
    whole = check_windows(compress(tmp_path, "-mct 0", "2x1", third="1x2"))
    np.testing.assert_array_equal(whole[..., 0], PLANES[0])


def pack_packet_headers(file):
    """Moves them, by the markers around each, from the tiles into the main header."""
    start = at = file.index(b"\xff\x90\0\x0a")
    packed = tiles = b""
    header = re.compile(rb"(\xff\x91\x00\x04..)(.*?\xff\x92)", re.DOTALL)
    while file[at:] != b"\xff\xd9":
        tile = file[at : at + int.from_bytes(file[at + 6 : at + 10], "big")]
        headers = b"".join(match[2] for match in header.finditer(tile, 14))
        packed += struct.pack(">I", len(headers)) + headers
        tiles += tile[:6] + struct.pack(">I", len(tile) - len(headers)) + tile[10:14]
        tiles += header.sub(rb"\1", tile[14:])
        at += len(tile)
    return file[:start] + struct.pack(">HHx", 0xFF60, len(packed) + 3) + packed + tiles + file[at:]


@pytest.mark.parametrize("ending", ["j2k", "jp2"])
def test_packet_headers_in_the_main_header(tmp_path, ending):
    file = pack_packet_headers(compress(tmp_path, "-t 32,32 -n 3 -SOP -EPH", ending=ending))
    file = re.sub(rb"....jp2c", bytes(4) + b"jp2c", file, count=1, flags=re.DOTALL)  # to the end
    np.testing.assert_array_equal(check_windows(file), PLANES.transpose(1, 2, 0))

"""Input that asks for too much is refused before memory is taken for it."""

import os
import struct
import subprocess
import sys

import pytest
from image_files import bmp, by_pillow
from test_audio_decoder import AUDIO, encode

# Prints a line for each file. Once a first image is decoded, the process may grow by 256 MiB.
SCRIPT = """
import resource, sys
from headrace import Pipeline, fn

def read(path):
    with Pipeline(batch_size=1, num_threads=1) as pipe:
        decoder = fn.decoders.audio if path.endswith(".flac") else fn.decoders.image
        output = decoder(fn.readers.file(files=[path])[0])
        pipe.set_outputs(output[0] if isinstance(output, (list, tuple)) else output)
    try:
        return pipe.run()[0].shape()
    except (RuntimeError, ValueError) as error:
        return str(error).replace("\\n", " ")

print(read(sys.argv[1]))
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (256 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[2:]:
    print(read(path))
"""


def outcomes(paths, **limits):
    environment = {**os.environ, "MALLOC_ARENA_MAX": "1", **limits}
    command = [sys.executable, "-c", SCRIPT, *paths]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def resized(file, old, new):
    assert old in file
    return file.replace(old, new)


def tiff_claiming(side, **options):
    file = by_pillow("TIFF", "1", **options)
    for tag, extent in [(256, 51), (257, 37), (278, 37)]:
        for kind in (3, 4):
            entry = struct.pack("<HHI", tag, kind, 1)
            file = file.replace(entry + struct.pack("<I", extent), entry + struct.pack("<I", side))
    return file


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small.png").write_bytes(by_pillow("PNG"))
    return tmp_path / "small.png"


def test_huge_claims_are_refused_in_little_memory(tmp_path, small):
    flac = encode(AUDIO, kind="FLAC", coding="PCM_16")
    room, pixels = "cannot hold", "over the limit of 536870912; set HEADRACE_MAX_PIXELS"
    cases = {
        "plain.bmp": (bmp(20000, 20000, 24, bytes(99)), room),
        "runs.bmp": (bmp(20000, 20000, 8, b"\0\1", compression=1, extra=bytes(1024)), room),
        "binary.ppm": (b"P6 20000 20000 255\n" + bytes(99), room),
        "text.pgm": (b"P2 2000000000 2000000000 255\n1 2 3", room),
        "plain.tif": (tiff_claiming(20000), room),
        "fax.tif": (tiff_claiming(60000, compression="group4"), pixels),
        "bare.j2k": (
            resized(
                by_pillow("JPEG2000", no_jp2=True),
                struct.pack(">II", 51, 37),
                struct.pack(">II", 60000, 60000),
            ),
            f"a 60000x60000 image has 3600000000 pixels, {pixels}",
        ),
        "long.flac": (flac[:22] + b"\xf0\0\0\0" + flac[26:], room),
        "sparse.jpg": (b"", "has 17179869184 bytes, over the limit"),
    }
    for name, (file, _) in cases.items():
        (tmp_path / name).write_bytes(file)
    os.truncate(tmp_path / "sparse.jpg", 1 << 34)
    first, *rest = outcomes([small, *(tmp_path / name for name in cases)])
    assert first == "[(37, 51, 3)]"
    for (name, (_, cause)), outcome in zip(cases.items(), rest, strict=True):
        assert name in outcome
        assert cause in outcome


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"HEADRACE_MAX_PIXELS": "1887"}, "[(37, 51, 3)]"),
        ({"HEADRACE_MAX_PIXELS": "1886"}, "has 1887 pixels, over the limit of 1886"),
        ({"HEADRACE_MAX_RECORD_BYTES": "99"}, "limit of 99; set HEADRACE_MAX_RECORD_BYTES"),
        ({"HEADRACE_MAX_PIXELS": "1e9"}, "HEADRACE_MAX_PIXELS must be a positive whole number"),
    ],
)
def test_limits_follow_the_environment(small, limits, expected):
    assert expected in outcomes([small], **limits)[0]

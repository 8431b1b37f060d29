"""AAC, ALAC and the rarer kinds of FLAC, compared with the ffmpeg program."""

import json
import os
import re
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest

from headrace import _native, fn, pipeline_def, types
from helpers import run_graph, samples_of

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")

RATE, FRAMES = 16000, 70_077
ID3V2, ID3V1 = b"ID3\3\0\0\0\0\x10\0" + bytes(2048), b"TAG" + b"\xff" * 125
APE = b"".join(
    b"APETAGEX" + struct.pack("<4I8x", 2000, 32, 0, flags) for flags in (0xA0000000, 0x80000000)
)
VIDEO = "-f lavfi -i color=size=32x32:duration=4 -map 1 -map 0 -c:v mpeg4"

# A file's name, and the options that make it.
ENCODINGS = {
    "plain.aac": "",
    "noise.aac": "-b:a 12k",
    "no_noise.aac": "-aac_pns 0",
    "own_layout.aac": "-aac_pce 1 -aac_pns 0",
    "plain.m4a": "",
    "noise.m4a": "-b:a 12k",
    "no_noise.m4a": "-aac_pns 0 -ac 1",
    "prediction.m4a": "-profile:a aac_main -aac_pns 0",
    "surround.m4a": "-ac 6",
    "index_first.m4a": "-movflags faststart",
    "no_edits.m4a": "-use_editlist 0",
    "fragments.m4a": "-movflags empty_moov -frag_duration 500000",
    "video.mp4": VIDEO,
    "alac.m4a": "-c:a alac -sample_fmt s16p",
    "alac_24.m4a": "-c:a alac -sample_fmt s32p",
    "flac.mp4": "-c:a flac -strict experimental",
    "flac.oga": "-c:a flac -sample_fmt s16",
    "flac_24.oga": "-c:a flac -sample_fmt s32 -ac 3",
}
NAMES = [*ENCODINGS, "edited.m4a", "faac.aac", "12.flac", "20.flac", "20.oga"]


def ffmpeg(*arguments, data=None):
    command = ["ffmpeg", "-v", "error", *arguments]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def crc(data, polynomial, width):
    value = 0
    for byte in data:
        value ^= byte << width - 8
        for _ in range(8):
            value = (value << 1 ^ polynomial * (value >> width - 1)) & (1 << width) - 1
    return value.to_bytes(width // 8, "big")


def write_flac(samples, bits, block=1152):
    """Mono and not compressed, since no program at hand writes these depths."""
    fields = RATE << 44 | bits - 1 << 36 | len(samples)
    file = b"fLaC\x80\0\0\x22" + struct.pack(">HH6xQ16x", block, block, fields)
    for number, start in enumerate(range(0, len(samples), block)):
        part = samples[start : start + block].tolist()
        frame = struct.pack(">4sBH", b"\xff\xf8\x70\0", number, len(part) - 1)
        text = "".join(format(value % 2**bits, f"0{bits}b") for value in part)
        text += "0" * (-len(text) % 8)
        frame += crc(frame, 7, 8) + b"\2" + int(text, 2).to_bytes(len(text) // 8, "big")
        file += frame + crc(frame, 0x8005, 16)
    return file


def integers(bits):
    return np.random.default_rng(bits).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), FRAMES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audio")
    time = np.arange(FRAMES)[:, None] / RATE
    signal = 0.3 * np.sin([900, 500] * time**2)
    signal += np.random.default_rng(0).uniform(-0.1, 0.1, signal.shape)
    for name, options in ENCODINGS.items():
        source = f"-f f64le -ar {RATE} -ac 2 -i - {options}"
        ffmpeg(*source.split(), folder / name, data=signal.tobytes())
    for bits in (12, 20):
        (folder / f"{bits}.flac").write_bytes(write_flac(integers(bits), bits))
    ffmpeg("-i", folder / "20.flac", "-c", "copy", folder / "20.oga")
    ffmpeg("-ss", "0.33", "-i", folder / "plain.m4a", "-c", "copy", folder / "edited.m4a")
    # FFmpeg knows the delay of one encoder by its name.
    named = re.sub(rb"(?s)Lavc.{9}", b"libfaac 1.30 ", (folder / "plain.aac").read_bytes(), count=1)
    (folder / "faac.aac").write_bytes(named)
    return folder


def decode(data, **arguments):
    outputs = run_graph(
        lambda x: fn.decoders.audio(x, **arguments), [np.frombuffer(data, np.uint8)]
    )
    samples, rate = (samples_of(output)[0] for output in outputs)
    assert rate == RATE
    return samples


@pytest.mark.parametrize("name", NAMES)
def test_the_samples_are_ffmpegs(folder, name):
    data = (folder / name).read_bytes()
    rounding = 0 if LIBRARY else 3e-7  # the wheel's FFmpeg is another version than the program
    for dtype, raw, tolerance in [
        (types.FLOAT, "f32le", rounding),
        (types.INT16, "s16le", 1),
        (types.INT32, "s32le", 1 + rounding * 2**31),
    ]:
        samples = decode(data, dtype=dtype)
        expected = np.frombuffer(ffmpeg("-i", folder / name, "-f", raw, "-"), samples.dtype)
        np.testing.assert_allclose(samples.ravel(), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("bits", [12, 20])
def test_flac_of_any_depth_fills_the_range(folder, bits):
    samples = decode((folder / f"{bits}.flac").read_bytes())
    assert np.array_equal(samples[:, 0] * 2 ** (bits - 1), integers(bits))


@pytest.mark.parametrize("name", NAMES)
def test_a_clip_is_exactly_the_slice_of_the_whole(folder, tmp_path, name):
    whole, chance = decode((folder / name).read_bytes()), np.random.default_rng(1)
    starts = [0, 8, *chance.integers(0, len(whole) // 125, 20).tolist(), len(whole) // 125]
    clips = list(zip(starts, chance.integers(1, 60, len(starts)).tolist(), strict=True))
    entry = {"audio_filepath": str(folder / name)}
    lines = [json.dumps(entry | {"offset": at / 128, "duration": n / 128}) for at, n in clips]
    (tmp_path / "list").write_text("\n".join(lines))

    @pipeline_def(batch_size=len(clips), num_threads=2)
    def graph():
        return fn.readers.nemo_asr(manifest_filepaths=[tmp_path / "list"], downmix=False)[0]

    for (at, n), clip in zip(clips, samples_of(graph().run()[0]), strict=True):
        assert np.array_equal(clip, whole[125 * at :][: 125 * n])


@pytest.mark.parametrize("name", ["plain.aac", "plain.m4a", "20.flac", "flac.oga"])
@pytest.mark.parametrize("after", [ID3V1, APE, APE + ID3V1], ids=["ID3", "APE", "both"])
def test_tags_change_nothing(folder, name, after):
    data = (folder / name).read_bytes()
    assert np.array_equal(decode(ID3V2 + data + after), decode(data))


def test_padding_after_a_tag_changes_nothing(folder):
    data = (folder / "plain.aac").read_bytes()
    assert np.array_equal(decode(ID3V2 + bytes(99) + data), decode(data))


def test_aac_files_that_were_joined(folder):
    data = (folder / "plain.aac").read_bytes()
    assert len(decode(data + ID3V2 + data)) == 2 * len(decode(data))
    other = ffmpeg("-i", folder / "plain.aac", "-ar", "8000", "-f", "adts", "-")
    with pytest.raises(RuntimeError, match="sample rate or channels change"):
        decode(data + other)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_is_cut_short_is_refused(folder, name, capfd):
    data = (folder / name).read_bytes()
    for size in np.random.default_rng(2).integers(8, len(data) - 400, 12):
        size += data[size:].startswith(b"\xff\xf1")  # AAC that ends between frames is whole
        with pytest.raises(RuntimeError, match="cut short"):
            decode(data[:size])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", NAMES)
def test_a_hole_never_shortens_the_audio(folder, name, capfd):
    data = (folder / name).read_bytes()
    for at in np.random.default_rng(3).integers(len(data) // 3, len(data) // 2, 5):
        with pytest.raises(RuntimeError, match=r"damaged|cut short"):
            decode(data[:at] + data[at + 1000 :])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["20.flac", "20.oga", "flac.oga"])
def test_flac_with_a_wrong_byte_is_refused(folder, name):
    data = (folder / name).read_bytes()
    for at in [*np.random.default_rng(4).integers(500, len(data), 10), len(data) - 5]:
        with pytest.raises(RuntimeError, match="damaged"):
            decode(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-c:a ac3 -ar 48000 -f mp4", 'codec "ac3" is not supported'),
        ("-an -f mp4", "has no audio track"),
        ("-c:a copy -f matroska", "Matroska files are not supported"),
    ],
)
def test_what_is_not_supported_is_named(folder, tmp_path, options, message):
    ffmpeg("-i", folder / "video.mp4", "-c:v", "copy", *options.split(), tmp_path / "a")
    with pytest.raises(RuntimeError, match=message):
        decode((tmp_path / "a").read_bytes())


def test_a_playlist_is_not_followed(folder):
    with pytest.raises(RuntimeError, match="not audio"):
        decode(f"ffconcat version 1.0\nfile '{folder}/plain.aac'\n".encode())


def python(*arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


LIBRARY = "".join(re.findall(r"libavformat\.so\.\d+", str(_native.codec_libraries())))
needs_system_ffmpeg = pytest.mark.skipif(not LIBRARY, reason="this build has its own FFmpeg")
DECODE_AND_SKIP = """
import sys
from headrace import fn, pipeline_def
assert "libav" + "format" not in open("/proc/self/maps").read()
@pipeline_def(batch_size=1, num_threads=1, on_error="skip")
def graph():
    return fn.decoders.audio(fn.readers.file(files=sys.argv[1:])[0])[0]
graph().run()
"""


@needs_system_ffmpeg
def test_a_missing_ffmpeg_is_no_bad_sample(folder, tmp_path):
    (tmp_path / LIBRARY).touch()
    for arguments in (
        ["-c", DECODE_AND_SKIP, folder / "plain.m4a"],
        ["-m", "headrace", "scan", folder],
    ):
        result = python(*arguments, LD_LIBRARY_PATH=str(tmp_path))
        assert result.returncode != 0
        assert "apt install libavformat" in " ".join(result.stderr.split())
        assert "skipped" not in result.stderr


@needs_system_ffmpeg
def test_other_users_of_ffmpeg_keep_their_log(folder):
    log = f"import ctypes; ctypes.CDLL('{LIBRARY}').av_log(None, 16, b'theirs')"
    assert python("-c", DECODE_AND_SKIP + log, folder / "plain.m4a").stderr == "theirs"


def test_scan_takes_them(folder):
    result = python("-m", "headrace", "scan", "--json", folder)
    assert result.returncode == 0
    assert json.loads(result.stdout)["formats"] == {"sound": sum(".mp4" not in n for n in NAMES)}

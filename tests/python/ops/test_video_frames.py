"""Each frame is the one that FFmpeg's full decode has in that place, whoever decodes it."""

import random
import struct

import numpy as np
import pytest

import videos
from headrace import errors, fn, types
from helpers import apply, pipeline_of, samples_of
from videos import KINDS, X264, encode, ffmpeg, luma_of, rgb_of

pytestmark = pytest.mark.filterwarnings("ignore:the GPU's video engines cannot be used")


@pytest.fixture(
    params=["cpu", *(pytest.param(each, marks=pytest.mark.gpu) for each in ("host", "engines"))]
)
def backend(request, monkeypatch):
    if request.param != "cpu":
        monkeypatch.setenv("HEADRACE_VIDEO_DECODERS", request.param)
    return "cpu" if request.param == "cpu" else "mixed"


def decode(path, backend="cpu", **arguments):
    content = np.fromfile(path, np.uint8)
    return apply(lambda x: fn.decoders.video(x, device=backend, **arguments), [content])[0]


def assert_near(found, expected, most=2):
    assert found.shape == expected.shape
    assert np.abs(found.astype(int) - expected).max() <= most


@pytest.mark.parametrize("kind", KINDS)
def test_each_frame_by_itself_is_exact(kind):
    path = KINDS[kind]()
    expected = luma_of(path)
    pipe = pipeline_of(
        lambda: fn.experimental.readers.video(
            filenames=path, sequence_length=1, image_type=types.YCbCr, name="reader"
        ),
        batch_size=len(expected),
    )
    assert pipe.epoch_size("reader") == len(expected)
    np.testing.assert_array_equal(pipe.run()[0].as_array()[:, 0, :, :, 0], expected)


@pytest.mark.parametrize("kind", KINDS)
def test_any_frames_in_any_order(kind, backend):
    path, draws = KINDS[kind](), random.Random(kind)
    whole = decode(path)
    lists = [draws.choices(range(len(whole)), k=count) for count in (1, 2, 3, 5)]
    found = apply(
        lambda x, frames: fn.decoders.video(x, frames=frames, device=backend),
        [np.fromfile(path, np.uint8)] * len(lists),
        list(map(np.array, lists)),
    )
    for clip, frames in zip(found, lists, strict=True):
        np.testing.assert_array_equal(clip, whole[frames], str(frames))


@pytest.mark.parametrize("kind", ["H.264", "H.264 in TS", "variable rate", "edit list", "VP9"])
def test_times(kind):
    path = KINDS[kind]()
    times = videos.times_of(path)
    graph = lambda x, at: fn.decoders.video(x, timestamps=at, enable_timestamps=True)[1]  # noqa: E731
    asked = [np.float32(times), np.float32(times + 0.04)]
    for found in apply(graph, [np.fromfile(path, np.uint8)] * 2, asked):
        np.testing.assert_allclose(found, times, atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-colorspace bt709",
        "-colorspace bt709 -color_range pc",
        "-colorspace bt2020nc -pix_fmt yuv420p10le",
        "-colorspace smpte240m -pix_fmt yuv422p",
        "-pix_fmt yuv444p10le -color_range pc",
        "-pix_fmt yuvj420p",
        "-c:v libx264rgb -pix_fmt rgb24",
    ],
)
def test_colours(options, backend):
    path = encode("a.mp4", f"{X264}keyint=12 {options}", frames=3)
    assert_near(decode(path, backend), rgb_of(path))


@pytest.mark.parametrize("size", ["2x2", "18x10", "35x17", "131x145", "340x256"])
def test_sizes(size, backend):
    scale = f"-vf scale={size.replace('x', ':')} {videos.VP9}"
    path = encode("a.webm", scale, frames=2)
    found = decode(path, backend)
    np.testing.assert_array_equal(found, decode(path))
    stored = ffmpeg("a.yuv", "-i", path, "-f rawvideo").read_bytes()
    height, width = found.shape[1:3]
    planes = np.frombuffer(stored, np.uint8)[: len(stored) // 2].astype(float)
    chroma = planes[height * width :].reshape(2, -(-height // 2), -1).repeat(2, 1).repeat(2, 2)
    y, (u, v) = planes[: height * width].reshape(height, -1), chroma[:, :height, :width] - 128
    y = (y - 16) * 255 / 219
    rgb = np.dstack([y + 1.596027 * v, y - 0.391762 * u - 0.812968 * v, y + 2.017232 * u])
    assert np.abs(found[0] - rgb.clip(0, 255)).max() < 0.6


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_rotation(angle, backend):
    source = encode("a.mp4", frames=2)
    path = ffmpeg("a.mp4", "-i", source, f"-c copy -metadata:s:v rotate={angle}")
    assert_near(decode(path, backend), rgb_of(path, "192x144" if angle == 180 else "144x192"))


@pytest.mark.parametrize("y_sign", [1, -1])
@pytest.mark.parametrize("x_sign", [1, -1])
@pytest.mark.parametrize("swaps", [False, True])
def test_every_turn_and_mirror_of_the_track_matrix(swaps, x_sign, y_sign, backend, tmp_path):
    source = encode("a.mp4", frames=2)
    content = bytearray(source.read_bytes())
    # A pixel at (p, q) is shown at (a p + c q, b p + d q).
    a, b, c, d = (0, y_sign, x_sign, 0) if swaps else (x_sign, 0, 0, y_sign)
    at = content.rindex(b"tkhd") + 44
    struct.pack_into(">5i", content, at, a << 16, b << 16, 0, c << 16, d << 16)
    (path := tmp_path / "turned.mp4").write_bytes(content)
    stored = rgb_of(source).swapaxes(1, 2) if swaps else rgb_of(source)
    assert_near(decode(path, backend), stored[:, ::y_sign, ::x_sign])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"pad_mode": "none"}, [19, 21]),
        ({"fill_value": [1, 2, 3]}, [19, 21, -1, -1, -1, -1]),
        ({"pad_mode": "edge"}, [19, 21, 22, 22, 22, 22]),
        ({"pad_mode": "symmetric"}, [19, 21, 22, 20, 18, 16]),
        ({"pad_mode": "reflect"}, [19, 21, 21, 19, 17, 15]),
        ({"sequence_length": None}, [19, 21]),
        ({"sequence_length": None, "end_frame": 26, "pad_mode": "edge"}, [19, 21, 22, 22]),
        ({"start_frame": 1, "stride": None, "fps": 4}, [1, 3, 6, 8, 11, 13]),
        ({"start_frame": None, "clip": "center"}, [6, 8, 10, 12, 14, 16]),
        ({"start_frame": 20, "stride": None, "clip": "uniform"}, [20, 20, 21, 21, 22, 22]),
    ],
)
def test_choosing_and_padding(arguments, expected, backend):
    path = encode("a.mp4", frames=23)
    whole = decode(path)
    padding = np.broadcast_to(np.uint8([1, 2, 3]), whole[:1].shape)
    arguments = {"start_frame": 19, "sequence_length": 6, "stride": 2, **arguments}
    np.testing.assert_array_equal(
        decode(path, backend, **arguments), np.concatenate([whole, padding])[expected]
    )


def test_fusing_changes_nothing(backend):
    def graph(file, fuses):
        clip = fn.decoders.video(file, sequence_length=3, stride=5, device=backend)
        clip = fn.random_resized_crop(clip if fuses else fn.copy(clip), size=[32, 48], seed=3)
        return fn.crop_mirror_normalize(clip, crop=[30, 40], mirror=1, output_layout="FCHW")

    files = [np.fromfile(KINDS[kind](), np.uint8) for kind in ("H.264", "HEVC", "AV1")]
    fused, apart = (apply(lambda x, fuses=fuses: graph(x, fuses), files) for fuses in (1, 0))
    np.testing.assert_array_equal(fused, apart)


def test_videos_of_many_sizes_in_turn(backend):
    sizes = ["192x144", "340x256", "144x320", "64x64", "340x256", "200x150"]
    paths = [encode("a.mp4", frames=4, size=size) for size in sizes]
    pipe = pipeline_of(
        lambda: fn.experimental.readers.video(
            filenames=paths, sequence_length=2, stride=3, device=backend.replace("mixed", "gpu")
        ),
        batch_size=1,
        prefetch_queue_depth=1,
    )
    for path in paths * 2:
        np.testing.assert_array_equal(samples_of(pipe.run()[0])[0], decode(path)[::3])


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "aac"), ("a.mkv", "flac"), ("a.avi", "mp2")]
    + [("a.mov", f"pcm_{kind}") for kind in ("u8", "s16le", "s24le", "f32le")],
)
@pytest.mark.parametrize("start", [0, 27])
def test_audio(name, codec, start):
    sound = "-f lavfi -i aevalsrc=sin(900*t*t)/2|sin(2000*t)/4:s=16000:d=4"
    path = encode(name, f"{sound} {X264}keyint=12 -bf 0 -c:a {codec} -t 4", frames=99)
    whole = np.fromfile(ffmpeg("a.raw", "-i", path, "-f f32le"), np.float32).reshape(-1, 2)

    def graph(file):
        return fn.decoders.video(file, start_frame=start, sequence_length=5, stride=2, audio=True)

    content = [np.fromfile(path, np.uint8)]
    (found,), (rate,) = (apply(lambda x, i=i: graph(x)[i], content) for i in (1, 2))
    assert (found.shape, rate) == ((14400, 2), 16000)
    # Matroska rounds times to milliseconds.
    firsts = (
        range(max(start * 1600 - 16, 0), start * 1600 + 17) if name == "a.mkv" else [start * 1600]
    )
    assert min(np.abs(found - whole[first : first + 14400]).max() for first in firsts) < 0.02


@pytest.mark.parametrize(
    "kind", ["H.264", "fragments", "H.264 in MKV", "H.264 in AVI", "H.264 in TS"]
)
def test_a_file_that_is_cut_short(kind, tmp_path):
    content = KINDS[kind]().read_bytes()
    for size in (len(content) // 2 | 1, len(content) * 9 // 10 | 1):
        (tmp_path / "cut").write_bytes(content[:size])
        with pytest.raises(errors.Error, match="cut short"):
            decode(tmp_path / "cut", sequence_length=1)


@pytest.mark.parametrize("kind", ["H.264", "MPEG-4", "VP9", "AV1"])
def test_damage_is_an_error_and_spoils_nothing_else(kind, backend, tmp_path):
    good, bad = KINDS[kind](), tmp_path / "bad"
    content = bytearray(good.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 1500] = b"\xff" * 1500
    bad.write_bytes(content)

    def graph():
        return fn.decoders.video(fn.readers.file(files=[bad, good])[0], device=backend)

    with pytest.raises(errors.Error, match=r"bad.*damaged"):
        pipeline_of(graph).run()
    with pytest.warns(Warning, match="skipped"):
        (clips,) = pipeline_of(graph, on_error="skip").run()
    np.testing.assert_array_equal(samples_of(clips), [decode(good)] * 2)


@pytest.mark.parametrize("kind", ["H.264", "HEVC in TS", "VP9", "Xvid"])
def test_random_damage_gives_frames_or_an_error(kind, backend):
    draws, files = random.Random(0), []
    for _ in range(12):
        files.append(np.fromfile(KINDS[kind](), np.uint8))
        for _ in range(3):
            files[-1][draws.randrange(len(files[-1]))] = draws.randrange(256)
    files.append(np.fromfile(KINDS[kind](), np.uint8))
    with pytest.warns(Warning, match="skipped"):
        clips = apply(
            lambda x: fn.decoders.video(x, stride=13, device=backend), files, on_error="skip"
        )
    np.testing.assert_array_equal(clips[-1], decode(KINDS[kind]())[::13])


def test_what_is_no_video(tmp_path):
    (playlist := tmp_path / "a.m3u8").write_text(f"#EXTM3U\n#EXTINF:1,\n{KINDS['H.264 in TS']()}\n")
    for path, cause in {
        playlist: "no video in MP4",
        ffmpeg("a.mp4", "-f lavfi -i sine=d=1"): "no video track",
        encode("a.avi", "-c:v ffv1", frames=1): 'its codec is "ffv1"',
    }.items():
        with pytest.raises(errors.Error, match=cause):
            decode(path)


def test_a_video_that_changes_its_size(tmp_path):
    parts = (encode("a.ts", frames=4, size=size).read_bytes() for size in ("192x144", "96x64"))
    (tmp_path / "a").write_bytes(b"".join(parts))
    with pytest.raises(errors.Error, match=r"changes its size from 192x144 to 96x64|not whole"):
        decode(tmp_path / "a")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start_frame": 40}, "`start_frame` is 40, but the video has 40"),
        ({"start_frame": 4, "end_frame": 4}, "`end_frame` is 4"),
        ({"frames": [1], "stride": 2}, "`frames` and `stride` cannot both"),
        ({"frames": [40], "pad_mode": "none"}, "no frame 40 among 40"),
        ({"timestamps": [4.5], "pad_mode": "none"}, "no frame at 4.5 s"),
        ({"sequence_length": 2**31 - 1}, "at most 65536 frames"),
        ({"end_frame": 2**31 - 1}, "at most 65536 frames"),
        ({"stride": 0}, "`stride` must be positive"),
        ({"clip": "random"}, "needs `sequence_length`"),
        ({"fill_value": [300]}, "`fill_value` must be from 0 to 255"),
        ({"pad_mode": "wrap"}, "`pad_mode` must be"),
        ({"audio": True}, "no audio track"),
    ],
)
def test_mistakes(arguments, message):
    def graph(file):
        outputs = fn.decoders.video(file, **arguments)
        return outputs[0] if isinstance(outputs, list) else outputs

    with pytest.raises(errors.Error, match=message):
        apply(graph, [np.fromfile(KINDS["H.264"](), np.uint8)])


def test_each_sample_may_choose_its_own_frames():
    path = KINDS["H.264"]()
    arguments = {"start_frame": [3, 20], "end_frame": [9, 21], "stride": [4, 1]}
    found = apply(
        lambda name, *nodes: fn.io.video.read(name, **dict(zip(arguments, nodes, strict=True))),
        [np.frombuffer(bytes(path), np.uint8)] * 2,
        *([np.int32(value) for value in values] for values in arguments.values()),
    )
    np.testing.assert_array_equal(np.concatenate(found), decode(path)[[3, 7, 20]])

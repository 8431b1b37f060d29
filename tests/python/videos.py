"""Videos that FFmpeg's program makes, and its own full decode of them."""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

SIZE = "192x144"
X264 = "-c:v libx264 -preset veryfast -crf 30 -pix_fmt yuv420p -x264-params "
X265 = "-c:v libx265 -preset ultrafast -crf 32 -x265-params log-level=0:pools=1:"
VP9 = "-c:v libvpx-vp9 -deadline good -cpu-used 5 -b:v 100k -g 20 "
AV1 = "-c:v libaom-av1 -cpu-used 8 -usage realtime -b:v 100k -g 12"
_FOLDER = tempfile.TemporaryDirectory()


def _run(program, words, name):
    """Gives the file that the program writes or prints."""
    folder = Path(os.environ.get("HEADRACE_TEST_VIDEOS") or _FOLDER.name)
    words = [word.name if isinstance(word, Path) else str(word) for word in words]
    path = folder / f"{hashlib.sha1(repr(words).encode()).hexdigest()[:12]}-{name}"
    if path.exists():
        return path
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")
    partial = folder / f"{os.getpid()}-{name}"
    to = [partial.name] if program == "ffmpeg" else ["-o", partial.name]
    subprocess.run([program, "-v", "fatal", *words, *to], cwd=folder, check=True)
    return partial.rename(path)


def ffmpeg(name, *words):
    """Strings are split at blanks."""
    split = [w for word in words for w in (word.split() if isinstance(word, str) else [word])]
    return _run("ffmpeg", split, name)


def encode(name, options=X264 + "keyint=12", frames=40, size=SIZE, rate=10):
    source = f"-f lavfi -i testsrc2=size={size}:rate={rate}"
    return ffmpeg(name, source, options, f"-frames:v {frames}")


@functools.cache
def probe(path):
    wanted = "stream=width,height,pix_fmt:frame=best_effort_timestamp_time"
    words = ["-select_streams", "v", "-show_entries", wanted, "-of", "json", path]
    return json.loads(_run("ffprobe", words, "probe.json").read_text())


def times_of(path):
    times = np.array([float(each["best_effort_timestamp_time"]) for each in probe(path)["frames"]])
    return times - times[0]


def _raw(path, pixels, *options):
    words = ["-vsync passthrough -f rawvideo -pix_fmt", pixels, *options]
    raw = ffmpeg("frames.raw", "-threads 1 -i", path, *words)
    return np.fromfile(raw, np.uint8)


def rgb_of(path, size=SIZE):
    width, height = map(int, size.split("x"))
    flags = "-sws_flags neighbor+accurate_rnd+full_chroma_int"
    return _raw(path, "rgb24", flags).reshape(-1, height, width, 3)


def luma_of(path):
    """Exactly as it is stored, in 8 bits."""
    stream = probe(path)["streams"][0]
    is_deep = stream["pix_fmt"].endswith("10le")
    luma = _raw(path, "gray10le" if is_deep else "gray", "-vf extractplanes=y")
    luma = ((luma.view("<u2") + 2) // 4).clip(0, 255) if is_deep else luma
    return luma.reshape(-1, stream["height"], stream["width"])


def _cut(name, options, source):
    return ffmpeg(name, options, "-i", KINDS[source](), "-c copy")


def _without_start(path):
    """A recording that begins between two key frames."""
    cut = path.with_name(f"late-{path.name}")
    if not cut.exists():
        content = path.read_bytes()
        cut.with_suffix(f".{os.getpid()}").write_bytes(content[len(content) // 188 // 6 * 188 :])
        cut.with_suffix(f".{os.getpid()}").rename(cut)
    return cut


OPEN_264 = X264 + "keyint=10:min-keyint=10:open-gop=1:bframes=3:b-adapt=0"
OPEN_265 = X265 + "keyint=10:min-keyint=10:open-gop=1:bframes=3 -pix_fmt yuv420p"
VARIABLE = r"-vf setpts=(N+N*N/16)/TB/10 -vsync vfr -enc_time_base 1/1000 "
KINDS = {
    "H.264": lambda: encode("a.mp4"),
    "H.264 in MOV": lambda: encode("a.mov"),
    "H.264 in MKV": lambda: encode("a.mkv"),
    "H.264 in AVI": lambda: encode("a.avi"),
    "H.264 in TS": lambda: encode("a.ts"),
    "fragments": lambda: encode("a.mp4", X264 + "keyint=12 -movflags frag_keyframe+empty_moov"),
    "open GOPs": lambda: encode("a.mp4", OPEN_264),
    "open GOPs in TS": lambda: encode("a.ts", OPEN_264),
    "gradual refresh": lambda: encode("a.mkv", X264 + "keyint=10:intra-refresh=1"),
    "interlaced": lambda: encode("a.ts", X264 + "keyint=12:interlaced=1"),
    "variable rate": lambda: encode("a.mp4", VARIABLE + X264 + "keyint=12"),
    "edit list": lambda: _cut("a.mp4", "-ss 1.55", "H.264"),
    "cut at an open GOP": lambda: _cut("a.mkv", "-ss 1.3", "open GOPs"),
    "cut at an open GOP in MP4": lambda: _cut("a.mp4", "-ss 1.3", "open GOPs"),
    "late start": lambda: _without_start(KINDS["H.264 in TS"]()),
    "HEVC": lambda: encode("a.mp4", OPEN_265),
    "HEVC in TS": lambda: encode("a.ts", OPEN_265),
    "HEVC, cut": lambda: _cut("a.mkv", "-ss 1.3", "HEVC"),
    "HEVC, 10 bits": lambda: encode("a.mkv", X265 + "keyint=12 -pix_fmt yuv420p10le"),
    "VP8": lambda: encode("a.webm", "-c:v libvpx -b:v 100k -g 12 -cpu-used 5"),
    "VP9": lambda: encode("a.webm", VP9 + "-auto-alt-ref 1 -lag-in-frames 16"),
    "VP9 in MP4": lambda: encode("a.mp4", VP9),
    "AV1": lambda: encode("a.mp4", AV1),
    "AV1 in WebM": lambda: encode("a.webm", AV1),
    "MPEG-4": lambda: encode("a.mp4", "-c:v mpeg4 -g 12 -bf 2"),
    "MPEG-4 in AVI": lambda: encode("a.avi", "-c:v mpeg4 -g 12 -bf 2"),
    "Xvid": lambda: encode("a.avi", "-c:v libxvid -g 12 -bf 2"),
    "MJPEG": lambda: encode("a.avi", "-c:v mjpeg -q:v 12 -pix_fmt yuvj422p"),
}

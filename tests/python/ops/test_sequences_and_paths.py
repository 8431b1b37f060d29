"""readers.sequence and io.file.read."""

import os

import numpy as np
import pytest
from PIL import Image
from reading import assert_same, build, epoch

from headrace import fn, types
from helpers import apply, run_graph


@pytest.fixture
def videos(tmp_path):
    rng = np.random.default_rng(0)
    frames = {}
    for name, count in [("0", 5), ("10", 3), ("9", 2)]:
        (tmp_path / name).mkdir()
        (tmp_path / name / ".DS_Store").touch()
        frames[name] = rng.integers(0, 256, (count, 4, count + 2, 3), np.uint8)
        for i, frame in enumerate(frames[name]):
            Image.fromarray(frame).save(tmp_path / name / f"{i:03}.png")
    return frames


@pytest.mark.parametrize(("length", "step", "stride"), [(1, 1, 1), (2, 1, 1), (2, 2, 2), (3, 2, 1)])
def test_clips_stay_within_a_video(tmp_path, videos, length, step, stride):
    span = (length - 1) * stride + 1
    expected = [
        frames[first : first + span : stride]
        for frames in videos.values()
        for first in range(0, len(frames) - span + 1, step)
    ]
    arguments = {"sequence_length": length, "step": step, "stride": stride}
    clips = epoch(fn.readers.sequence, file_root=str(tmp_path), **arguments)
    for (clip,), frames in zip(clips, expected, strict=True):
        assert_same(clip, frames)


def test_layout_and_colour_space(tmp_path, videos):
    pipe = build(
        fn.sequence_reader, file_root=str(tmp_path), sequence_length=2, image_type=types.BGR
    )
    (clips,) = pipe.run()
    assert clips.layout() == "FHWC"
    assert_same(clips.at(0), videos["0"][:2, ..., ::-1])


@pytest.mark.usefixtures("videos")
def test_bad_clips(tmp_path):
    def read(**arguments):
        epoch(fn.readers.sequence, file_root=str(tmp_path), **arguments)

    with pytest.raises(RuntimeError, match="the 6 frames that a clip spans"):
        read(sequence_length=6)
    with pytest.raises(RuntimeError, match="must be positive"):
        read(sequence_length=2, step=0)
    Image.new("RGB", (9, 9)).save(tmp_path / "0/001.png")
    with pytest.raises(RuntimeError, match=r"0/001\.png.*9x9x3.*4x7x3"):
        read(sequence_length=2)
    (tmp_path / "0/001.png").write_bytes(b"")
    with pytest.raises(RuntimeError, match=r"0/001\.png.*empty"):
        read(sequence_length=2)


def encoded(path, padding=0):
    return np.frombuffer(os.fsencode(path) + bytes(padding), np.uint8)


def test_files_are_read_by_path(tmp_path):
    first, second = tmp_path / "café", tmp_path / "empty"
    first.write_bytes(b"\0abc")
    second.touch()
    (files,) = run_graph(fn.io.file.read, [encoded(first, padding=3), encoded(second)])
    assert [files.at(i).tobytes() for i in range(2)] == [b"\0abc", b""]
    assert files[0].source_info() == str(first)


def test_bad_paths(tmp_path):
    for path, message in [
        (encoded(tmp_path / "gone"), "gone.*no such file"),
        (encoded(tmp_path), "a folder"),
        (encoded("a\0b"), "zero byte"),
        (encoded(""), "empty"),
        (np.zeros(3, np.int32), "must be a path"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            apply(fn.io.file.read, [path])

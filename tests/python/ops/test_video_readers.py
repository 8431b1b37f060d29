"""The clips that the video readers and the video input give, by DALI's rules."""

import shutil

import numpy as np
import pytest

from headrace import Loader, Pipeline, Video, errors, fn, ops, types
from helpers import apply, pipeline_of, samples_of
from videos import encode

pytestmark = pytest.mark.filterwarnings("ignore:the GPU's video engines cannot be used")


@pytest.fixture
def path():
    """23 frames, at 10 a second."""
    return encode("a.mp4", frames=23)


@pytest.fixture
def whole(path):
    return Video(path, framework="numpy")[:]


def clips_of(reader=fn.experimental.readers.video, **arguments):
    """The numbers of each clip's frames."""
    graph = lambda: reader(enable_frame_num="sequence", name="reader", **arguments)[-1]  # noqa: E731
    pipe = pipeline_of(graph, batch_size=1)
    return [pipe.run()[0].at(0).tolist() for _ in range(pipe.epoch_size("reader"))]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"stride": 4}, [[0, 4, 8], [12, 16, 20]]),
        ({"step": 10}, [[0, 1, 2], [10, 11, 12], [20, 21, 22]]),
        ({"step": 11, "pad_mode": "constant"}, [[0, 1, 2], [11, 12, 13], [22, -1, -1]]),
        ({"step": 21, "pad_mode": "reflect"}, [[0, 1, 2], [21, 22, 21]]),
        ({"uniform_sample": True}, [[0, 11, 22]]),
        ({"clip": "center", "fps": 2}, [[6, 11, 16]]),
        ({"clip": "random", "stride": 20, "pad_mode": "edge"}, [[0, 20, 22]]),
        (
            {"reader": fn.readers.video, "step": 21, "pad_sequences": True},
            [[0, 1, 2], [21, 22, -1]],
        ),
    ],
)
def test_clips(path, arguments, expected):
    assert clips_of(filenames=path, sequence_length=3, **arguments) == expected


@pytest.mark.parametrize(
    ("part", "arguments", "begin", "end"),
    [
        ("0.55 1.05", {}, 5, 11),
        ("0.55 1.05", {"file_list_rounding": "start_up_end_down"}, 6, 10),
        ("0.55 1.05", {"file_list_rounding": "all_up"}, 6, 11),
        ("0.55 1.05", {"file_list_rounding": "all_down"}, 5, 10),
        ("0.5 1.0", {}, 5, 10),
        ("0.5 1.0", {"file_list_include_end": True}, 5, 11),
        ("2", {}, 20, 23),
        ("-0.5 99", {}, 18, 23),
        ("-5 -2", {"file_list_format": "frames"}, 18, 21),
        ("0.55 1.05", {"reader": fn.readers.video}, 6, 10),
        ("3.7 9.2", {"reader": fn.readers.video, "file_list_frame_num": True}, 3, 9),
    ],
)
def test_parts(path, tmp_path, part, arguments, begin, end):
    (tmp_path / "list").write_text(f"\ufeff{path}\t3  {part}\r\n\r\n")
    found = clips_of(file_list=tmp_path / "list", sequence_length=1, **arguments)
    assert found == [[frame] for frame in range(begin, end)]


def test_outputs(path, whole, device):
    def graph():
        return tuple(
            fn.experimental.readers.video(
                filenames=[path, path], labels=[7, 8], sequence_length=2, stride=20,
                enable_frame_num="True", enable_timestamps=True, device=device,
            )
        )  # fmt: skip

    pipe = Pipeline.deserialize(pipeline_of(graph).serialize())
    clips, labels, firsts, times = pipe.run()
    assert clips.layout() == "FHWC"
    np.testing.assert_array_equal(samples_of(clips), [whole[::20]] * 2)
    assert np.ravel(samples_of(labels) + samples_of(firsts)).tolist() == [7, 8, 0, 0]
    np.testing.assert_allclose(samples_of(times), [[0, 2]] * 2)


def test_floats_and_resizing(path, whole, device):
    shared = {"filenames": path, "sequence_length": 2, "device": device}
    floats = apply(lambda: ops.VideoReader(dtype=types.FLOAT, normalized=True, **shared)())
    np.testing.assert_allclose(floats[1], whole[2:4] / 255, atol=1e-6)
    resized = apply(lambda: fn.readers.video_resize(resize_x=fn.ones() * 48, **shared))
    expected = apply(lambda x: fn.resize(x, resize_x=48), [whole[:2]], layout="FHWC", device=device)
    np.testing.assert_array_equal(resized[0], expected[0])


def test_class_folders_leave_out_what_is_no_video(path, tmp_path):
    for name in ("run/a.mp4", "walk/b", "walk/c.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(path, tmp_path / name)
    (tmp_path / "run/notes.txt").write_text("hello")
    graph = lambda: fn.readers.video(file_root=tmp_path, sequence_length=20)[1]  # noqa: E731
    with pytest.warns(Warning, match=r"left out 1 video.*notes\.txt.*no video in"):
        loader = Loader(pipeline_of(graph, batch_size=5), framework="numpy")
    assert next(iter(loader)).ravel().tolist() == [0, 1, 1]
    assert loader.classes == ["run", "walk"]


def test_a_loader_draws_a_clip_of_each_video_skips_and_resumes(path, tmp_path):
    def make(**options):
        def graph():
            return tuple(
                fn.experimental.readers.video(
                    filenames=[*[path] * 11, tmp_path / "absent"], labels=[], clip="random",
                    sequence_length=4, stride=6, enable_frame_num=True,
                )[1:]
            )  # fmt: skip

        pipe = pipeline_of(graph, on_error="skip", seed=1)
        return Loader(pipe, shuffle=True, training=False, framework="numpy", **options)

    def starts(steps):
        return {int(a[0]): int(b[0]) for step in steps for a, b in zip(*step, strict=True)}

    loader, broken = make(), make()
    with pytest.warns(Warning, match="absent"):
        first, second = starts(loader), starts(loader)
        found = starts([next(iter(broken))])
        for rank in range(2):
            resumed = make(rank=rank, world_size=2)
            resumed.load_state_dict(broken.state_dict())
            found |= starts(resumed)
    assert sorted(first) == list(range(11))
    assert found == first != second
    assert {*first.values(), *second.values()} == set(range(5))


def test_checkpoints(path):
    def graph():
        return fn.readers.video(filenames=path, sequence_length=2, random_shuffle=True)

    pipe = pipeline_of(graph, enable_checkpointing=True)
    pipe.run()
    resumed = pipeline_of(graph, checkpoint=pipe.checkpoint())
    np.testing.assert_array_equal(resumed.run()[0].as_array(), pipe.run()[0].as_array())


@pytest.mark.parametrize("policy", ["partial", "pad"])
def test_the_input(path, whole, backend, policy):
    def graph():
        return fn.experimental.inputs.video(
            name="video", sequence_length=5, last_sequence_policy=policy, device=backend
        )

    pipe = pipeline_of(graph, batch_size=3, prefetch_queue_depth=1)
    with pytest.raises(errors.Error, match="no video in"):
        pipe.feed_input("video", [np.ones(9, np.uint8)])
    for _ in range(2):
        pipe.feed_input("video", [np.fromfile(path, np.uint8)])
    batches = [samples_of(pipe.run()[0]) for _ in range(4)]
    assert list(map(len, batches)) == [3, 2, 3, 2]
    expected = [whole, np.zeros_like(whole[: 2 * (policy == "pad")])] * 2
    found = np.concatenate([clip for batch in batches for clip in batch])
    np.testing.assert_array_equal(found, np.concatenate(expected))
    with pytest.raises(errors.Error, match="no data was fed"):
        pipe.run()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sequence_length": 24}, "no video has the 24 frames"),
        ({"sequence_length": 24, "clip": "random"}, r"a\.mp4.*23 frames are too few"),
        ({"filenames": "absent.mp4"}, r"no video can be read.*absent\.mp4"),
        ({"file_root": "."}, "exactly one of"),
        ({"labels": [1, 2]}, "`labels` has 2"),
        ({"fps": 3}, "`fps` needs `clip`"),
        ({"clip": "random", "step": 2}, "excludes `step`"),
        ({"image_type": types.GRAY}, "RGB or YCbCr"),
    ],
)
def test_mistakes(path, arguments, message):
    with pytest.raises(errors.Error, match=message):
        clips_of(**{"filenames": path, "sequence_length": 2, **arguments})


@pytest.mark.parametrize(
    ("line", "message"),
    [("cat", '"cat" is no label'), ("1 0,5", '"0,5" is no start'), ("1 9 10", "starts at 9")],
)
def test_bad_lists(path, tmp_path, line, message):
    (tmp_path / "list").write_text(f"{path} {line}")
    with pytest.raises(errors.Error, match=message):
        clips_of(file_list=tmp_path / "list", sequence_length=1)

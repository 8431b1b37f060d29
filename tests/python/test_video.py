"""`headrace.Video`, Qwen2-VL's videos, and what the tools say of video."""

import json
import pickle
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import headrace
from headrace import Video, cli, errors, fn
from helpers import pipeline_of
from numbered_images import write_numbered_images
from videos import AV1, KINDS, X264, encode, rgb_of, times_of


@pytest.mark.parametrize("from_bytes", [False, True])
def test_frames_by_number_and_time(from_bytes):
    path = KINDS["variable rate"]()
    video = Video(path.read_bytes() if from_bytes else path, framework="numpy")
    video, whole, times = pickle.loads(pickle.dumps(video)), video[:], times_of(path)
    assert np.abs(whole.astype(int) - rgb_of(path)).max() <= 2
    assert (video.codec, video.width, video.height, len(video)) == ("H.264", 192, 144, 40)
    assert video.key_frames == [0, 12, 24, 36] and not video.has_audio
    np.testing.assert_allclose(video.timestamps, times, atol=1e-5)
    indices = [-1, 7, slice(30, 2, -9), slice(0), [5, 5, -3], np.array([1])]
    with ThreadPoolExecutor(3) as threads:
        for index, found in zip(indices, threads.map(video.__getitem__, indices), strict=True):
            np.testing.assert_array_equal(found, whole[index])
    np.testing.assert_array_equal(list(video), whole)
    np.testing.assert_array_equal(video.at([times[9], times[20] - 0.01]), whole[[9, 19]])
    np.testing.assert_array_equal(video.at(0), whole[0])


def test_tensors_and_resizing(device):
    torch = pytest.importorskip("torch")
    path = KINDS["H.264"]()
    frame = Video(path, size=(36, 64), device=device.replace("gpu", "cuda"))[17]
    assert (frame.dtype, frame.is_cuda) == (torch.uint8, device == "gpu")
    expected = Image.fromarray(Video(path, framework="numpy")[17]).resize((64, 36), Image.BILINEAR)
    assert np.abs(frame.cpu().numpy().astype(int) - expected).max() <= 1


def test_mistakes(tmp_path):
    video = Video(KINDS["H.264"](), framework="numpy")
    for call, kind, message in [
        (lambda: video[40], IndexError, "no frame 40 among 40"),
        (lambda: video.at([1, 4.0]), IndexError, "no frame at 4.0 s"),
        (lambda: video[1.5], TypeError, "whole numbers"),
        (lambda: Video(tmp_path / "absent.mp4"), FileNotFoundError, r"absent\.mp4"),
        (lambda: Video(__file__), errors.Error, r"test_video\.py.*no video in"),
        (lambda: Video(3), TypeError, "a path or a file's bytes"),
        (lambda: Video(b"", size=224), ValueError, "a height and a width"),
        (lambda: Video(b"", device="gpu"), ValueError, '"cuda"'),
    ]:
        with pytest.raises(kind, match=message):
            call()


@pytest.mark.parametrize("sampling", [{}, {"fps": 2}, {"num_frames": 6}])
def test_qwen(sampling, device):
    transformers = pytest.importorskip("transformers")
    original = transformers.Qwen2VLVideoProcessor(
        size={"shortest_edge": 3136, "longest_edge": 9000}
    )
    paths = [encode("a.mp4", frames=23), encode("a.mp4", frames=8, size="144x320")]
    clips = [Video(path, framework="numpy")[:] for path in paths]
    facts = [{"total_num_frames": len(clip), "fps": 10.0} for clip in clips]
    expected = original(
        clips,
        video_metadata=facts,
        do_sample_frames=bool(sampling),
        return_tensors="pt",
        **sampling,
    )
    processor = pickle.loads(
        pickle.dumps(headrace.Processor(original, device.replace("gpu", "cuda")))
    )
    found = processor(videos=[paths[0], paths[1].read_bytes()], **sampling)
    assert found["video_grid_thw"].tolist() == expected["video_grid_thw"].tolist()
    assert found["pixel_values_videos"].is_cuda == (device == "gpu")
    # The original does not clip between its two passes, which shows at saturated edges.
    differences = (found["pixel_values_videos"].cpu() - expected["pixel_values_videos"]).abs()
    assert differences.mean() < 0.003 and differences.max() < 0.4


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "run").mkdir()
    shutil.copy(encode("a.mp4", X264 + "keyint=250", frames=70), tmp_path / "run/long.mp4")
    shutil.copy(KINDS["AV1 in WebM"](), tmp_path / "run/a.webm")
    return tmp_path


def test_scan(folder, capsys):
    (folder / "run/cut.mp4").write_bytes((folder / "run/long.mp4").read_bytes()[:5000])
    assert cli.main(["scan", str(folder), "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert report["formats"] == {"H.264 video": 1, "AV1 video": 1}
    assert (report["frames"]["min"], report["gop"]["max"]) == (40, 70)
    assert [each["file"] for each in report["bad"]] == ["run/cut.mp4"]
    assert "1 video(s) have key frames more than" in report["warnings"][-1]


def test_scan_passes_over_a_video_among_images(tmp_path, capsys):
    (tmp_path / "cat").mkdir()
    images = write_numbered_images(tmp_path / "cat")
    (tmp_path / "cat/stray.mp4").write_bytes(b"not a sample")
    for folder in (tmp_path, tmp_path / "cat"):
        assert cli.main(["scan", str(folder), "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["samples"] == len(images)


def test_bench(folder, capsys):
    assert cli.main(["bench", str(folder), "--json", "--seconds=0.1", "--batch-size=2"]) == 0
    assert json.loads(capsys.readouterr().out)["results"]["Headrace"]["clips_per_second"] > 0


def test_the_example_of_robot_episodes(tmp_path):
    pattern = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
    features = {
        "action": {"dtype": "float32"},
        "top": {"dtype": "video"},
        "arm": {"dtype": "video"},
    }
    (tmp_path / "meta").mkdir()
    info = {"video_path": pattern, "chunks_size": 1000, "features": features}
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    (tmp_path / "data/chunk-000").mkdir(parents=True)
    for episode in range(2):
        levels = [100 * episode + 10 * i for i in range(6)]
        columns = {"action": levels, "observation.state": levels, "episode_index": [episode] * 6}
        table = pa.table({**columns, "timestamp": np.arange(6, dtype="f4") / 10})
        pq.write_table(table, tmp_path / f"data/chunk-000/episode_{episode:06}.parquet")
        for camera, offset in (("top", 0), ("arm", 50)):
            path = tmp_path / pattern.format(
                episode_chunk=0, video_key=camera, episode_index=episode
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            gray = f"-vf geq=16+({100 * episode + offset}+10*N)*219/255:128:128"
            shutil.copy(encode("a.mp4", f"{gray} {AV1}", frames=6), path)

    steps = runpy.run_path(str(Path(__file__).parents[2] / "examples/robot_episodes.py"))["steps"]
    pipe = steps(tmp_path, "cpu", batch_size=12, num_threads=2)
    (batch,) = headrace.Loader(pipe, shuffle=True, framework="numpy")
    assert batch["top"].shape == (12, 3, 224, 224)
    for camera, offset in (("top", 0), ("arm", 50)):
        np.testing.assert_allclose(
            255 * batch[camera].mean((1, 2, 3)), batch["action"] + offset, atol=4
        )


@pytest.mark.gpu
def test_the_engines_take_what_they_can(monkeypatch):
    monkeypatch.setenv("HEADRACE_VIDEO_DECODERS", "engines")
    surprises = []
    for kind in KINDS:
        pipe = pipeline_of(
            lambda kind=kind: fn.experimental.readers.video(
                filenames=KINDS[kind](), sequence_length=3, stride=5, step=1, device="gpu"
            ),
            batch_size=16,
        )
        for _ in range(3):
            pipe.run()
        is_for_host = kind.startswith(("VP", "AV1", "MPEG", "Xvid", "MJPEG", "interlaced"))
        if (pipe.stats().decoded_on_cpu > 0) != is_for_host:
            surprises.append(kind)
    assert surprises == []

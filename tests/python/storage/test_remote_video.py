"""Of a video on a server, only what a clip needs is fetched."""

import numpy as np
import pytest
from stored import tar_of

from headrace import Video, fn
from helpers import apply
from videos import X264, encode


@pytest.fixture
def path():
    return encode("a.mp4", f"-vf noise=alls=60:allf=t {X264}keyint=10 -crf 10", frames=200)


def test_only_the_index_and_the_clip_are_fetched(server, path):
    server.files["a.mp4"] = path.read_bytes()
    found = Video(f"{server.url}/a.mp4", framework="numpy")[103:107]
    np.testing.assert_array_equal(found, Video(path, framework="numpy")[103:107])
    assert len(server.requests) <= 5
    assert sum(len(server.rightly(each).body) for each in server.requests) < path.stat().st_size / 4


def test_videos_in_shards(server, path):
    server.files["a.tar"] = tar_of([("0.mp4", path.read_bytes())])
    files = lambda: fn.readers.webdataset(paths=f"{server.url}/a.tar", ext="mp4")  # noqa: E731
    found = apply(lambda: fn.decoders.video(files(), clip="uniform", sequence_length=2))
    np.testing.assert_array_equal(found[0], Video(path, framework="numpy")[[0, -1]])

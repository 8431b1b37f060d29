import os
import subprocess
import sys
import time

import pytest
from stored import noise, read_files, read_shards, shard

READ = """
import sys
from stored import read_shards, shard
for _ in range(int(sys.argv[2])):
    assert read_shards(sys.argv[1]) == shard(100)[1]
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    return tmp_path / "cache"


def entries(cache):
    return [path for path in cache.glob("v1/*/*") if path.name != "used"]


def reading(server, times=1, before=()):
    server.files["a.tar"] = shard(100)[0]
    return [*before, sys.executable, "-c", READ, f"{server.url}/a.tar", str(times)]


def test_another_process_only_asks_whether_the_shard_has_changed(server, cache):
    subprocess.run(reading(server), check=True)
    server.requests.clear()
    assert read_shards(f"{server.url}/a.tar") == shard(100)[1]
    asking, *others = server.requests
    assert "if-none-match" in asking.headers
    # It may get further into the next epoch than the first did, by some single samples.
    ranges = [request.headers["range"].removeprefix("bytes=").split("-") for request in others]
    assert sum(int(last) - int(first) for first, last in ranges) < len(server.files["a.tar"]) / 3


def test_what_has_changed_is_fetched_again(server, cache):
    for seed in range(2):
        server.files["a.tar"], samples = shard(seed=seed)
        server.files["a"] = noise(2**20 + 9, seed)
        assert read_shards(f"{server.url}/a.tar") == samples
        assert read_files(f"{server.url}/a?sig=hidden") == [server.files["a"]]
    assert not any(b"hidden" in path.read_bytes() for path in entries(cache))


def test_damaged_entries_are_misses(server, cache):
    server.files["a.tar"], samples = shard(20, 300_000)
    read_shards(f"{server.url}/a.tar")
    assert len(entries(cache)) >= 8
    for i, path in enumerate(entries(cache)):
        old = path.read_bytes()
        path.write_bytes([old[:-1], b"", bytes(len(old)), bytes([old[0] ^ 1]) + old[1:]][i % 4])
    assert read_shards(f"{server.url}/a.tar") == samples


def test_ranks_share_the_limit_and_may_be_killed(server, cache, monkeypatch):
    monkeypatch.setenv("HEADRACE_CACHE_BYTES", "300000")
    with (
        subprocess.Popen(reading(server, 9999)) as killed,
        subprocess.Popen(reading(server, 3)) as one,
    ):
        try:
            assert one.wait() == 0
            while len({request.port for request in server.requests}) < 2:
                time.sleep(0.01)
        finally:
            killed.kill()
    assert read_shards(f"{server.url}/a.tar") == shard(100)[1]
    assert 50_000 < sum(path.stat().st_size for path in entries(cache)) <= 300_000


def test_a_full_disk_gives_one_warning(server, cache):
    cache.mkdir()
    mount = 'mount -t tmpfs -o size=128k none "$0" && exec "$@"'
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, str(cache)]
    if subprocess.run([*small_disk, "true"], capture_output=True).returncode:
        pytest.skip("no file system can be mounted")
    result = subprocess.run(reading(server, 2, small_disk), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("No space left on device") == 1

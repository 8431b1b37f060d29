"""Two ranks read a mixture from S3, outlive the server, are killed, and resume as three."""

import io
import json
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import servers
from PIL import Image
from stored import noise, tar_of

from helpers import kill_with_children, start_torchrun

WEB, CURATED = 280, 120


def jpeg(number):
    """Padded, so that a shard has many blocks."""
    Image.new("RGB", (32, 24), (number % 256, 0, 0)).save(file := io.BytesIO(), "jpeg")
    return file.getvalue() + noise(150_000, number)


def objects():
    for first in range(0, WEB, 70):
        members = [
            member
            for i in range(first, first + 70)
            for member in (
                (f"{i}.jpg", jpeg(i)),
                (f"{i}.json", json.dumps({"id": i}).encode()),
                (f"{i}.txt", f"photo № {i}".encode()),
            )
        ]
        yield f"web/{first}.tar", tar_of(members)
    for first in range(WEB, WEB + CURATED, 60):
        rows = [
            {"image": {"bytes": jpeg(i), "path": None}, "caption": f"photo № {i}", "id": i}
            for i in range(first, first + 60)
        ]
        pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO(), row_group_size=6)
        yield f"curated/{first}.parquet", file.getvalue()


def start(folder, ranks):
    return start_torchrun(folder, ranks, Path(__file__).with_name("clip_training.py"))


@pytest.mark.timeout(500)
def test_no_sample_is_lost_or_repeated(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    for step in (2, 25):
        (tmp_path / f"hold-{step}").touch()
    with tempfile.TemporaryDirectory() as home, servers.Relay(Path(home, "s3")) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", servers.KEY_ID)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", servers.SECRET)
        monkeypatch.setenv("HEADRACE_STORAGE_TIMEOUT", "200")
        training = None
        try:
            with servers.seaweedfs(Path(home)):
                servers.upload(relay.url, "data", objects())
                training = start(tmp_path, 2)
                assert "2\n" in training.stdout

            # Training goes on into blocks that it does not have yet.
            relay.was_refused.clear()
            (tmp_path / "hold-2").unlink()
            assert relay.was_refused.wait(60)
            with servers.seaweedfs(Path(home)):
                assert "25\n" in training.stdout
                kill_with_children(training)
                assert len(torch.load(tmp_path / "checkpoint.pt")["seen"]) == 250
                training = start(tmp_path, 3)
                training.communicate()
                assert training.returncode == 0
        except servers.UnavailableError as error:
            pytest.skip(str(error))
        finally:
            if training and training.poll() is None:
                kill_with_children(training)

    seen = torch.load(tmp_path / "checkpoint.pt")["seen"]
    assert sorted(seen) == [(i, f"photo № {i}") for i in range(WEB + CURATED)]

"""No test here may reach another host, whatever this machine's environment says."""

import contextlib
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import servers
from proxy import Proxy, passing_to

NOWHERE = "http://127.0.0.1:1"
SETTINGS = ("AWS_", "HF_", "HUGGING_", "GOOGLE_", "CLOUD", "DALI_S3", "DALI_GCS", "HEADRACE_CACHE")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(SETTINGS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("XDG_CACHE_HOME", "CURL_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_ENDPOINT_URL", "DALI_GCS_ENDPOINT_URL", "HF_ENDPOINT"):
        monkeypatch.setenv(name, NOWHERE)
    for name in ("AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK"):
        monkeypatch.setenv(name, "true")
    for name in ("GCE_METADATA_HOST", "GCE_METADATA_IP"):
        monkeypatch.setenv(name, NOWHERE.removeprefix("http://"))
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def server():
    """Serves its `files`."""
    with Proxy() as proxy:
        yield proxy


@contextlib.contextmanager
def _home_of_a_server():
    try:
        with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
            yield Path(folder)
    except servers.UnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def nginx(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    with (
        _home_of_a_server() as home,
        servers.nginx(home, root),
        servers.Relay(home / "http") as plain,
        servers.Relay(home / "https") as secure,
    ):
        https, certificate = f"https://127.0.0.1:{secure.port}", str(home / "certificate.pem")
        yield SimpleNamespace(root=root, http=plain.url, https=https, certificate=certificate)


@pytest.fixture(scope="session")
def seaweedfs():
    pytest.importorskip("botocore")
    with _home_of_a_server() as home, servers.seaweedfs(home) as path, servers.Relay(path) as relay:
        yield relay


@pytest.fixture
def s3(seaweedfs, monkeypatch):
    """A proxy in front of the S3 server. Its `put` stores objects in the bucket "data"."""
    with Proxy(passing_to(seaweedfs.path)) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", servers.KEY_ID)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", servers.SECRET)
        proxy.put = lambda objects: servers.upload(seaweedfs.url, "data", objects.items())
        yield proxy

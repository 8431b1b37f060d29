"""S3 against SeaweedFS, and against stand-ins what only AWS, Google and Hugging Face do."""

import json
import sys
from urllib.parse import quote

import pytest
from proxy import Answer, Proxy, part_of
from servers import KEY_ID, SECRET
from stored import read_files, read_shards, shard

from headrace import errors


@pytest.fixture
def no_variables(s3, monkeypatch, tmp_path):
    s3.put({"a": b"a"})
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    (tmp_path / ".aws").mkdir()
    return tmp_path / ".aws"


def test_a_listing_of_several_pages(s3):
    names = [f"{i:04}.jpg" for i in range(1003)]
    s3.put({f"pages/a/{name}": b"" for name in names} | {"pages/a/1002.jpg": b"last"})
    assert read_files("s3://data/pages/*/1*2.jpg") == [b"last"]
    assert any("continuation-token" in request.query for request in s3.requests)


def test_missing_things(s3):
    s3.put({"a": b"a"})
    with pytest.raises(FileNotFoundError, match=r"s3://data/gone.*NoSuchKey"):
        read_files("s3://data/gone")
    with pytest.raises(FileNotFoundError, match=r"s3://data/gone.*no object's name begins so"):
        read_files(file_root="s3://data/gone")
    with pytest.raises(FileNotFoundError, match="s3://gone/a"):
        read_files("s3://gone/a")
    for url in ("s3://", "s3://user@host/a", "s3://../a", "s3://data/../other/a"):
        with pytest.raises(ValueError, match="bucket"):
            read_files(url)


def test_refused_keys_are_not_shown(s3, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    with pytest.raises(errors.ReadError, match=r"s3://data/a.*SignatureDoesNotMatch") as raised:
        read_files("s3://data/a")
    assert "wrong-secret" not in str(raised.value)
    assert KEY_ID not in str(raised.value)


def test_no_credentials(no_variables):
    with pytest.raises(errors.ReadError, match="no credentials were found"):
        read_files("s3://data/a")


def test_shared_files_without_botocore(no_variables, s3, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore.session", None)
    monkeypatch.setenv("AWS_PROFILE", "work")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")  # were the file not read
    (no_variables / "config").write_text(
        f"[default]\nregion=a\n[profile work]\r\nregion = eu-west-3\r\nendpoint_url = {s3.url}/"
    )
    (no_variables / "credentials").write_text(
        f"[work]\naws_access_key_id = {KEY_ID}\n# a comment\naws_secret_access_key={SECRET}\n"
    )
    assert read_files("s3://data/a") == [b"a"]
    assert "/eu-west-3/s3/" in s3.requests[0].headers["authorization"]


def test_botocore_finds_other_credentials(no_variables, monkeypatch):
    keys = {"Version": 1, "AccessKeyId": KEY_ID, "SecretAccessKey": SECRET}
    (no_variables / "keys").write_text(json.dumps(keys))
    (no_variables / "config").write_text(f"[default]\ncredential_process = cat {no_variables}/keys")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(no_variables / "config"))
    assert read_files("s3://data/a") == [b"a"]


def test_a_session_token_is_signed_and_the_region_is_learned(server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
        monkeypatch.setenv(f"AWS_{name}", name.lower())
    server.answer = lambda request: (
        part_of(b"a", request)
        if "/eu-north-1/" in request.headers["authorization"]
        else Answer(301, {"x-amz-bucket-region": "eu-north-1"})
    )
    assert read_files("s3://elsewhere/a") == [b"a"]
    assert server.requests[-1].headers["x-amz-security-token"] == "session_token"
    assert ";x-amz-security-token" in server.requests[-1].headers["authorization"]


def test_google_cloud_storage(server, monkeypatch, tmp_path):
    pytest.importorskip("google.auth.transport.requests")
    (tmp_path / "subject").write_text("subject")
    account = {
        "type": "external_account",
        "audience": "audience",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{server.url}/token",
        "credential_source": {"file": str(tmp_path / "subject")},
    }
    (tmp_path / "account.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    monkeypatch.setenv("DALI_GCS_ENDPOINT_URL", server.url)
    server.files["bucket/set/a&b.tar"], samples = shard()

    def answer(request):
        if request.path == "/token":
            return Answer(200, body=b'{"access_token": "made-up", "expires_in": 3600}')
        if request.headers.get("authorization") != "Bearer made-up":
            return Answer(401)
        if request.query.get("prefix") != "set/":
            return server.rightly(request)
        keys = (
            b"<Contents><Key>set/</Key></Contents><Contents><Key>set/a&amp;b.tar</Key></Contents>"
        )
        return Answer(200, body=b"<ListBucketResult>%s</ListBucketResult>" % keys)

    server.answer = answer
    assert read_shards("gs://bucket/set/*.tar") == samples
    monkeypatch.setenv("DALI_GCS_ANONYMOUS", "1")
    with pytest.raises(errors.ReadError, match=r"gs://bucket/a.*no credentials were sent"):
        read_files("gs://bucket/a")
    monkeypatch.setenv("DALI_GCS_VERIFY_CHECKSUMS", "1")
    with pytest.raises(errors.ReadError, match="DALI_GCS_VERIFY_CHECKSUMS is not supported"):
        read_files("gs://bucket/a")


@pytest.mark.parametrize("revision", ["main", "refs/convert/parquet"])
def test_the_hub(server, monkeypatch, tmp_path, revision):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    (tmp_path / ".cache/huggingface").mkdir(parents=True)
    (tmp_path / ".cache/huggingface/token").write_text("hf_made_up\n")
    shards = [shard(seed=seed) for seed in range(2)]

    def answer(request):
        assert request.headers["authorization"] == "Bearer hf_made_up"
        tree = f"/api/datasets/me/set/tree/{quote(revision, safe='')}/train"
        if request.target.partition("?")[0] == tree:
            page = int(request.query.get("cursor", 0))
            link = {} if page else {"link": f'<{store.url}{tree}?cursor=1>; rel="next"'}
            entries = [{"type": "file", "size": 1, "path": f"train/{page}.tar", "lfs": {}}]
            return Answer(200, link, json.dumps(entries).encode())
        name = request.path.removeprefix(f"/datasets/me/set/resolve/{revision}/train/")
        location = {"location": f"{store.url}/{name}?Signature=1"}
        return Answer(302, location) if name in store.files else Answer(404)

    with Proxy() as store:
        store.files = {f"{i}.tar": archive for i, (archive, _) in enumerate(shards)}
        server.answer = answer
        at = "" if revision == "main" else f"@{revision}"
        assert read_shards(f"hf://datasets/me/set{at}/train/*.tar") == shards[0][1] + shards[1][1]
    assert not any("authorization" in request.headers for request in store.requests)
    # The Hub counts requests, so it is asked only once where each shard is.
    assert sum(request.path.endswith("/0.tar") for request in server.requests) == 1

    with pytest.raises(ValueError, match="not of the form"):
        read_files("hf://datasets/me")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(errors.ReadError, match="HF_HUB_OFFLINE"):
        read_files("hf://datasets/me/set/a")

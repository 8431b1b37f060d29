"""Passwords, tokens and signatures go to their own server, and nowhere else."""

import base64

import pytest
from proxy import Answer, Proxy
from stored import read_files, read_shards, shard, shard_reader

from headrace import Loader, Pipeline, errors, fn
from helpers import headrace_command, pipeline_of

HIDDEN = "hunter" + "2"


def signed(server, name, signature=HIDDEN):
    return server.url.replace("//", f"//me:{HIDDEN}@") + f"/{name}?X-Amz-Signature={signature}/a"


def test_they_reach_the_server_but_not_the_outputs(server, tmp_path):
    server.files.update({"a.tar": shard()[0], "a b": b"a"})
    urls = signed(server, "a.tar"), signed(server, "a b"), signed(server, "gone too")
    pipe = pipeline_of(
        lambda: (shard_reader(urls[0])[0], fn.readers.file(files=urls[1:])[0]), on_error="skip"
    )
    with pytest.warns(RuntimeWarning) as warned, pipe.record_trace(tmp_path / "trace.json"):
        parts, files = pipe.run()
    assert parts[0].source_info().startswith(f"{server.url}/a.tar:")
    assert parts[0].source_info().endswith(".bin")
    assert files[0].source_info() == f"{server.url}/a b"
    shown = [*map(str, warned), pipe.skipped_samples(), pipe.stats(), pipe.explain()]
    assert HIDDEN not in str([*map(str, shown), (tmp_path / "trace.json").read_text()])
    assert server.requests[0].query == {"X-Amz-Signature": f"{HIDDEN}/a"}
    password = base64.b64encode(f"me:{HIDDEN}".encode()).decode()
    assert server.requests[0].headers["authorization"] == f"Basic {password}"


def test_errors_leave_them_out_of_the_users_line_too(server):
    server.files["bad.tar"] = b"x" * 2000
    with pytest.raises(errors.Error, match=r'/bad\.tar"') as raised:
        read_shards(signed(server, "bad.tar"))
    assert HIDDEN not in str(raised.value)
    with Pipeline(batch_size=1, num_threads=1) as pipe:
        pipe.set_outputs(fn.readers.file(file_root="http://127.0.0.1:1/?sig=hunter2")[0])
    with pytest.raises(ValueError, match="file_root=") as raised:
        pipe.build()
    assert HIDDEN not in str(raised.value)
    for tool in ("scan", "wds2idx"):
        result = headrace_command(tool, signed(server, "bad.tar"))
        assert "bad.tar" in result.stderr
        assert HIDDEN not in result.stdout + result.stderr


def test_they_are_never_saved(server):
    for url in (f"{server.url}/a?token={HIDDEN}", f"sftp://me:{HIDDEN}@127.0.0.1/a"):
        with pytest.raises(ValueError, match="`files` has a URL with a password or a signature"):
            pipeline_of(lambda url=url: fn.readers.file(files=[url])[0]).serialize()
    server.files["a"] = b"a"
    harmless = f"{server.url}/a?download=true"
    saved = pipeline_of(lambda: fn.readers.file(files=[harmless])[0]).serialize()
    assert Pipeline.deserialize(saved).run()[0].at(0).tobytes() == b"a"


@pytest.mark.parametrize("reader", [shard_reader, lambda url: fn.readers.file(files=[url])])
def test_a_state_outlives_the_signature(server, reader):
    server.files["a.tar"] = shard()[0]

    def loader_for(signature):
        url = signed(server, "a.tar", signature)
        return Loader(pipeline_of(lambda: reader(url)[0]), framework=None)

    loaders = [loader_for(HIDDEN), loader_for("another")]
    state = loaders[0].state_dict()
    loaders[1].load_state_dict(state)
    assert HIDDEN not in str(state)


@pytest.mark.parametrize("prefix", ["http:", ""])
def test_a_redirect_to_another_host_gets_none(server, monkeypatch, prefix):
    for name in ("AWS_ENDPOINT_URL", "DALI_GCS_ENDPOINT_URL", "HF_ENDPOINT"):
        monkeypatch.setenv(name, server.url)
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
        monkeypatch.setenv(f"AWS_{name}", HIDDEN)
    monkeypatch.setenv("HF_TOKEN", HIDDEN)
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", HIDDEN)
    with Proxy() as other:
        other.files["a"] = b"a"
        server.answer = lambda _: Answer(307, {"location": f"{prefix}//127.0.0.1:{other.port}/a"})
        urls = signed(server, "a"), "s3://bucket/a", "gs://bucket/a", "hf://me/model/a"
        assert read_files(*urls) == [b"a"] * 4
    assert all("authorization" in request.headers for request in server.requests)
    for request in other.requests:
        assert (request.target, *sorted(request.headers)) == (
            "/a", "accept", "host", "range", "user-agent",
        )  # fmt: skip


def test_a_redirect_whose_signature_has_expired_is_asked_for_again(server):
    with Proxy() as store:
        store.files["a.tar"], samples = shard(24, 600_000)

        def age():
            return str(len(store.requests) // 8)

        server.answer = lambda _: Answer(302, {"location": f"{store.url}/a.tar?sig={age()}"})
        store.answer = lambda request: (
            store.rightly(request) if int(request.query["sig"]) >= int(age()) - 1 else Answer(403)
        )
        assert read_shards([f"{server.url}/a.tar"] * 2) == samples * 2
    assert 2 < len(server.requests) < len(store.requests) / 2

"""What may pass is tried again and loses nothing. What does not is raised, with URL and cause."""

import os
import random
import signal
import subprocess
import sys
import threading
import time

import pytest
from proxy import Answer, Proxy
from stored import noise, read_files, read_shards, shard, shard_reader

from headrace import errors, fn
from helpers import pipeline_of

FAULTS = {
    "reset": Answer(0, fault="reset"),
    "stall": Answer(0, fault="stall"),
    "429": Answer(429, {"retry-after": "0"}),
    "503": Answer(503, body=b"<Error><Code>SlowDown</Code></Error>"),
}


def skipping(*urls, **options):
    return pipeline_of(lambda: fn.readers.file(files=list(urls))[0], on_error="skip", **options)


def test_random_faults_lose_nothing(s3):
    archive, samples = shard(30, 20_000)
    s3.put({"faults/a.tar": archive, "faults/large": noise(3_000_000)})
    draws = random.Random(1)

    def answer(request):
        fault = draws.choice(["reset", "429", "503", "short", *[""] * 8])
        return FAULTS.get(fault) or s3.rightly(request)._replace(fault=fault)

    s3.answer = answer
    assert read_shards("s3://data/faults/*.tar") == samples
    assert read_files("s3://data/faults/large") == [noise(3_000_000)]


@pytest.mark.parametrize("fault", ["short", "stall in body"])
def test_a_body_that_breaks_off_goes_on_where_it_ended(server, monkeypatch, fault):
    monkeypatch.setenv("HEADRACE_STORAGE_TIMEOUT", "4")
    server.files["a"] = content = noise(2**20 + 1000)
    server.answer = lambda request: server.rightly(request)._replace(
        fault=fault if request.headers["range"].startswith(f"bytes={2**20}-") else ""
    )
    assert read_files(f"{server.url}/a") == [content]
    assert f"bytes={2**20 + 500}-{2**20 + 999}" in [r.headers["range"] for r in server.requests]


def test_a_server_that_comes_back():
    with Proxy() as gone:
        pass
    pipe, servers = skipping(f"{gone.url}/a"), []

    def start():
        servers.append(Proxy(lambda _: Answer(200, body=b"back"), gone.port))

    threading.Timer(0.5, start).start()
    assert pipe.run()[0].at(0).tobytes() == b"back"
    del pipe
    servers[0].__exit__()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("reset", "reset"), ("stall", "silent for 0.25 s"), ("429", "429"), ("503", "503, SlowDown")],
)
def test_a_failing_server_is_raised_even_when_skipping(server, monkeypatch, fault, cause):
    monkeypatch.setenv("HEADRACE_STORAGE_TIMEOUT", "1")
    server.answer = lambda _: FAULTS[fault]
    pipe = skipping(f"{server.url}/a", batch_size=4000, prefetch_queue_depth=1)
    with pytest.raises(errors.ReadError, match=f"{server.url}/a.*{cause}.*gave up after 1 s"):
        pipe.run()
    assert len(server.requests) < 1000  # the batch's other reads did not each start anew

    server.answer = lambda _: Answer(200, body=b"well")
    assert read_files(f"{server.url}/a") == [b"well"]


def test_a_missing_object_is_skipped_but_a_refusal_is_not(server):
    server.files["a"] = b"a"
    with pytest.warns(RuntimeWarning, match="gone.*no such object"):
        (batch,) = skipping(f"{server.url}/gone", f"{server.url}/a").run()
    assert [batch.at(i).tobytes() for i in range(2)] == [b"a", b"a"]
    server.answer = lambda _: Answer(403)
    with pytest.raises(errors.ReadError, match="access is refused"):
        skipping(f"{server.url}/a").run()


@pytest.mark.parametrize("new", [shard(seed=1)[0], b"shorter"], ids=["same size", "shorter"])
def test_an_object_that_changes(s3, new):
    s3.put({"changing.tar": shard()[0]})
    pipe = pipeline_of(lambda: shard_reader("s3://data/changing.tar")[0])
    pipe.build()
    s3.put({"changing.tar": new})
    with pytest.raises(errors.ReadError, match=r"s3://data/changing\.tar.*has changed"):
        pipe.run()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(206, {"content-range": "bytes 1-2/9"}, b"bc"), "sent the range"),
        (Answer(206, {"content-range": "bytes 0-1/9"}, b"abc"), "sent the range"),
        (Answer(206, body=b"abc"), "sent the range"),
        (Answer(200, {"content-length": 2**40}, b"abc"), "HEADRACE_MAX_RECORD_BYTES"),
        (Answer(206, {"content-range": f"bytes 0-1/{2**40}"}, b"ab"), "HEADRACE_MAX_RECORD_BYTES"),
        (Answer(302, {"location": "/a"}), "too many redirects"),
        (Answer(302, {"location": "file:///dev/null"}), "not safe to follow"),
        (Answer(204), "answers with HTTP 204"),
    ],
)
def test_wrong_answers(server, answer, cause):
    server.answer = lambda _: answer
    with pytest.raises(errors.Error, match=f"{server.url}/a.*{cause}"):
        read_files(f"{server.url}/a")


def wait_for_a_request(server):
    while not server.requests:
        time.sleep(0.01)


def test_destroying_the_pipeline_ends_its_requests(server, monkeypatch):
    monkeypatch.setenv("HEADRACE_STORAGE_TIMEOUT", "9999")
    server.answer = lambda _: FAULTS["stall"]
    pipe = skipping(f"{server.url}/a")
    pipe.schedule_run()
    wait_for_a_request(server)
    del pipe
    assert server.was_hung_up_on.wait(30)


@pytest.mark.parametrize(
    "call",
    [
        "pipeline_def(lambda: fn.readers.file(files=url)[0])(batch_size=2, num_threads=2).run()",
        "pipeline_def(lambda: fn.readers.mxnet(path=url)[0])(batch_size=2, num_threads=2).build()",
        "dynamic.readers.MXNet(path=url).next_epoch(batch_size=2).__next__()",
        "cli.main(['wds2idx', url, '/dev/null'])",
    ],
)
def test_ctrl_c_ends_the_wait(server, monkeypatch, call):
    monkeypatch.setenv("HEADRACE_STORAGE_TIMEOUT", "9999")
    server.answer = lambda _: FAULTS["stall"]
    script = "from headrace import cli, fn, pipeline_def; from headrace.experimental import dynamic"
    script += f"; url = '{server.url}/a'; {call}"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        while not server.requests:
            assert process.poll() is None, process.stderr.read().decode()
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) in (-signal.SIGINT, 128 + signal.SIGINT)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_connections_of_its_own(server):
    server.files.update(parent=b"parent", child=b"child")
    assert read_files(f"{server.url}/parent") == [b"parent"]
    if (child := os.fork()) == 0:
        try:
            os._exit(read_files(f"{server.url}/child") != [b"child"])
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert read_files(f"{server.url}/parent") == [b"parent"]
    ports = [{r.port for r in server.requests if r.path == path} for path in ("/parent", "/child")]
    assert ports[0].isdisjoint(ports[1])


def test_the_profile_blames_the_network(server):
    server.files["a"] = b"a"
    server.answer = lambda request: time.sleep(0.03) or server.rightly(request)
    pipe = skipping(f"{server.url}/a", batch_size=8)
    for _ in range(12):
        pipe.run()
    assert "The network is the bottleneck" in str(pipe.stats())

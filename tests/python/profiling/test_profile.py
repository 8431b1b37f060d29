"""The command `headrace profile`."""

import json
import shutil
import subprocess

import pytest
from commands import headrace_on

from headrace.cli import main
from numbered_images import write_numbered_images

ENDLESS = """
pipe = pipeline_def(fn.random.coin_flip)(batch_size=2, num_threads=1)
print("arguments:", sys.argv[1:], __name__)
try:
    while True:
        pipe.run()
finally:
    print("cleaned up")
"""

SLOW_READS = """
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>
ssize_t pread(int file, void* to, size_t size, off_t offset) {
  usleep(60000);
  return syscall(SYS_pread64, file, to, size, offset);
}
"""


def test_it_stops_the_script_and_writes_a_report_and_a_trace(tmp_path):
    options = ["--batches", "5", "--trace", "t.json"]
    done = headrace_on(tmp_path, ENDLESS, "profile", *options, arguments=["--json", "x"])
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("arguments: ['--json', 'x'] __main__\ncleaned up\n")
    assert "fn.random.coin_flip" in done.stdout and "\x1b" not in done.stdout
    assert "the bottleneck" in done.stdout.splitlines()[-1]
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sum(event["name"] == "waiting for a batch" for event in events) == 5


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_slow_storage(tmp_path):
    library = str(tmp_path / "slow.so")
    compiler = ["cc", "-shared", "-fPIC", "-o", library, "-xc", "-"]
    subprocess.run(compiler, input=SLOW_READS, text=True, check=True)
    script = f"""
        files = {[str(path) for path in write_numbered_images(tmp_path)]}
        graph = lambda: fn.decoders.image(fn.readers.file(files=files)[0])
        pipe = pipeline_def(graph)(batch_size=4, num_threads=2)
        for _ in range(8):
            print(pipe.run()[0].shape())
        del pipe
    """
    done = headrace_on(tmp_path, script, "profile", "--json", LD_PRELOAD=library)
    (pipeline,) = json.loads(done.stdout)["pipelines"]
    assert pipeline["bottleneck"] == "storage" and "faster disk" in pipeline["diagnosis"]


@pytest.mark.parametrize(
    "ending, status", [("sys.exit(3)", 3), ("1 / 0", 1), ("raise KeyboardInterrupt", 130)]
)
def test_a_script_that_ends_badly_keeps_its_status_and_gets_its_report(tmp_path, ending, status):
    done = headrace_on(tmp_path, ENDLESS.replace("run()", f"run(); {ending}"), "profile")
    assert done.returncode == status and "Pipeline 1" in done.stdout
    assert ("ZeroDivisionError" in done.stderr) == (status == 1) and "runpy" not in done.stderr


def test_a_script_that_takes_batches_on_another_thread_is_stopped(tmp_path):
    script = """
        import threading
        pipe = pipeline_def(fn.random.coin_flip)(batch_size=2, num_threads=1)
        threading.Thread(target=all, args=[iter(pipe.run, 0)]).start()
        time.sleep(1000)
    """
    done = headrace_on(tmp_path, script, "profile", "--batches", "3")
    assert (done.returncode, done.stderr) == (0, "") and "Pipeline 1" in done.stdout


def test_a_script_without_a_pipeline(tmp_path):
    done = headrace_on(tmp_path, "", "profile")
    assert (done.returncode, done.stdout) == (1, "") and "before a pipeline gave" in done.stderr


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("profile absent.py", 127, "absent.py: no such script"),
        ("profile --batches 0 a.py", 2, "not a positive whole number"),
        ("profile --trace a.py a.py", 2, "a.py exists, and this command did not write it"),
        ("profile --trace no/t.json a.py", 2, "cannot be written"),
        ("preview -o a.py a.py", 2, "a.py exists, and this command did not write it"),
        ("preview -n 65 a.py", 2, "at most 64"),
        ("preview", 2, "name a script"),
    ],
)
def test_refusals(tmp_path, monkeypatch, capsys, words, status, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").write_text("precious")
    with pytest.raises(SystemExit) as ending:
        main(words.split())
    assert ending.value.code == status and message in capsys.readouterr().err
    assert (tmp_path / "a.py").read_text() == "precious"

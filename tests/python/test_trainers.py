"""The loaders on two ranks of the real training frameworks, resumed at every step."""

import importlib.util
import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from numbered_images import COUNT, write_numbered_images

SCRIPTS = Path(__file__).parent / "trainers"


def environment():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"HF_HUB_OFFLINE": "1", "JAX_PLATFORMS": "cpu", "OMP_NUM_THREADS": "1"}
    return os.environ | shared


def commands(framework, loader, port):
    """Each process's command line, and its own variables."""
    script = [sys.executable, SCRIPTS / f"with_{framework}.py"]
    if loader == "DataLoader":
        script[1:] = [SCRIPTS / "data_loader.py", framework]
    if framework == "lightning":
        return [(script, {})]
    if framework == "jax":
        return [([*script, f"127.0.0.1:{port}", str(rank)], {}) for rank in range(2)]
    sizes = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    return [(script, {"RANK": rank, "LOCAL_RANK": rank, **sizes}) for rank in "01"]


@pytest.mark.timeout(300)
@pytest.mark.parametrize(
    ("framework", "loader"),
    [
        *((name, "Loader") for name in ("lightning", "accelerate", "transformers", "jax")),
        *((name, "DataLoader") for name in ("lightning", "accelerate")),
    ],
)
def test_a_resumed_run_sees_the_batches_of_an_unbroken_one(tmp_path, framework, loader):
    if importlib.util.find_spec(framework) is None:
        pytest.skip(f"no {framework}")
    write_numbered_images(tmp_path)
    shared = environment()
    processes = [
        subprocess.Popen(command, cwd=tmp_path, env=shared | own)
        for command, own in commands(framework, loader, shared["MASTER_PORT"])
    ]
    try:
        assert not any(process.wait() for process in processes)
    finally:
        for process in processes:
            process.kill()

    ranks = [json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in range(2)]
    steps = zip(*(rank["unbroken"] for rank in ranks), strict=True)
    order = [label for step in steps for _, labels in step for label in labels]
    epochs = [order[start : start + COUNT] for start in range(0, len(order), COUNT)]
    assert list(map(sorted, epochs)) == [list(range(COUNT))] * 3
    assert epochs[0] != epochs[1] != epochs[2]
    for rank in ranks:
        assert len(rank["resumed"]) >= 8
        for done, batches in rank["resumed"]:
            assert batches == rank["unbroken"][done:], f"resumed after {done} steps"


def steps_of_killed_runs(folder, deaths):
    folder.mkdir()
    write_numbered_images(folder)
    for step in (*deaths, -1):
        command = [sys.executable, SCRIPTS / "killed_lightning.py", str(step)]
        ended = subprocess.run(command, cwd=folder, env=environment(), start_new_session=True)
        assert ended.returncode == (0 if step < 0 else -signal.SIGKILL)
    logs = ((folder / f"rank{rank}.log").read_text().splitlines() for rank in range(2))
    return [list(map(json.loads, lines)) for lines in logs]


@pytest.mark.timeout(600)
def test_lightning_is_killed_and_goes_on(tmp_path):
    """An epoch has three steps. The step in which the ranks die is taken again."""
    if importlib.util.find_spec("lightning") is None:
        pytest.skip("no lightning")
    deaths = range(9) if os.environ.get("HEADRACE_TEST_THOROUGH") else (2, 3, 7)
    unbroken = steps_of_killed_runs(tmp_path / "unbroken", ())
    killed = steps_of_killed_runs(tmp_path / "killed", deaths)
    assert killed == [[steps[i] for i in sorted([*range(9), *deaths])] for steps in unbroken]

"""Samples a second of the pipelines in examples/pipelines, on stand-in data.

    headrace run benchmarks/examples.py --peer /path/to/python/with/dali
    headrace run benchmarks/examples.py --device gpu --threads 16

Each has two rates: by the clock, and by processor time, which other work disturbs less.
"""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "pipelines"))
from stand_in_data import StandIns

# What makes its data, and its batch size on each device.
EXAMPLES = {
    "detection": (StandIns.detection, {"cpu": 16, "gpu": 128}),
    "segmentation": (StandIns.segmentation, {"cpu": 8, "gpu": 64}),
    "volumes": (StandIns.volumes, {"cpu": 2, "gpu": 8}),
    "simclr": (StandIns.classification, {"cpu": 16, "gpu": 256}),
    "speech": (StandIns.speech, {"cpu": 16, "gpu": 128}),
}
WARM_UP = 4  # batches


def wait_for(outputs: Any) -> None:
    """A batch that is only queued on a stream does not count."""
    outputs[0][0].as_cpu()


def measure(name: str, data: Path, options: argparse.Namespace) -> tuple[float, float]:
    batch = EXAMPLES[name][1][options.device]
    pipe = getattr(importlib.import_module(name), f"{name}_pipeline")(
        data / name,
        options.device,
        batch_size=batch,
        num_threads=options.threads,
        device_id=0 if options.device == "gpu" else None,
        seed=1,
    )
    for _ in range(WARM_UP):
        wait_for(pipe.run())
    batches, start, processor_start = 1, time.perf_counter(), time.process_time()
    while time.perf_counter() - start < options.seconds or batches < WARM_UP:
        pipe.run()
        batches += 1
    wait_for(pipe.run())
    clock, processor = time.perf_counter() - start, time.process_time() - processor_start
    return batches * batch / clock, batches * batch / processor


def measure_peer(name: str, data: Path, options: argparse.Namespace) -> list[float]:
    settings = [f"--{key}={getattr(options, key)}" for key in ("device", "threads", "seconds")]
    # -E keeps `headrace run` from reaching the peer.
    command = [options.peer, "-E", __file__, name, f"--json-on={data}", *settings]
    return json.loads(subprocess.check_output(command))


def report(name: str, data: Path, options: argparse.Namespace) -> None:
    rates = measure(name, data, options)
    print(f"{name:14}{rates[0]:10.1f} a second{rates[1]:10.1f} a processor second", flush=True)
    if options.peer:
        peer = measure_peer(name, data, options)
        print(f"{'  on DALI':14}{peer[0]:10.1f}{peer[1]:19.1f}")
        print(f"{'  ratio':14}{rates[0] / peer[0]:10.2f}{rates[1] / peer[1]:19.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(EXAMPLES), help=", ".join(EXAMPLES))
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each example")
    parser.add_argument("--photos", type=Path, help="a folder of photos to make the data from")
    parser.add_argument("--peer", help="a Python that has DALI")
    parser.add_argument("--json-on", type=Path, help="print only the rates, on data made earlier")
    options = parser.parse_args()
    if unknown := set(options.names) - set(EXAMPLES):
        parser.error(f"no example is called {', '.join(sorted(unknown))}")
    if options.json_on:
        print(json.dumps(measure(options.names[0], options.json_on, options)))
        return

    with tempfile.TemporaryDirectory() as scratch:
        data, stand_ins = Path(scratch), StandIns(options.photos)
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: EXAMPLES[name][0](stand_ins, data / name), options.names))
        for name in options.names:
            report(name, data, options)


if __name__ == "__main__":
    main()

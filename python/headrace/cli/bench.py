"""Measure the usual training pipeline on your images or videos, beside DALI and torchvision."""

import argparse
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import version
from .._base.cores import default_threads
from .._base.devices import has_gpu
from .._base.text import counted, plain, size
from . import _endings

_CONTENDER = Path(__file__).parent / "_bench/contender.py"


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise ValueError(text)
        return value

    return positive_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Each library decodes, crops at random, resizes to 224, flips and normalises, in a process "
        "of its own. If the folder has only videos, a sample is a clip of 16 frames at stride 4. "
        "Exits with 1 if Headrace fails, and 2 if there are no images or videos."
    )
    add = parser.add_argument
    add("folder", metavar="FOLDER", nargs="?", type=Path, help="default: made-up images")
    add("--device", choices=["cpu", "gpu"], help="default: the GPU, if there is one")
    add("--threads", type=_positive(int), help="or worker processes; default: the cores, up to 16")
    add(
        "--batch-size", type=_positive(int), help="default: 64 on the CPU, 256 on the GPU; 16 clips"
    )
    add("--seconds", type=_positive(float), default=4, help="for each library; default: 4")
    add("--dali", metavar="PYTHON", help="a Python that has DALI; default: this one")
    add("--torchvision", metavar="PYTHON", help="a Python that has torchvision; default: this one")
    add("--json", action="store_true", help="print the results as JSON")


def _measure(python: str | None, task: dict[str, Any]) -> dict[str, Any]:
    import json
    import subprocess

    command = [python or sys.executable, str(_CONTENDER)]
    try:
        done = subprocess.run(command, input=json.dumps(task), capture_output=True, text=True)
        return dict(json.loads(done.stdout.splitlines()[-1]))
    except OSError as error:
        return {"error": f"cannot run {command[0]}: {error.strerror}"}
    except (IndexError, TypeError, ValueError):
        return {"error": f"it ended with status {done.returncode} {done.stderr.strip()[-300:]}"}


def _line(name: str, result: dict[str, Any], ours: float | None, kind: str) -> str:
    label = f"{name} {result.get('version', '')}"
    if f"{kind}s_per_second" not in result:
        cause = result.get("note") or "failed: " + " ".join(result["error"].split())[:400]
        return plain(f"{label:28}{cause}")
    rate = result[f"{kind}s_per_second"]
    ratio = f"   Headrace is {ours / rate:.1f} times as fast" if ours and name != "Headrace" else ""
    return plain(f"{label:28}{rate:9,.0f} {kind}s/s{ratio}")


def _compare(args: argparse.Namespace, files: list[Path], origin: str, kind: str = "image") -> int:
    import json

    device = args.device or ("gpu" if has_gpu() else "cpu")
    settings = {
        "device": device,
        "threads": args.threads or default_threads(),
        "batch_size": args.batch_size or (16 if kind == "clip" else 256 if device == "gpu" else 64),
        "seconds": args.seconds,
    }
    # Reading them once keeps the disk from slowing whoever comes first.
    mean_bytes = sum(len(file.read_bytes()) for file in files) / len(files)
    if not args.json:
        found = counted(len(files), "video" if kind == "clip" else "image")
        print(f"{found} {origin}, {size(mean_bytes)} on average")
        threads, batch_size = counted(settings["threads"], "thread"), settings["batch_size"]
        print(f"On the {device.upper()}, with {threads} and batches of {batch_size}\n", flush=True)

    results: dict[str, dict[str, Any]] = {}
    for name, module, python in (
        ("Headrace", "headrace", None),
        ("DALI", "nvidia.dali", args.dali),
        ("torchvision", "torchvision", args.torchvision),
    ):
        task = {**settings, "module": module, "kind": kind, "files": list(map(str, files))}
        results[name] = _measure(python, task)
        if name == "Headrace":
            results[name]["version"] = version.HEADRACE
        if not args.json:
            ours = results["Headrace"].get(f"{kind}s_per_second")
            print(_line(name, results[name], ours, kind), flush=True)
    if args.json:
        count = {"images": len(files), "pictures": len(files)}  # the second is an old name
        count = {"videos": len(files)} if kind == "clip" else count
        print(json.dumps({**count, **settings, "results": results}, indent=2))
    return 0 if f"{kind}s_per_second" in results["Headrace"] else 1


def main(args: argparse.Namespace) -> int:
    import tempfile

    from ._bench import images

    if args.folder is None:
        with tempfile.TemporaryDirectory() as folder:
            return _compare(args, images.make(Path(folder)), "made up for this")
    cause = "it has no images or videos" if args.folder.is_dir() else "there is no such folder"
    try:
        if files := images.find(args.folder):
            return _compare(args, files, f"from {plain(str(args.folder))}")
        if files := images.find(args.folder, _endings.VIDEOS)[:256]:
            return _compare(args, files, f"from {plain(str(args.folder))}", "clip")
    except (FileNotFoundError, PermissionError) as error:
        cause = f"cannot read {error.filename}: {error.strerror}"
    print(plain(f"headrace bench: {args.folder}: {cause}"), file=sys.stderr)
    return 2

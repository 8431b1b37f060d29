"""Compares plugins on Headrace and on DALI: compile time, and the cost of an empty operator."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
EXAMPLE = HERE.parent.parent / "examples/naive_histogram"

FLAGS = """
import json
from nvidia.dali import sysconfig
print(json.dumps([sysconfig.get_compile_flags(), sysconfig.get_link_flags()]))
"""

# Prints the CPU seconds of all threads for a batch, through chains of 1 and of 21 operators.
CHAINS = """
import json, sys, time
from nvidia.dali import fn, pipeline_def, plugin_manager
plugin_manager.load_library(sys.argv[1])

def seconds(length, runs=400):
    @pipeline_def(batch_size=int(sys.argv[2]), num_threads=2, device_id=None)
    def chain():
        node = fn.empty()
        for _ in range(length - 1):
            node = fn.empty(node)
        return node
    pipe, times = chain(), []
    for _ in range(4):
        start = time.process_time()
        for _ in range(runs):
            pipe.run()
        times.append((time.process_time() - start) / runs)
    return min(times)

print(json.dumps([seconds(1), seconds(21)]))
"""


def ask(python: list[str], *words: str) -> list:
    return json.loads(subprocess.check_output([*python, "-c", *words]))


def cpu_seconds(command: list[str]) -> float:
    before = os.times()
    subprocess.run(command, check=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def measure(python: list[str], cuda: Path, folder: str) -> dict[str, float]:
    compile_flags, link_flags = ask(python, FLAGS)
    flags = ["-std=c++17", "-O2", "-w", *compile_flags, f"-I{cuda}/include"]
    figures = {}
    for compiler, suffix in (("g++", "cc"), (f"{cuda}/bin/nvcc", "cu")):
        files = ["-c", f"{EXAMPLE}/naive_histogram.{suffix}", "-o", f"{folder}/example.o"]
        figures[f"compile the example's .{suffix}, s"] = cpu_seconds([compiler, *flags, *files])
    figures["compile the whole example, s"] = sum(figures.values())

    library = f"{folder}/libempty.so"
    files = [f"{HERE}/empty.cc", "-o", library]
    subprocess.run(["g++", "-shared", "-fPIC", *flags, *files, *link_flags], check=True)
    for batch_size in (1, 256):
        short, long = ask(python, CHAINS, library, str(batch_size))
        figures[f"batch of {batch_size}: one empty operator and run(), us"] = short * 1e6
        figures[f"batch of {batch_size}: each further operator, us"] = (long - short) / 20 * 1e6
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dali_python", help="an interpreter that has DALI")
    parser.add_argument("--cuda", type=Path, default=Path("/usr/local/cuda"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        aliased = [sys.executable, "-m", "headrace", "run", sys.executable]
        ours = measure(aliased, args.cuda, folder)
        theirs = measure([args.dali_python], args.cuda, folder)
    print(f"{'CPU time':52}{'Headrace':>9}{'DALI':>9}{'ratio':>7}")
    for name, figure in ours.items():
        print(f"{name:52}{figure:9.1f}{theirs[name]:9.1f}{figure / theirs[name]:7.2f}")


if __name__ == "__main__":
    main()

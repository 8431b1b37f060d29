"""Runs imagenet_rate.py on Headrace and, in turns with it, on DALI; prints a Markdown table.

    python benchmarks/imagenet.py PHOTOS --dali PYTHON_THAT_HAS_DALI
    python benchmarks/imagenet.py PHOTOS --device gpu --threads 16 --batch 256

Options that are not listed below go to imagenet_rate.py.
"""

import argparse
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

SCRIPT = Path(__file__).with_name("imagenet_rate.py")
TIME_IMPORT = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"

Figures = dict[str, float]


def run(command: Sequence[str]) -> tuple[float, float]:
    """The last word that the command prints, and its peak memory in MB."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    return float(output.split()[-1]), usage.ru_maxrss * 1024 / 1e6


def measurer(launcher: Sequence[str], module: str, options: Sequence[str]) -> Callable[[], Figures]:
    def measure() -> Figures:
        figures = {"import, ms": 1000 * run([launcher[0], "-c", TIME_IMPORT.format(module)])[0]}
        for job in ("train", "val"):
            rate, memory = run([*launcher, str(SCRIPT), *options, "--job", job])
            figures |= {f"{job}, images/s": rate, f"{job}, peak host memory, MB": memory}
        return figures

    return measure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("photos", help="a folder of *.JPEG files")
    parser.add_argument("--dali", help="a Python interpreter that has DALI")
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    args, others = parser.parse_known_args()

    options = [args.photos, *others]
    sides = {"Headrace": measurer([sys.executable, "-m", "headrace", "run"], "headrace", options)}
    if args.dali:
        sides["DALI"] = measurer([args.dali], "nvidia.dali", options)
    rounds = [{name: measure() for name, measure in sides.items()} for _ in range(args.rounds)]

    columns = ["", *sides, *(["Ratio"] if args.dali else [])]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for figure in rounds[0]["Headrace"]:
        medians = [statistics.median(each[name][figure] for each in rounds) for name in sides]
        cells = [f"{median:,.0f}" for median in medians]
        if args.dali:
            cells.append(f"{medians[0] / medians[1]:.2f}")
        print(f"| {figure} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

"""The C++ API: how long the example takes to compile, and its pipeline's rate beside Python's."""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
HEADRACE = [sys.executable, "-m", "headrace"]


def output_of(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def seconds_to_build(source: Path, program: Path) -> float:
    flags = shlex.split(output_of(*HEADRACE, "config", "--cflags", "--libs"))
    start = time.perf_counter()
    output_of("c++", "-std=c++20", "-O2", source, *flags, "-o", program)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    settings = {name: getattr(args, name) for name in ("device", "threads", "batch", "seconds")}

    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        example = HERE.parent / "examples/imagenet.cc"
        seconds = statistics.median(seconds_to_build(example, program) for _ in range(args.runs))
        print(f"the example compiles and links in {seconds:.1f} s")

        seconds_to_build(HERE / "imagenet_rate.cc", program)
        flags = [f"--{name}={value}" for name, value in settings.items()]
        commands = {
            "C++": [program, *settings.values(), *sorted(args.photos.glob("*.JPEG"))],
            "Python": [*HEADRACE, "run", HERE / "imagenet_rate.py", args.photos, *flags],
        }
        rates: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(args.runs):
            for name, command in commands.items():
                rates[name].append(float(output_of(*command).split()[-1]))

    for name, found in rates.items():
        spread = f"{min(found):,.0f} to {max(found):,.0f}"
        print(f"{name:<7} {statistics.median(found):>9,.0f} images/s ({spread})")


if __name__ == "__main__":
    main()

"""The CPU pipeline's rate when every read takes 5 ms longer, as on a network file system.

python benchmarks/slow_reads.py PHOTOS
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

DELAY = """
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>
ssize_t pread(int file, void* to, size_t size, off_t offset) {
  usleep(MICROSECONDS);
  return syscall(SYS_pread64, file, to, size, offset);
}
"""


def compile_delay(folder: str, microseconds: int) -> str:
    """A library to preload."""
    library = f"{folder}/delay.so"
    compiler = ["cc", "-shared", "-fPIC", f"-DMICROSECONDS={microseconds}", "-o", library]
    subprocess.run([*compiler, "-xc", "-"], input=DELAY, text=True, check=True)
    return library


def rate(preload: str) -> float:
    script = Path(__file__).with_name("imagenet_rate.py")
    command = [sys.executable, "-m", "headrace", "run", str(script), *sys.argv[1:]]
    output = subprocess.check_output(command, env={**os.environ, "LD_PRELOAD": preload})
    return float(output.split()[-1])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        library = compile_delay(folder, 5000)
        rounds = [(rate(""), rate(library)) for _ in range(11)]
    fast, slow = map(statistics.median, zip(*rounds, strict=True))
    print(f"{fast:,.0f} images/s; with 5 ms a read {slow:,.0f}, which is {slow / fast:.0%}")


if __name__ == "__main__":
    main()

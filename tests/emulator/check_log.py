"""usage: check_log.py LOG. Fails unless every kernel under src/ has noted in LOG that it ran."""

import re
import sys
from pathlib import Path

from translate import KERNEL

ROOT = Path(__file__).resolve().parents[2]

kernels = set()
for path in [*ROOT.glob("src/**/*.cu"), *ROOT.glob("src/**/*.cuh")]:
    text = path.read_text()
    names = re.findall(KERNEL, text)
    if len(names) != text.count("__global__"):
        sys.exit(f"{path} declares a kernel in a form that translate.py does not know")
    kernels.update(f"{path.relative_to(ROOT)} {name}" for name in names)

if missed := sorted(kernels.difference(Path(sys.argv[1]).read_text().splitlines())):
    sys.exit("no test ran these kernels:\n  " + "\n  ".join(missed))
print(f"all {len(kernels)} kernels ran")

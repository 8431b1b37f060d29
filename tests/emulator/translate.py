"""usage: translate.py IN OUT. Rewrites the CUDA syntax that no macro can, line for line."""

import re
import sys
from pathlib import Path

# A kernel's definition up to its opening brace. The group is its name.
KERNEL = r"__global__ void\s+(?:__launch_bounds__\([^()]*\)\s+)?(\w+)\([^{;]*\) \{"

RULES = {
    KERNEL: r"\g<0> static const bool logged_ = emulator::log_kernel(__FILE__, __func__);",
    r"([\w:]+(?:<[^<>;]*(?:<[^<>;]*>[^<>;]*)*>)?)(\s*)<<<(.*?)>>>": (
        r"emulator::launch([=](auto... arguments_) { \1(arguments_...); },\2 \3)"
    ),
    r"extern __shared__ (?:alignas\(\d+\) )?([\w:<>]+) (\w+)\[\];": (
        r"static \1* const \2 = reinterpret_cast<\1*>(emulator::dynamic_shared);"
    ),
    r"__shared__ (alignas\(\w+\) )?": r"\1static ",
}

if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    text = source.read_text()
    for pattern, replacement in RULES.items():
        text = re.sub(pattern, replacement, text, flags=re.DOTALL)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(f'#include <cuda_runtime.h>\n#line 1 "{source}"\n{text}')

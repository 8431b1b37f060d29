"""usage: translate.py IN.cu OUT.cc. Rewrites the CUDA syntax that no macro can, line for line."""

import re
import sys
from pathlib import Path

RULES = {
    r"([\w:]+(?:<[^<>;]*(?:<[^<>;]*>[^<>;]*)*>)?)(\s*)<<<(.*?)>>>": (
        r"emulator::launch([=](auto... arguments_) { \1(arguments_...); },\2 \3)"
    ),
    r"extern __shared__ (?:alignas\(\d+\) )?([\w:<>]+) (\w+)\[\];": (
        r"static \1* const \2 = reinterpret_cast<\1*>(emulator::dynamic_shared);"
    ),
    r"__shared__ (alignas\(\w+\) )?": r"\1static ",
}

source, target = map(Path, sys.argv[1:])
text = source.read_text()
for pattern, replacement in RULES.items():
    text = re.sub(pattern, replacement, text, flags=re.DOTALL)
target.parent.mkdir(parents=True, exist_ok=True)
target.write_text(f'#include <cuda_runtime.h>\n#line 1 "{source.name}"\n{text}')

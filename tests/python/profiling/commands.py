"""Runs `headrace` on a script that is written for the occasion."""

import os
import subprocess
import sys
import textwrap

_PRELUDE = """\
import sys, time
import numpy as np
from nvidia.dali import fn, pipeline_def, types
"""


def headrace_on(folder, source, *words, arguments=(), **environment):
    (folder / "train.py").write_text(_PRELUDE + textwrap.dedent(source))
    return subprocess.run(
        [sys.executable, "-m", "headrace", *words, "train.py", *arguments],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=100,
    )

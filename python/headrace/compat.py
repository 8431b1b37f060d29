"""Lets programs written for DALI run on Headrace without a change."""

import os
import sys

from ._startup import headrace_alias

__all__ = ["install"]


def install() -> None:
    """Makes `import nvidia.dali` give Headrace, here and in the processes started from now on.

    Call it before anything imports DALI. Child processes are reached through PYTHONPATH.
    """
    imported = sys.modules.get(headrace_alias.ALIAS)
    if imported is not None and imported is not sys.modules["headrace"]:
        raise RuntimeError("DALI is already imported; call headrace.compat.install() before that")
    headrace_alias.install()

    startup = os.path.dirname(os.path.abspath(headrace_alias.__file__))
    folders = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
    others = [folder for folder in folders if folder != startup]
    os.environ["PYTHONPATH"] = os.pathsep.join([startup, *others])

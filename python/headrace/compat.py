"""Lets programs written for DALI run on Headrace without a change."""

import os
import sys

from ._startup import headrace_alias
from .errors import BadValueError

__all__ = ["install"]

_DALI_VERSIONS = ("1.53", "2.4")


def install(dali_version: str | None = None) -> None:
    """Makes `import nvidia.dali` give Headrace, here and in the processes started from now on.

    Call it before anything imports DALI. Child processes are reached through PYTHONPATH.

    `dali_version`, "1.53" or "2.4", chooses that release's defaults and `__version__`. It does so
    by setting HEADRACE_DALI_VERSION, which is otherwise left as it is.
    """
    if dali_version is not None and str(dali_version).removesuffix(".0") not in _DALI_VERSIONS:
        raise BadValueError(f'`dali_version` must be "1.53" or "2.4", not {dali_version!r}')
    imported = sys.modules.get(headrace_alias.ALIAS)
    if imported is not None and imported is not sys.modules["headrace"]:
        raise RuntimeError("DALI is already imported; call headrace.compat.install() before that")
    headrace_alias.install()
    if dali_version is not None:
        os.environ["HEADRACE_DALI_VERSION"] = str(dali_version)

    startup = os.path.dirname(os.path.abspath(headrace_alias.__file__))
    folders = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
    others = [folder for folder in folders if folder != startup]
    os.environ["PYTHONPATH"] = os.pathsep.join([startup, *others])

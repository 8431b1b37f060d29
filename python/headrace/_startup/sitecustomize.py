"""Python runs this at start-up when `headrace run` has put its folder on PYTHONPATH."""

import os
import sys
from importlib import import_module


def _start() -> None:
    import_module("headrace_alias").install()

    # Step aside, and run the sitecustomize that this one hides.
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this_module = sys.modules.pop(__name__)
    try:
        import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this_module)


if __name__ == "sitecustomize":
    _start()

"""Finds the lines of the user's code that errors and warnings should point at."""

import sys
import warnings
from types import FrameType
from typing import Any, NamedTuple

from .. import _native

_MAX_FRAMES = 6


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    code: str


def is_ours(module_globals: dict[str, Any]) -> bool:
    return str(module_globals.get("__name__")).partition(".")[0] == "headrace"


def _user_frame() -> tuple[FrameType | None, int]:
    """The user's innermost frame, and how far it is from this function's caller."""
    frame: FrameType | None = sys._getframe(1)
    distance = 0
    while frame is not None and is_ours(frame.f_globals):
        frame, distance = frame.f_back, distance + 1
    return frame, distance


def user_stack() -> list[Frame]:
    """The user's calls that led here, from the graph's function inwards."""
    import linecache

    frames: list[Frame] = []
    frame, _ = _user_frame()
    while frame is not None and not is_ours(frame.f_globals) and len(frames) < _MAX_FRAMES:
        file, line = frame.f_code.co_filename, frame.f_lineno
        code = linecache.getline(file, line, frame.f_globals).strip()
        # The native side holds text in the file system's encoding, which may be narrow.
        encoding = sys.getfilesystemencoding()
        function, code = (
            text.encode(encoding, "backslashreplace").decode(encoding)
            for text in (frame.f_code.co_name, code)
        )
        frames.append(Frame(file, line, function, _native.without_secrets(code)))
        if function == "<module>":
            break
        frame = frame.f_back
    return frames[::-1]


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    warnings.warn(message, category, stacklevel=_user_frame()[1] + 1)


def pass_on_warnings() -> None:
    """Those that native code has gathered."""
    for message in _native.take_warnings():
        warn(message)


def without_origin(error: Exception) -> str:
    """Its message without the lines that added the operator, for a caller who wrote no graph."""
    return str(error).partition("\nThe operator was added at:")[0]


def describe_exception(error: BaseException) -> str:
    """A line that names the error, then its traceback from the user's first frame on."""
    import traceback

    start = error.__traceback__
    while start is not None and is_ours(start.tb_frame.f_globals):
        start = start.tb_next
    summary = f"{type(error).__name__}: {error}"
    if start is None:
        return summary
    return summary + "\n" + "".join(traceback.format_exception(type(error), error, start)).rstrip()

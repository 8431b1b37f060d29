"""Runs a user's script in this process, for the commands that watch its pipelines."""

import argparse
import os
import signal
import sys
import threading
from pathlib import Path
from typing import NoReturn

from .. import _native, compat
from .._base.text import plain
from .._profiling import watching
from ..errors import Error

# Exit statuses. The last three are a shell's.
NOTHING_SEEN, _BAD_FILE, CANNOT_EXECUTE, NOT_FOUND, _INTERRUPTED = 1, 2, 126, 127, 130

NO_BATCH = "the script ended before a pipeline gave a batch (other processes are not watched)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION ...] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser.add_argument(
        "--cpu", action="store_true", help="run pipelines written for the GPU on the CPU"
    )
    parser.add_argument(
        "--dali-version",
        choices=compat._DALI_VERSIONS,
        help="take the defaults and the __version__ of this release of DALI",
    )
    parser.add_argument(
        "-m", dest="is_module", action="store_true", help="run a module, as python -m does"
    )
    parser.add_argument(
        "words", nargs=argparse.REMAINDER, metavar="...", help="what to run, and its arguments"
    )


def words_of(args: argparse.Namespace) -> list[str]:
    """What to run, and its arguments."""
    words: list[str] = args.words
    return words[1:] if words[:1] == ["--"] else words


def apply_options(args: argparse.Namespace) -> None:
    """For this process and those that it starts."""
    compat.install(args.dali_version)
    if args.cpu:
        os.environ["HEADRACE_DEVICE"] = "cpu"


def count(text: str) -> int:
    """An argument's type."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def give_up(args: argparse.Namespace, message: str, status: int = _BAD_FILE) -> NoReturn:
    print(f"{args.parser.prog}: {plain(message)}", file=sys.stderr)
    raise SystemExit(status)


def is_replaceable(path: Path, signature: bytes) -> bool:
    """Whether nothing is there, or only an earlier result of the same command."""
    if not os.path.lexists(path):
        return True
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def check_output(args: argparse.Namespace, path: Path, signature: bytes) -> None:
    if not is_replaceable(path, signature):
        give_up(args, f"{path} exists, and this command did not write it; choose another name")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        give_up(args, f"{path} cannot be written: its folder is missing or read-only")


def write_output(args: argparse.Namespace, path: Path, signature: bytes, content: bytes) -> None:
    check_output(args, path, signature)  # again, now that the script has run
    try:
        _native.write_file_atomically(path, content)
    except (Error, OSError) as error:
        give_up(args, str(error))


class Script:
    def __init__(self, args: argparse.Namespace) -> None:
        self.words = words_of(args)
        if not self.words:
            args.parser.error("name a script or a module")
        if not args.is_module and not os.path.exists(self.words[0]):
            give_up(args, f"{self.words[0]}: no such script", NOT_FOUND)
        self._args = args
        self._is_stopped = False

    def run(self, watcher: watching.Watcher) -> int:
        """Returns the script's exit status, which is 0 if it was stopped."""
        apply_options(self._args)
        try:
            with watching.watched_by(watcher):
                self._execute()
        except SystemExit as ending:
            if not isinstance(ending.code, int | None):
                print(ending.code, file=sys.stderr)
                return 1
            return ending.code or 0
        except KeyboardInterrupt:
            return 0 if self._is_stopped else _INTERRUPTED
        except Exception as error:
            _print_failure(error)
            return 1
        return 0

    def stop(self) -> NoReturn:
        """Unwinds the script, from whichever of its threads takes the batches."""
        main = threading.main_thread()
        was_stopped, self._is_stopped = self._is_stopped, True
        if not was_stopped and main.ident is not None and main is not threading.current_thread():
            signal.pthread_kill(main.ident, signal.SIGINT)
        raise SystemExit(0)

    def _execute(self) -> None:
        import runpy

        target = self.words[0]
        sys.argv = list(self.words)
        if self._args.is_module:
            sys.path.insert(0, os.getcwd())
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        else:
            sys.path.insert(0, os.path.dirname(os.path.realpath(target)))
            runpy.run_path(os.path.abspath(target), run_name="__main__")


def _print_failure(error: Exception) -> None:
    """As Python would, without the frames that started the script."""
    import traceback

    start = error.__traceback__
    while start is not None and start.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        start = start.tb_next
    traceback.print_exception(type(error), error, start)

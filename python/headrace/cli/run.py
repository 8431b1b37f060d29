"""Run a script, module or command with Headrace in the place of nvidia.dali."""

import argparse
import os
import shutil
import signal
import sys
import sysconfig

from . import _script


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _script.add_arguments(parser)
    parser.usage = "%(prog)s [OPTION ...] (SCRIPT | -m MODULE | COMMAND) [ARGUMENT ...]"


def _command_line(target: str) -> list[str] | None:
    if target.endswith((".py", ".pyw", ".pyc", ".pyz")):
        return [sys.executable, target]
    # This environment's commands are found even if it has not been activated.
    program = shutil.which(target) or shutil.which(target, path=sysconfig.get_path("scripts"))
    if program:
        return [program]
    if os.path.isfile(target) and os.access(target, os.X_OK):
        return [os.path.abspath(target)]
    return [sys.executable, target] if os.path.exists(target) else None


def main(args: argparse.Namespace) -> int:
    words = _script.words_of(args)
    if not words:
        args.parser.error("name a script, a module or a command")
    target, *arguments = words
    command = [sys.executable, "-m", target] if args.is_module else _command_line(target)
    if command is None:
        print(f"headrace run: {target}: no such script or command", file=sys.stderr)
        return _script.NOT_FOUND

    _script.apply_options(args)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, which exec would keep
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(command[0], command + arguments)  # so exit codes and signals need no relay
    except OSError as error:
        print(f"headrace run: {target}: {error.strerror}", file=sys.stderr)
        return _script.CANNOT_EXECUTE

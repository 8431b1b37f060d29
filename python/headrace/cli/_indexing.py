"""What wds2idx and tfrecord2idx share."""

import argparse
import os
import sys
from collections.abc import Callable

from .. import _native
from .._base.text import plain
from ..errors import Error


def _report(command: str, message: str) -> None:
    """Names in an archive may hold anything, and must not drive the terminal."""
    print(f"{command}: {plain(_native.without_secrets(message))}", file=sys.stderr)


def write_index(command: str, make: Callable[[str], tuple[bytes, str]], data: str, to: str) -> int:
    try:
        index, warning = make(data)
        local = data.removeprefix("file://")
        if os.path.exists(to) and os.path.exists(local) and os.path.samefile(local, to):
            raise Error(f'the index would overwrite "{data}" itself')
        if os.path.exists(to) and not os.path.isfile(to):  # such as /dev/stdout
            with open(to, "wb") as stream:
                stream.write(index)
        else:
            _native.write_file_atomically(to, index)
    except (Error, OSError) as error:
        _report(command, str(error))
        return 1
    if warning:
        _report(command, f'warning: "{data}": {warning}')
    return 0


def run_alone(
    description: str | None,
    add_arguments: Callable[[argparse.ArgumentParser], None],
    main: Callable[[argparse.Namespace], int],
) -> int:
    """Runs a subcommand as a program of its own."""
    parser = argparse.ArgumentParser(description=description)
    add_arguments(parser)
    return main(parser.parse_args())

"""The `headrace` command.

Each subcommand is a module with a docstring, `add_arguments(parser)` and `main(args)`.
"""

import argparse
from collections.abc import Sequence

from .. import version
from . import (
    bench,
    check,
    config,
    index,
    info,
    plugin,
    preview,
    profile,
    run,
    scan,
    tfrecord2idx,
    wds2idx,
)

_SUBCOMMANDS = (
    run,
    check,
    profile,
    preview,
    scan,
    index,
    bench,
    info,
    config,
    plugin,
    wds2idx,
    tfrecord2idx,
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="headrace", description="Fast data loading and augmentation for machine learning."
    )
    parser.add_argument(
        "--version",
        action="version",
        version=f"headrace {version.HEADRACE}",
    )
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in _SUBCOMMANDS:
        name = module.__name__.rpartition(".")[2]
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(subcommand=module, parser=subparser)
    args = parser.parse_args(argv)
    return int(args.subcommand.main(args))

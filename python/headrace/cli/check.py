"""List the features of DALI that a program uses and Headrace lacks."""

import argparse
import sys
from pathlib import Path

_EPILOG = """\
The program is only read, never run. Modules, operators with their keyword arguments and devices,
Pipeline's methods and options, framework plugins and private names are followed through imports,
also those by a string, and through assignments, calls and subclasses, across the files given.
Arguments' values are not checked. Hidden folders and virtual environments are skipped.

exit status:
  0  nothing unsupported was found
  1  something is not supported or, with --strict, could not be checked
  2  a PATH is missing, has no Python files, or is a file that cannot be parsed"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _EPILOG, argparse.RawDescriptionHelpFormatter
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", type=Path, help="a script, a notebook or a folder"
    )
    parser.add_argument("-a", "--all", action="store_true", help="also list what is supported")
    parser.add_argument("-q", "--quiet", action="store_true", help="list only problems (default)")
    parser.add_argument("--strict", action="store_true", help="fail also if something is unchecked")
    parser.add_argument("--json", action="store_true", help="print every use, as JSON")


def main(args: argparse.Namespace) -> int:
    import json

    from .._base.text import plain
    from ._check.project import Project
    from ._check.report import Status

    def refuse(cause: str) -> int:
        print(f"headrace check: {plain(cause)}", file=sys.stderr)
        return 2

    for path in args.paths:
        try:
            path.stat()
        except OSError as error:
            return refuse(f"{path}: {error.strerror}")
    report = Project(args.paths).check()
    if report.files == 0:
        return refuse(f"no .py or .ipynb files in {', '.join(map(str, args.paths))}")

    only_problems = args.quiet or not args.all
    print(json.dumps(report.as_json(), indent=2) if args.json else report.as_text(only_problems))
    unchecked = report.findings(Status.UNCHECKED)
    if any(not f.feature and not at.cell and Path(at.file) in args.paths for at, f in unchecked):
        return 2
    return 1 if report.findings(Status.UNSUPPORTED) or (args.strict and unchecked) else 0

"""Tell which of DALI's features a program uses, and whether Headrace has them."""

import argparse
import sys
from pathlib import Path

_EPILOG = """\
The program is only read, never run. Modules, operators with their keyword arguments and devices,
Pipeline's methods and options, and framework plugins are followed through imports and assignments,
across the files given. Arguments' values are not checked, nor is what a function does with an
object that it is passed. Hidden folders and virtual environments are skipped.

exit status:
  0  nothing unsupported was found
  1  something is not supported or, with --strict, could not be checked
  2  a PATH is missing, has no Python files, or is a file that cannot be parsed"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _EPILOG, argparse.RawDescriptionHelpFormatter
    parser.add_argument(
        "paths", metavar="PATH", nargs="+", type=Path, help="a script, a notebook or a folder"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="leave out what is supported")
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

    print(json.dumps(report.as_json(), indent=2) if args.json else report.as_text(args.quiet))
    unchecked = report.findings(Status.UNCHECKED)
    if any(not f.feature and not at.cell and Path(at.file) in args.paths for at, f in unchecked):
        return 2
    return 1 if report.findings(Status.UNSUPPORTED) or (args.strict and unchecked) else 0

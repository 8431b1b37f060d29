"""Check a data set before training. Exits with 1 if a sample is bad, 2 if it cannot be read."""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="+",
        help="a folder or zip archive of files, classes or shards; a file list; or .tar, TFRecord, "
        "Parquet or Arrow files, or a manifest. URLs and patterns work too",
    )
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")
    parser.add_argument(
        "--image-feature",
        "--picture-feature",
        help='by default "image/encoded" in TFRecord files, and the column "image" in tables',
    )
    parser.add_argument(
        "--label-feature", help='by default "image/class/label" in TFRecord files, and no column'
    )


def main(args: argparse.Namespace) -> int:
    import json
    from concurrent.futures import ThreadPoolExecutor

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from .._base.cores import available_cores
    from .._base.origin import without_origin
    from .._base.text import plain
    from ..errors import Error
    from ._scan.reading import DataSet
    from ._scan.report import Report, inspect

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
    try:
        data = DataSet(args.paths, args.image_feature, args.label_feature)
        report = Report(data.size, data.warnings)
        with progress, ThreadPoolExecutor(available_cores()) as workers:
            task = progress.add_task("Decoding", total=data.size)
            for batch in data.batches():
                for sample, finding in zip(batch, workers.map(inspect, batch), strict=True):
                    report.add(sample, finding)
                progress.advance(task, len(batch))
    except (Error, OSError) as error:
        print(f"headrace scan: {plain(without_origin(error))}", file=sys.stderr)
        return 2

    for source, cause in data.unreadable():
        report.add_bad(source, cause)
    print(json.dumps(report.as_json(), indent=2) if args.json else report.as_text())
    return 1 if report.bad else 0

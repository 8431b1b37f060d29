"""Write one manifest for a set of shards, with which a reader opens them all at once."""

import argparse
import os
import sys
from urllib.parse import unquote

from .. import _native
from .._base.text import plain
from ..errors import BadValueError, Error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "shards",
        metavar="SHARD",
        nargs="+",
        help="tar, TFRecord or RecordIO files, compressed or not. URLs and patterns work too",
    )
    parser.add_argument(
        "-o", "--output", required=True, help="a local file whose name ends in .manifest"
    )
    parser.add_argument(
        "--filter", default="", help='keep only the samples that pass, as in "json.width >= 256"'
    )
    parser.add_argument(
        "--relative-to",
        metavar="FOLDER",
        help="the folder or URL that the manifest will be put in; by default the output's. Shards "
        "within it are named from there, so that all can move together",
    )


def _whole(path: str) -> str:
    return path if "://" in path else os.path.abspath(path)


def _name_in(folder: str, path: str) -> str:
    folder, bare = (_native.without_secrets(_whole(each)) for each in (folder, path))
    prefix = folder.rstrip("/") + "/"
    if not bare.startswith(prefix):
        return _whole(path)
    name = bare.removeprefix(prefix)
    return unquote(name) if bare.startswith(("http://", "https://")) else name


def main(args: argparse.Namespace) -> int:
    try:
        if not args.output.endswith(".manifest") or "://" in args.output:
            raise BadValueError("the output must be a local file whose name ends in .manifest")
        if not os.path.isdir(os.path.dirname(_whole(args.output))):
            raise BadValueError(f'there is no folder for "{args.output}"')
        paths = [path for pattern in args.shards for path in _native.expand_pattern(pattern)]
        folder = args.relative_to or os.path.dirname(_whole(args.output))
        names = [_name_in(folder, path) for path in paths]
        manifest, samples = _native.make_manifest(paths, names, args.filter)
        _native.write_file_atomically(args.output, manifest)
    except (Error, OSError) as error:
        print(f"headrace index: {plain(str(error))}", file=sys.stderr)
        return 1
    for warning in _native.take_warnings():
        print(f"headrace index: warning: {plain(warning)}", file=sys.stderr)
    print(f"{plain(args.output)}: {samples:,} samples in {len(paths):,} shard(s)")
    return 0

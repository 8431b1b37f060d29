"""Write the index of a WebDataset archive, for fn.readers.webdataset."""

import argparse
import os

from .. import _native
from ._indexing import run_alone, write_index


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", help="a tar file, or its URL")
    parser.add_argument(
        "index",
        nargs="?",
        help="by default the archive's name, ending in .idx; for a URL, in the working directory",
    )


def main(args: argparse.Namespace) -> int:
    archive = _native.without_secrets(args.archive)
    name = archive.rpartition("/")[2] if "://" in archive else archive
    index = args.index or os.path.splitext(name)[0] + ".idx"
    return write_index("wds2idx", _native.webdataset_index, args.archive, index)


def script() -> int:
    return run_alone(__doc__, add_arguments, main)

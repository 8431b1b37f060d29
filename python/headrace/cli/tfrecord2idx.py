"""Write the index of a TFRecord file, for fn.readers.tfrecord."""

import argparse

from .. import _native
from ._indexing import run_alone, write_index


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tfrecord", help="the file of records, or its URL")
    parser.add_argument("index", help="the file to write")


def main(args: argparse.Namespace) -> int:
    return write_index("tfrecord2idx", _native.tfrecord_index, args.tfrecord, args.index)


def script() -> int:
    return run_alone(__doc__, add_arguments, main)

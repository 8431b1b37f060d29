"""Print what a C or C++ build needs to use Headrace."""

import argparse
import shlex

from .. import sysconfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cflags", action="store_true", help="the compiler's flags")
    parser.add_argument("--libs", action="store_true", help="the linker's flags")
    parser.add_argument("--cmake-dir", action="store_true", help="the value for headrace_DIR")
    parser.add_argument("--pkgconfig-dir", action="store_true", help="a PKG_CONFIG_PATH entry")


def main(args: argparse.Namespace) -> int:
    root = sysconfig.get_lib_dir()
    words = []
    if args.cflags:
        words += [f"-I{root}/include"]
    if args.libs:
        words += [f"-L{root}", f"-Wl,-rpath,{root}", "-ldali", "-ldali_operators"]
    lines = [shlex.join(words)] if words else []
    if args.cmake_dir:
        lines += [f"{root}/cmake"]
    if args.pkgconfig_dir:
        lines += [f"{root}/pkgconfig"]
    if not lines:
        args.parser.error("give at least one of the options")
    print(*lines, sep="\n")
    return 0

"""Start, build and list plugins."""

import argparse
import keyword
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template

from .. import plugin_manager, sysconfig
from .._graph.catalog import function_path
from ..errors import Error

_TEMPLATE = Path(__file__).parent / "_plugin_template"
_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    new = actions.add_parser("new", help="write a project with one operator and a test")
    new.add_argument("name", metavar="NAME", help="the operator's name in `fn`, and the folder's")
    new.set_defaults(action=_new)

    build = actions.add_parser(
        "build",
        help="compile C, C++ and CUDA sources into a plugin",
        epilog="CC, CXX and CUDACXX name the compilers. CFLAGS, CXXFLAGS and CUDAFLAGS add flags.",
    )
    build.add_argument("sources", nargs="+", type=Path, metavar="SOURCE")
    build.add_argument("-o", dest="output", type=Path, help="by default libdali_FIRST_SOURCE.so")
    for letter, value in (("I", "FOLDER"), ("D", "MACRO"), ("L", "FOLDER"), ("l", "LIBRARY")):
        build.add_argument(
            f"-{letter}", action="append", default=[], metavar=value, help="as for the compiler"
        )
    build.set_defaults(action=_build)

    listing = actions.add_parser("list", help="show the plugins that are loaded, and from where")
    listing.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="load these too")
    listing.set_defaults(action=_list)


def main(args: argparse.Namespace) -> int:
    try:
        args.action(args)
    except (Error, OSError) as error:
        print(f"headrace plugin: {error}", file=sys.stderr)
        return 1
    return 0


def _new(args: argparse.Namespace) -> None:
    from .. import fn

    name = args.name.replace("-", "_")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
        raise Error(f"{args.name!r} cannot name an operator; use letters, digits and `_`")
    if keyword.iskeyword(name):
        raise Error(f"{name!r} cannot name an operator, since it is a keyword of Python")
    schema = "".join(word[0].upper() + word[1:] for word in name.split("_"))
    function = function_path(schema)
    if hasattr(fn, function):
        raise Error(f"there is already an operator fn.{function}; choose another name")

    folder = Path(args.name)
    folder.mkdir()
    for file in _TEMPLATE.glob("*.in"):
        text = Template(file.read_text()).substitute(name=function, schema=schema)
        (folder / file.stem.replace("NAME", function)).write_text(text)
    print(f"Wrote {folder}. To build and test it:\n  cd {folder}")
    print(f"  headrace plugin build {function}.cc\n  python -m pytest")


def _words(variable: str, default: str = "") -> list[str]:
    return shlex.split(os.environ.get(variable) or default)


def _cuda_folder() -> Path | None:
    nvcc = shutil.which(_words("CUDACXX", "nvcc")[0]) or shutil.which("/usr/local/cuda/bin/nvcc")
    return Path(nvcc).resolve().parent.parent if nvcc else None


def _compiler(source: Path, cuda: Path | None) -> list[str]:
    if source.suffix == ".cu":
        if cuda is None:
            raise Error(f"{source} needs nvcc; install the CUDA toolkit, or set CUDACXX")
        nvcc = _words("CUDACXX") or [str(cuda / "bin/nvcc")]
        return [*nvcc, "-std=c++17", "-O2", "-Xcompiler=-fPIC", *_words("CUDAFLAGS")]
    common = ["-O2", "-fPIC", *(["-isystem", str(cuda / "include")] if cuda else [])]
    if source.suffix == ".c":
        return [*_words("CC", "cc"), *common, *_words("CFLAGS")]
    return [*_words("CXX", "c++"), "-std=c++17", *common, *_words("CXXFLAGS")]


def _run(command: list[str], what: str) -> None:
    if subprocess.run(command, check=False).returncode != 0:
        raise Error(f"cannot {what}")


def _build(args: argparse.Namespace) -> None:
    for source in args.sources:
        if source.suffix not in _SUFFIXES or not source.is_file():
            raise Error(f"{source} is not a file that ends in {', '.join(_SUFFIXES)}")
    output = args.output or Path(f"libdali_{args.sources[0].stem}.so")
    if output.suffix in _SUFFIXES:
        raise Error(f"{output} names a source, not a library")
    output.parent.mkdir(parents=True, exist_ok=True)

    cuda = _cuda_folder()
    flags = [*sysconfig.get_include_flags(), *(f"-I{each}" for each in args.I)]
    flags += [f"-D{each}" for each in args.D]
    libraries = [*(f"-L{each}" for each in args.L), *(f"-l{each}" for each in args.l)]
    if cuda:  # being static, the runtime adds nothing to a plugin that does not call it
        libraries += [f"-L{cuda}/lib64", f"-L{cuda}/lib", "-lcudart_static", "-ldl", "-lrt"]
    libraries += ["-pthread", "-Wl,--as-needed", *sysconfig.get_link_flags()]

    # Beside the output, which is then replaced at once: a running process may have it mapped.
    with tempfile.TemporaryDirectory(dir=output.absolute().parent) as folder:
        objects = [f"{folder}/{i}.o" for i in range(len(args.sources))]
        for source, compiled in zip(args.sources, objects, strict=True):
            files = ["-c", str(source.absolute()), "-o", compiled]
            _run([*_compiler(source, cuda), *flags, *files], f"compile {source}")
        linker = [*_words("CXX", "c++"), "-shared", *_words("LDFLAGS")]
        _run([*linker, *objects, *libraries, "-o", f"{folder}/plugin"], f"link {output}")
        os.replace(f"{folder}/plugin", output)
    print(output)


def _list(args: argparse.Namespace) -> None:
    for path in args.paths:
        (plugin_manager.load_directory if path.is_dir() else plugin_manager.load_library)(path)
    plugins = plugin_manager.loaded()
    for plugin in plugins:
        print(f"{plugin.path} (ABI {plugin.abi})")
        for name in plugin.operators:
            print(f"  fn.{function_path(name)}")
    if not plugins:
        print("No plugins are loaded.")

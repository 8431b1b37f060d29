"""Compiles the test plugins."""

import subprocess
import sys
from pathlib import Path

from headrace import sysconfig

ROOT = Path(__file__).parents[3]
SOURCES = ROOT / "tests/plugins"
EXAMPLE = ROOT / "examples/naive_histogram"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def headrace(*words, **options):
    return run(sys.executable, "-m", "headrace", *words, **options)


def compile_plugin(output, *words, compiler="g++", include=None):
    include = include or sysconfig.get_include_dir()
    output.parent.mkdir(parents=True, exist_ok=True)
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
    run(compiler, "-shared", "-fPIC", *strict, f"-I{include}", *words, "-o", output)
    return output


def plain(output, name, *flags):
    words = ["-std=c99", f'-DNAME="{name}"', SOURCES / "plain.c", *flags]
    return compile_plugin(output, *words, compiler="gcc")


def compile_object(output, source, *flags):
    compiler = ["gcc", "-std=c99"] if source.suffix == ".c" else ["g++", "-std=c++17"]
    run(*compiler, "-c", "-fPIC", *sysconfig.get_include_flags(), *flags, source, "-o", output)
    return output


def link_program(output, *words):
    libraries = [*sysconfig.get_link_flags(), f"-Wl,-rpath,{sysconfig.get_lib_dir()}"]
    run("g++", *sysconfig.get_include_flags(), *words, *libraries, "-o", output)
    return output

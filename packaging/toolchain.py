"""The pinned compilers, libraries and Pythons that a release is built with."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE.parent / "build-release"
ENVIRONMENT = WORK / "environment"  # from conda-forge
LIBRARIES = WORK / "libraries"  # from source

GLIBC = "2.28"

_BUILD_SETTINGS = ("CCACHE_BASEDIR", "CMAKE_", "CUDAHOSTCXX", "SKBUILD_")


def run(*command: str | Path, **variables: str) -> None:
    """Runs a command that finds our compilers and libraries, and none of the system's."""
    prefixes = (LIBRARIES, ENVIRONMENT)
    ours = {
        "PATH": f"{ENVIRONMENT}/bin:{os.environ['PATH']}",
        "CC": f"{ENVIRONMENT}/bin/gcc",
        "CXX": f"{ENVIRONMENT}/bin/g++",
        "CUDACXX": f"{ENVIRONMENT}/bin/nvcc",
        "CMAKE_PREFIX_PATH": ":".join(map(str, prefixes)),
        "PKG_CONFIG_LIBDIR": ":".join(f"{prefix}/lib/pkgconfig" for prefix in prefixes),
        "CMAKE_GENERATOR": "Ninja",
        "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))),
        "CCACHE_COMPILERCHECK": "content",
    }
    # The caller's flags and search paths would leak into the release.
    theirs = {
        name: value
        for name, value in os.environ.items()
        if not name.endswith(("FLAGS", "PATH")) and not name.startswith(_BUILD_SETTINGS)
    }
    subprocess.run(command, env={**theirs, **ours, **variables}, check=True)


def _create(prefix: Path, *specs: str | Path) -> None:
    command = ["micromamba", "create", "--yes", "--quiet", "--no-rc", "--channel", "conda-forge"]
    subprocess.run([*command, "--prefix", prefix, *specs], check=True)


def _debian_mirror() -> str:
    if mirror := os.environ.get("DEBIAN_MIRROR"):
        return mirror
    question = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(question, text=True) if shutil.which("apt-get") else ""
    if not mirrors:
        sys.exit("apt knows no Debian mirror; set DEBIAN_MIRROR to the URL under which pool/ lies")
    return mirrors.partition("\n")[0].rstrip("/")


def prepare() -> None:
    settings = [f"-DCMAKE_INSTALL_PREFIX={LIBRARIES}", f"-DDEBIAN_MIRROR={_debian_mirror()}"]
    subdir = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]
    _create(ENVIRONMENT, "--file", HERE / "environment.yml", f"sysroot_{subdir}={GLIBC}")
    build = WORK / "libraries-build"
    run("cmake", "-S", HERE / "libraries", "-B", build, *settings)
    run("cmake", "--build", build, "--parallel", "1")  # each project is parallel in itself


def python(version: str) -> Path:
    """Installs a Python, such as 3.12 or the free-threaded 3.14t, with its build tools."""
    prefix = WORK / f"python{version}"
    package = "python-freethreading" if version.endswith("t") else "python"
    _create(prefix, f"{package}={version.rstrip('t')}", "pip")
    program = prefix / "bin/python"
    run(program, "-m", "pip", "install", "--quiet", "--requirement", HERE / "requirements.txt")
    return program

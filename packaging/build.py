"""Builds a release into dist/: the wheels, the source archive and the archive for C and C++.

It needs micromamba, and a Debian mirror, which is apt's unless DEBIAN_MIRROR names one. All else
is downloaded into build-release/. CUDAARCHS chooses other GPUs.
"""

import argparse
import os
import platform
import shutil
import sys
from pathlib import Path

import notices
import toolchain
from toolchain import ENVIRONMENT, GLIBC, LIBRARIES, run

ROOT = toolchain.HERE.parent
DIST = ROOT / "dist"
STAGE = toolchain.WORK / "stage"  # its path stays the same, so that the compiler cache serves
SOURCE = STAGE / "source"
LARGEST_WHEEL = 40_000_000

PYTHONS = ["3.10", "3.11", "3.12", "3.14t"]  # the wheel for 3.12 serves the later ones with a GIL

# Volta and Turing, Ampere and Ada, Hopper, and the two Blackwells. The last also leaves PTX for
# later cards.
ARCHITECTURES = "70-real;80-real;90-real;100-real;120"

# glibc 2.28 comes with a libstdc++ too old for C++20, so each of our libraries has a private one.
LINK_FLAGS = "-static-libstdc++ -Wl,--exclude-libs,ALL,-Bsymbolic"


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def tool(python: Path, module: str, *arguments: str | Path, **variables: str) -> None:
    path = f"{ENVIRONMENT}/bin:{python.parent}:{os.environ['PATH']}"
    run(python, "-m", module, *arguments, PATH=path, **variables)


def build(python: Path, *arguments: str | Path, **variables: str) -> None:
    # The check would ask for the package that gives a source build dlpack.h.
    tool(python, "build", "--no-isolation", "--skip-dependency-check", *arguments, **variables)


def set_search_path(python: Path, folder: Path, bundled: str) -> None:
    """Replaces the folders of this machine, which the compiler writes into each library."""
    for library in folder.glob("*.so"):
        # LD_LIBRARY_PATH may choose the library behind libdali.so, but none of the bundled ones.
        kind = [] if library.name.startswith("libdali") else ["--force-rpath"]
        paths = f"$ORIGIN:$ORIGIN/{bundled}"
        run(python.with_name("patchelf"), *kind, "--set-rpath", paths, library)


def make_source_archive(python: Path) -> str:
    """Everything else is built from this archive, which proves it complete."""
    build(python, "--sdist", "--outdir", DIST, ROOT)
    archive = only(DIST, "*.tar.gz")
    name = archive.name.removesuffix(".tar.gz")
    shutil.unpack_archive(archive, STAGE)
    (STAGE / name).rename(SOURCE)
    return name


def make_wheel(python: Path) -> Path:
    """Returns the folder that has the wheel's contents."""
    work = emptied(STAGE / "wheel")
    definitions = {
        "CMAKE_IGNORE_PREFIX_PATH": "/usr/local",  # where another CUDA may be
        "CUDAToolkit_rt_LIBRARY": "rt",  # which CMake does not look for in the sysroot
        "DLPACK_HEADERS": ENVIRONMENT / "include",
        "HEADRACE_BUNDLE": LIBRARIES / "lib",
    }
    settings = [f"-Ccmake.define.{name}={value}" for name, value in definitions.items()]
    settings.append(f"-Cbuild-dir={work}/build")
    variables = {"CUDAARCHS": os.environ.get("CUDAARCHS", ARCHITECTURES), "LDFLAGS": LINK_FLAGS}
    build(python, "--wheel", "--outdir", work, *settings, SOURCE, **variables)

    # This copies the libraries in under names of their own, so they clash with nobody's. It fails
    # if anything needs a newer system.
    tag = f"manylinux_{GLIBC.replace('.', '_')}_{platform.machine()}"
    repair = ["repair", "--plat", tag, "--only-plat", f"--wheel-dir={work}/repaired"]
    found_in = f"{LIBRARIES}/lib:{ENVIRONMENT}/lib"
    tool(python, "auditwheel", *repair, only(work, "*.whl"), AUDITWHEEL_LD_LIBRARY_PATH=found_in)
    repaired = only(work, "repaired/*.whl")
    tool(python, "wheel", "unpack", "--dest", work / "unpacked", repaired)

    contents = only(work, "unpacked/*")
    set_search_path(python, contents / "headrace", "../headrace.libs")
    licences = only(contents, "*.dist-info") / "licenses/bundled"
    notices.gather(contents / "headrace.libs", licences)
    notices.add_nanobind(python, licences)
    tool(python, "wheel", "pack", "--dest-dir", DIST, contents)
    if (DIST / repaired.name).stat().st_size > LARGEST_WHEEL:
        sys.exit(f"{repaired.name} is over the limit of {LARGEST_WHEEL / 1e6:.0f} MB")
    return contents


def make_c_archive(python: Path, wheel: Path, name: str) -> None:
    """Lays out a wheel's libraries as an installation without Python has them."""
    prefix = STAGE / f"{name}-linux-{platform.machine()}"
    settings = ["-DHEADRACE_CUDA=OFF", "-DCMAKE_INSTALL_LIBDIR=lib"]  # nothing is compiled
    run("cmake", "-S", SOURCE, "-B", STAGE / "c", *settings)
    run("cmake", "--install", STAGE / "c", "--component", "development", "--prefix", prefix)
    for library in wheel.glob("headrace/lib*.so"):
        shutil.copy(library, prefix / "lib")
    bundled = shutil.copytree(wheel / "headrace.libs", prefix / "lib/headrace")
    set_search_path(python, prefix / "lib", "headrace")
    notices.gather(Path(bundled), prefix / "licenses")
    shutil.copy(SOURCE / "LICENSE", prefix)
    shutil.make_archive(str(DIST / prefix.name), "xztar", STAGE, prefix.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", action="append", choices=PYTHONS, help="only this one's wheel")
    versions = parser.parse_args().python or PYTHONS
    if shutil.which("micromamba") is None:
        sys.exit("a release is built with micromamba, which is not in PATH")

    toolchain.prepare()
    pythons = [toolchain.python(version) for version in versions]
    emptied(DIST)
    emptied(STAGE)
    name = make_source_archive(pythons[0])
    for python in pythons:
        wheel = make_wheel(python)
    make_c_archive(python, wheel, name)
    for path in sorted(DIST.iterdir()):
        print(f"dist/{path.name}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()

"""Gathers the licences of all that a release holds besides Headrace's own code."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from toolchain import ENVIRONMENT, HERE, LIBRARIES

# Their code is inside libheadrace.so, so no file leads to them.
COMPILED_IN = ["cuda-cccl", "cuda-cudart-static", "cuda-nvtx-dev", "dlpack", "ffnvcodec-headers"]


def _packages_of(bundled: Path) -> list[dict[str, Any]]:
    """conda's records of the packages that the libraries in the folder `bundled` came from."""
    # auditwheel has added a hash to each name.
    files = {re.sub(r"-[0-9a-f]{8}(?=\.so)", "", f"lib/{path.name}") for path in bundled.iterdir()}
    records = [json.loads(path.read_text()) for path in ENVIRONMENT.glob("conda-meta/*.json")]
    found = [r for r in records if r["name"] in COMPILED_IN or files.intersection(r["files"])]

    known = {file for record in found for file in record["files"]}
    if strays := [file for file in files - known if not (LIBRARIES / file).exists()]:
        sys.exit(f"the release took {', '.join(strays)} from the system")
    pins = (HERE / "environment.yml").read_text()
    if loose := [r["name"] for r in found if f"- {r['name']}={r['version']}" not in pins]:
        sys.exit(f"environment.yml has no pin for {', '.join(loose)}")
    return found


def gather(bundled: Path, folder: Path) -> None:
    shutil.copytree(LIBRARIES / "licenses", folder)
    for package in _packages_of(bundled):
        target = folder / package["name"]
        shutil.copytree(Path(package["extracted_package_dir"], "info/licenses"), target)
        origin = f"conda-forge's package {package['fn']}, whose recipe names its source"
        (target / "ORIGIN").write_text(f"From {origin}.\nLicence: {package['license']}\n")


def add_nanobind(python: Path, folder: Path) -> None:
    (licence,) = python.parents[1].resolve().glob("lib/python3.1?*/**/nanobind-*/licenses/LICENSE")
    (folder / "nanobind").mkdir()
    shutil.copy(licence, folder / "nanobind")

"""A build from source says at once which system packages it lacks."""

import os
import subprocess
from pathlib import Path


def advised_packages(folder, *settings, **variables):
    command = ["cmake", "-S", Path(__file__).parents[2], "-B", folder, *settings]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode != 0
    return result.stderr.partition("apt-get install")[2].splitlines()[0].split()


def test_all_missing_packages_are_named_together(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("GIF", "Python")]
    variables = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    packages = advised_packages(tmp_path, "-DHEADRACE_PYTHON=ON", *hidden, **variables)
    assert {"libgif-dev", "libhwy-dev", "libavformat-dev", "python3-dev"} <= set(packages)
    assert "libpng-dev" not in packages and packages.count("libwebp-dev") == 1


def test_a_missing_compiler_is_named(tmp_path):
    assert advised_packages(tmp_path, CXX=str(tmp_path / "none")) == ["build-essential"]

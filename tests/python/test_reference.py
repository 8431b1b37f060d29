"""The generated pages and stubs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

PROGRAM = """\
import numpy as np
from headrace import fn, ops, types
from headrace.data_node import DataNode
from headrace.fn.readers import file

files, labels = file(files=["a"])
image: DataNode = fn.decoders.image(files, device="mixed", output_type=types.RGB)
image = fn.flip(image, horizontal=fn.coin_flip(probability=0.5))
image = fn.crop_mirror_normalize(image, mean=np.zeros(3), std=[1, 2.5], dtype=types.FLOAT)
image, mask = fn.flip([image, image], vertical=True)
ops.decoders.Image(device="cpu")(fn.external_source(name="x"))
fn.of_a_plugin(image), fn.readers.of_a_plugin(), ops.OfAPlugin()
fn.flip(image, sideways=1)  # wrong
fn.readers.file(shard_id="first")  # wrong
ops.Flip(vertical="yes")  # wrong
number: int = fn.experimental.decoders.image(image)  # wrong
"""


def test_generated_files_are_current():
    path = os.pathsep.join([str(ROOT / "scripts"), *sys.path])
    command = [sys.executable, "-m", "generated", "--check"]
    result = subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, capture_output=True)
    assert result.returncode == 0, f"run scripts/reference: {result.stdout} {result.stderr}"


def test_the_indexs_links_lead_to_headings():
    folder = ROOT / "docs/reference"
    links = re.findall(r"\[`([\w.]+)`\]\((\w+\.md)#", (folder / "README.md").read_text("utf-8"))
    assert ("flip", "image.md") in links
    for name, page in links:
        assert f"\n## {name}\n" in (folder / page).read_text("utf-8")


def test_mypy_understands_the_stubs(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "program.py"]
    environment = {**os.environ, "MYPYPATH": str(ROOT / "python")}
    output = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True
    ).stdout
    wrong = {str(n) for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert set(re.findall(r"program\.py:(\d+): error", output)) == wrong, output


def test_each_init_of_an_operator_is_declared():
    """One that is not would compile, and never run."""
    paths = (ROOT / "src/ops").rglob("*.*")
    text = "".join(path.read_text() for path in paths)
    structs = re.findall(r"^(?:struct|class) (\w+)[^;\n]*\{\n(.*?)^\};", text, re.S | re.M)
    with_init = {name for name, body in structs if "void init(" in body}
    assert with_init == set(re.findall(r"s\.init\(&(\w+)::init\)", text))

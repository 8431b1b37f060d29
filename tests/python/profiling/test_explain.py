"""Pipeline.explain and save_graph_to_dot_file."""

import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from headrace import Pipeline, fn, types
from helpers import pipeline_of
from numbered_images import write_numbered_images

ODD_NAME = 'a"]; b -> c [red]:smile: &lt; \\N\x1b[2J\n'


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return [str(path) for path in write_numbered_images(tmp_path_factory.mktemp("images"))]


def explained(graph, **options):
    pipe = graph if isinstance(graph, Pipeline) else pipeline_of(graph, **options)
    pipe.explain(text := io.StringIO())
    return text.getvalue()


def decoded(files, device="cpu", **arguments):
    return fn.decoders.image(fn.readers.file(files=files, **arguments)[0], device=device)


def classification(files, device="cpu", **arguments):
    small = fn.resize(decoded(files, device, **arguments), size=(8, 8))
    return fn.crop_mirror_normalize(small, mirror=fn.random.coin_flip())


def test_a_fused_pipeline_is_listed_step_by_step(files, capsys):
    pipeline_of(lambda: classification(files)).explain()
    text = re.sub(r" +test_explain.py:\d+", "", capsys.readouterr().out)
    assert [" ".join(line.split()) for line in text.splitlines() if line] == [
        "Batches of 2, 2 threads, prefetch depth 2",
        "Stage 1: CPU, sample by sample",
        "%1, %2 = fn.readers.file()",
        "%3 = fn.random.coin_flip()",
        "%4 = fn.decoders.image(%1) fused 1/3",
        "%5 = fn.resize(%4) fused 2/3",
        "%6 = fn.crop_mirror_normalize(%5, mirror=%3) fused 3/3",
        "Outputs: %6 on the CPU",
        "Nothing misses a fast path.",
    ]


@pytest.mark.parametrize(
    "graph, reason",
    [
        (lambda x: (x, fn.flip(x)), "is used more than once"),
        (lambda x: fn.resize(fn.resize(x, size=(9, 9)), size=(4, 4)), "resizes only once"),
        (lambda x: fn.resize(fn.flip(x), size=(4, 4)), "only with a decoder right before it"),
        (lambda x: fn.flip(fn.crop(x, crop=(99, 99), out_of_bounds_policy="pad")), "may pad"),
        (lambda x: fn.cast(fn.crop_mirror_normalize(x), dtype=types.INT32), "converts values"),
    ],
)
def test_it_says_why_neighbours_are_not_fused(files, graph, reason):
    (miss,) = re.findall("^- .*", explained(lambda: graph(decoded(files))), re.MULTILINE)
    assert re.match(r"- fn\.\S+ \(test_explain.py:\d+\) is not fused with fn\.", miss)
    assert reason in miss


def test_python_is_pointed_out():
    def graph():
        ones = fn.external_source(lambda: np.ones((2, 3)), name="ones")
        return fn.python_function(ones, function=abs), fn.external_source(name="fed")

    text = explained(graph)
    assert "Stage 1: Python, one batch at a time" in text
    assert re.search('"ones" .* calls its `source` on the thread that asks', text)
    assert re.search("python_function .* holds the GIL", text)
    assert text.count("\n- ") == 2


@pytest.mark.gpu
def test_transfers_and_their_costs_are_pointed_out(files):
    fast = explained(lambda: classification(files, "mixed"))
    assert "Stage 2: GPU 0, whole batch" in fast and "Nothing misses a fast path" in fast

    text = explained(lambda: fn.flip(decoded(files).gpu()))
    assert re.search(r"= copy to the GPU\(%3\) +transfer", text)
    assert 'With device="mixed"' in text

    text = explained(lambda: fn.flip(decoded(files, "mixed").cpu()).gpu())
    assert re.search("from fn.decoders.image .* goes back to the host for fn.flip", text)
    assert "round trip" not in explained(lambda: decoded(files, "mixed").cpu())


def test_a_loaded_pipeline_can_be_explained(files):
    saved = pipeline_of(lambda: classification(files)).serialize()
    assert "fused 3/3" in explained(Pipeline.deserialize(saved))


def test_names_stay_text(files):
    text = explained(lambda: decoded(files, name=ODD_NAME))
    assert r'a"]; b -> c [red]:smile: &lt; \N\x1b[2J\n' in text


@pytest.mark.parametrize("show_tensors", [False, True])
def test_graphviz_reads_the_dot_file(files, tmp_path, show_tensors):
    pipe = pipeline_of(lambda: classification(files, name=ODD_NAME))
    pipe.save_graph_to_dot_file(tmp_path / "plain.dot", show_ids=True)
    pipe.save_graph_to_dot_file(tmp_path / "g.dot", show_tensors=show_tensors, use_colors=True)
    assert 'fillcolor="#' in (tmp_path / "g.dot").read_text()
    assert 'fillcolor="#' not in (tmp_path / "plain.dot").read_text()
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")

    drawing = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg", tmp_path / "g.dot"]))
    kinds = [element.get("class") for element in drawing.iter()]
    tensors = 6 if show_tensors else 0
    assert [*map(kinds.count, ["node", "edge", "cluster"])] == [6 + tensors, 5 + tensors, 1]
    words = [element.text for element in drawing.iter()]
    assert r'fn.readers.file "a"]; b -> c [red]:smile: &lt; \N\x1b[2J\n"' in words

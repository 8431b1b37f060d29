"""Pipelines that return a dict, and the forms of a Loader's outputs."""

import os
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest

from headrace import Loader, Pipeline, fn, pipeline_def, tfrecord
from helpers import pipeline_of, values_of
from record_files import example, write_tfrecord

DATA = Path(__file__).parents[1] / "data" / "pipeline"
SEVEN = np.int32([7])


def doubling():
    x = fn.external_source(name="x")
    return {"twice": fn.cat(x, x), "größe": fn.shapes(x), "same": x}


def check_doubling(pipe):
    outputs = pipe.run(x=[SEVEN])
    assert outputs.keys() == ["twice", "größe", "same"]
    assert values_of(outputs) == [[[7, 7]], [[1]], [[7]]]
    assert outputs["same"] is outputs[2] is outputs[-1]


@pytest.mark.parametrize("options", [{}, {"debug": True}, {"enable_conditionals": True}])
def test_run_gives_a_tuple_with_keys(options):
    check_doubling(pipeline_of(doubling, **options))


def test_set_outputs_and_define_graph_take_a_dict():
    with Pipeline(2, 1) as pipe:
        pipe.set_outputs(doubling())
    check_doubling(pipe)

    class Doubling(Pipeline):
        def define_graph(self):
            return doubling()

    check_doubling(Doubling(2, 1))
    check_doubling(Pipeline.deserialize(Pipeline(2, 1).serialize(doubling)))


def test_the_tuple_serves_as_a_dict():
    outputs = pipeline_of(doubling).run(x=[SEVEN])
    twice, size, same = outputs
    expected = {"twice": twice, "größe": size, "same": same}
    assert dict(outputs) == {**outputs} == dict(outputs.items()) == expected
    assert outputs.values() == list(outputs[:])
    assert ("twice" in outputs, "thrice" in outputs, twice in outputs) == (True, False, True)
    with pytest.raises(KeyError, match='no output named "twise"; did you mean `twice`'):
        outputs["twise"]


def test_outputs_that_are_set_again_lose_their_names():
    pipe = pipeline_of(doubling)
    pipe.set_outputs(1)
    assert type(pipe.run()) is tuple


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (lambda: {}, "the dict of outputs is empty"),
        (lambda: {0: 1}, "key must be a str, not 0"),
        (lambda: {"": 1}, "printable and not empty"),
        (lambda: {"a\0": 1}, "printable and not empty"),
        (lambda: {"a": None}, 'output "a" must be a data node'),
        (lambda: {"a": {"b": 1}}, 'output "a" is a dict, and outputs cannot be nested'),
        (lambda: {"a": [fn.random.coin_flip()]}, 'output "a" is a list'),
        (lambda: (1, {"a": 1}), "output 1 is a dict"),
    ],
)
def test_bad_dicts(graph, cause):
    with pytest.raises(RuntimeError, match=cause):
        pipeline_of(graph)


def test_a_node_of_one_branch_is_no_output():
    @pipeline_def(batch_size=2, num_threads=1, enable_conditionals=True)
    def graph(pack):
        nodes = []
        if coin := fn.random.coin_flip():
            nodes.append(coin + 1)
        return pack(nodes[0])

    with pytest.raises(RuntimeError) as in_tuple:
        graph(lambda node: (node,))
    with pytest.raises(RuntimeError) as in_dict:
        graph(lambda node: {"a": node})
    assert "branch" in str(in_dict.value)
    assert in_dict.type is in_tuple.type


def test_names_are_saved_as_version_2():
    saved = pipeline_of(doubling).serialize()
    check_doubling(Pipeline.deserialize(saved))
    assert saved.startswith(b"\xc0\x3e\2")
    assert pipeline_of(lambda: 1).serialize().startswith(b"\xc0\x3e\1")


def test_format_2_still_loads():
    check_doubling(Pipeline.deserialize(filename=DATA / "format_2.dali"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (b"", "2 names for 3 outputs"),
        (b"\xe2\x3e\5twice", 'two outputs are named "twice"'),
        (b"\xe2\x3e\0", "all outputs have names"),
        (b"\xe2\x3e\1\xff", "name is damaged"),
    ],
)
def test_damaged_names_are_refused(name, cause):
    saved = (DATA / "format_2.dali").read_bytes()
    with pytest.raises(RuntimeError, match=cause):
        Pipeline.deserialize(saved.replace(b"\xe2\x3e\4same", name))


def test_dali_runs_a_pipeline_with_names():
    if not (python := os.environ.get("HEADRACE_TEST_DALI_PYTHON")):
        pytest.skip("HEADRACE_TEST_DALI_PYTHON is not set")
    script = (
        "import numpy; from nvidia.dali import Pipeline;"
        "pipe = Pipeline.deserialize(filename='format_2.dali', prefetch_queue_depth=1);"
        "pipe.feed_input('x', [numpy.int32([7])]);"
        "print([batch.at(0).tolist() for batch in pipe.run()])"
    )
    printed = subprocess.check_output([python, "-c", script], cwd=DATA, text=True)
    assert printed == "[[7, 7], [1], [7]]\n"


@pytest.fixture
def records(tmp_path):
    """Gives the reader's dict. In batches of two, the shapes of "v" agree every other time."""
    sizes = [1, 1, 1, 2, 2, 2, 1, 3]
    examples = [example({"id": i, "v": [i] * size}) for i, size in enumerate(sizes)]
    path = write_tfrecord(tmp_path / "records", examples)
    features = {
        "id": tfrecord.FixedLenFeature((), tfrecord.int64, 0),
        "v": tfrecord.VarLenFeature(tfrecord.int64, 0),
    }
    return lambda: fn.readers.tfrecord(path=path, features=features, name="Reader")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ragged", [["v"], [1]])
def test_the_loader_gives_dicts(records, ragged):
    steps = list(Loader(pipeline_of(records), framework="numpy", ragged=ragged))
    assert [(type(step), list(step)) for step in steps] == [(dict, ["id", "v"])] * 4
    assert [step["id"].tolist() for step in steps] == [[0, 1], [2, 3], [4, 5], [6, 7]]
    assert all(isinstance(step["v"], list) for step in steps)
    assert [v.tolist() for v in steps[1]["v"]] == [[2], [3, 3]]


def test_one_key_is_a_dict_too_and_so_are_plain_batches(records):
    step = next(iter(Loader(pipeline_of(lambda: {"n": records()["id"]}), framework=None)))
    assert step.keys() == {"n"}
    assert step["n"].as_array().tolist() == [0, 1]


def test_bad_ragged(records):
    with pytest.raises(ValueError, match="'idd', which does not exist; did you mean `id`"):
        Loader(pipeline_of(records), framework="numpy", ragged=["idd"])
    with pytest.raises(TypeError, match=r"must be a list, such as \['v'\]"):
        Loader(pipeline_of(records), framework="numpy", ragged="v")


@pytest.mark.parametrize("key", ["v", 1])
def test_the_loader_warns_once_when_an_output_changes_its_form(records, key):
    graph = records if key == "v" else lambda: tuple(records().values())
    loader = Loader(pipeline_of(graph), framework="numpy")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        forms = [type(step[key]) for _ in range(2) for step in loader]
    assert forms == [np.ndarray, list] * 4
    (warning,) = caught
    assert f"output {key!r} was one array and is now a list" in str(warning.message)
    assert f"`ragged=[{key!r}]`" in str(warning.message)
    assert warning.filename == __file__


def test_dalis_iterators_name_outputs_by_position(records):
    pytorch = pytest.importorskip("headrace.plugin.pytorch")
    for names in (["id", "v"], ["data", "label"]):
        (step,) = next(
            pytorch.DALIGenericIterator(pipeline_of(records), names, reader_name="Reader")
        )
        assert [step[name].tolist() for name in names] == [[0, 1], [[0], [1]]]
    with pytest.raises(ValueError, match='gives the name "v" to output "id"'):
        next(pytorch.DALIGenericIterator(pipeline_of(records), ["v", "id"]))

"""Each argument that may be a node gives the constant's result, whatever kind of node it is."""

import itertools
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from bad_arguments import Meddler, cases_by_operator
from PIL import Image
from sweep_case import Case, arrays, run_case

import headrace
from headrace import _native, errors, fn, types
from headrace._graph.node import DataNode

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")

DTYPES = {"bool": np.bool_, "float": np.float32}  # the other kinds are integers
GUESSES = [[v] * count for v in (1, 0, 5, 0.5) for count in (1, 2, 3, 4, 6, 9)]


def from_constant(value, folder):
    return types.Constant(value, device="cpu")


def from_random_node(value, folder):
    return fn.random.choice(types.Constant(value[None], device="cpu"), seed=1)


def from_reader(value, folder):
    np.save(folder / "value.npy", value)
    return fn.readers.numpy(files=[folder / "value.npy"], seed=1)


def file_cases(folder):
    """For the operators that the sweep leaves out because they need files."""
    meddled, image = Meddler(fn), arrays([(12, 15, 3)], np.uint8)[0]
    Image.fromarray(image).save(folder / "a.png")
    np.save(folder / "a.npy", image[..., 0])
    png = [np.fromfile(folder / "a.png", np.uint8)] * 2
    wave = [np.fromfile(Path(__file__).parents[2] / "data/audio/wav", np.uint8)] * 2
    yield Case("", partial(meddled.readers.numpy, files=[folder / "a.npy"]), [])
    yield Case("", meddled.decoders.audio, [wave])
    yield Case("", meddled.decoders.text, [[np.full((2, 3), 97, np.uint8)] * 2])
    for module in (meddled.decoders, meddled.experimental.decoders):
        for window in ({}, {"crop": [4, 5]}, {"crop_h": 4, "crop_w": 5}):
            graph = partial(module.image_crop, **window)
            yield Case("", graph, [png])
        for window in ({}, {"start": [1, 1]}, {"shape": [2, 2]}):
            graph = partial(module.image_slice, **window)
            yield Case("", graph, [png])


def cases_for_rare_arguments():
    meddled, volumes = Meddler(fn), arrays([(6, 12, 15, 3)] * 2, np.uint8)
    box = {"crop_d": 3, "crop_h": 4, "crop_w": 5}
    region = {"roi_start": [1, 2, 3], "roi_end": [5, 9, 9]}
    sizes = [{"size": [5, 6, 7], **region}, {"resize_x": 7, "resize_y": 6, "resize_z": 5}]
    sizes += [{"resize_shorter": 6}, {"resize_longer": 20}]
    windows = [{"rel_start": [0.2, 0.2], "end": [5, 5]}, {"rel_end": [0.5, 0.5]}]
    for function, options in [
        (meddled.crop, [box]),
        (meddled.crop_mirror_normalize, [{"output_layout": "DHWC", **box}]),
        (meddled.resize, sizes),
        (meddled.experimental.resize, sizes),
        (meddled.resize_crop_mirror, [size | box for size in sizes]),
        (meddled.fast_resize_crop_mirror, [size | box for size in sizes]),
        (meddled.slice, [*windows, {"rel_shape": [0.5, 0.5]}]),
        (meddled.reshape, [{"src_dims": [0, 1, 2, 3, -1]}]),
        (meddled.reinterpret, [{"src_dims": [0, 1, 2, 3, -1]}]),
    ]:
        for each in options:
            yield Case("", partial(function, **each), [volumes], ("DHWC",))
    yield Case("", partial(meddled.squeeze, axes=[0]), [[np.zeros((1, 2))] * 2])
    for function in (meddled.random.coin_flip, meddled.random.normal, meddled.random.uniform):
        yield Case("", partial(function, shape=[2, 3]), [])
    shapes = {"roi_shape": [3, 3], "crop_shape": [5, 5], "in_shape": [9, 9]}
    yield Case("", partial(meddled.roi_random_crop, roi_start=[1, 2], **shapes), [])
    shapes = {"crop_shape": [80, 80], "input_shape": [99, 99], "bbox_layout": "xyXY"}
    boxes = [np.float32([[0.4, 0.4, 0.6, 0.6]])] * 2
    yield Case("", partial(meddled.random_bbox_crop, **shapes), [boxes])
    blocks = [np.uint8([0x1F, 7, 1, 0, 0, 0x50, 1, 2, 3, 4, 5])] * 2  # LZ4, for 25 bytes
    yield Case("", partial(meddled.experimental.inflate, shape=[5, 5], chunk_sizes=[11]), [blocks])


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return cases_by_operator(
        *cases_for_rare_arguments(), *file_cases(tmp_path_factory.mktemp("files"))
    )


def run_with(case, operator, argument, choose):
    """`choose` gets the value that the case gives the argument, if any, and returns another."""

    def on_call(schema, arguments):
        if (schema.alias_of or schema.name) == operator:
            arguments[argument.name] = choose(arguments.get(argument.name))
            if schema.is_random:
                arguments["seed"] = 7

    Meddler.on_call = on_call
    try:
        return run_case(case, headrace)
    finally:
        Meddler.on_call = lambda schema, arguments: None


def working_constant(cases, operator, argument):
    """A case, a value and their result. The cases' own values come first."""
    dtype = DTYPES.get(argument.kind, np.int32)
    guesses = [guess for guess in GUESSES if argument.is_list or len(guess) == 1]
    trials = itertools.chain(
        itertools.product([None], cases), itertools.product([argument.default, *guesses], cases)
    )
    for guess, case in trials:
        used = []

        def choose(own, guess=guess, used=used):
            value = own if guess is None else guess
            if value is None or isinstance(value, DataNode) or np.size(value) == 0:
                raise errors.BadValueError("not a constant")
            value = np.asarray(value).astype(dtype)
            used.append(np.atleast_1d(value) if argument.is_list else value.reshape(()))
            return used[0]

        try:
            result = run_with(case, operator, argument, choose)
        except (errors.Error, ValueError):
            continue
        return case, used[0], result
    return None


ARGUMENTS = [
    pytest.param(schema.name, argument, id=f"{schema.name}-{argument.name}")
    for schema in _native.schemas()
    if schema.is_built_in and not (schema.alias_of or schema.is_hidden)
    for argument in schema.arguments
    if argument.per_sample and not argument.renamed_to
    if "video" not in schema.name.lower()  # they need FFmpeg, and have tests of their own
    if schema.name != "PermuteBatch"  # its constant is a list for the batch, not a sample's value
]


@pytest.mark.parametrize(("operator", "argument"), ARGUMENTS)
def test_any_node_gives_the_result_of_the_constant(cases, tmp_path, operator, argument):
    found = working_constant(cases[operator], operator, argument)
    assert found, "no case works with a constant for this argument; add one"
    case, value, expected = found
    for source in (from_constant, from_random_node, from_reader):
        result = run_with(
            case, operator, argument, lambda _, source=source: source(value, tmp_path)
        )
        np.testing.assert_equal(result, expected, f"{source.__name__} with {value!r}")

"""Each operator of DALI 1.53 and 2.4 is there, under all its names, and is declared as DALI's."""

import functools
import importlib
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pytest
import recording

from headrace import _native

CATALOGUE = [
    line.split()
    for line in (Path(__file__).parents[2] / "data/dali_operators.txt").read_text().splitlines()
    if not line.startswith("#")
]
WRITTEN_IN_PYTHON = {
    "ExternalSource": "ExternalSource",
    "PythonFunction": "PythonFunction",
    "DLTensorPythonFunction": "PythonFunction",
}

# Operators, by their current names; an argument; what differs; and why. Names may have a `*`.
# Further devices, and no limit where DALI allows 99 inputs or more, need no entry.
DELIBERATE = [
    ("decoders__Image* PeekImageShape", "adjust_orientation", "default", "the version decides"),
    ("PeekImageShape", "image_type", "default", "the version decides"),
    ("*Like", "keep_layout", "exists", "the version decides, and DALI has no argument for it"),
    ("ExpandDims", "axes", "per_sample", "as in 1.53"),
    ("PeekImageShape", "type", "exists", "as in 1.53"),
    ("readers__TFRecord readers__MXNet", "index_path", "required", "the index is made if absent"),
    ("readers__TFRecord", "features", "is_list", "Python turns the dict into two lists"),
    ("readers__TFRecord", "feature_names", "exists", "Python turns the dict into two lists"),
    ("readers__COCO", "file_root", "required", "without it DALI fails later"),
    ("readers__File", "dir_filters", "default", "ours spells out that all folders are read"),
    ("experimental__PeekImageShape", "type", "exists", "shared with the stable operator"),
    ("experimental__decoders__Image*", "hw_decoder_load", "default", "it changes nothing"),
    ("readers__File FileReader", "recursive", "exists", "our addition"),
    ("readers__File FileReader", "*label_*", "exists", "our addition"),
    ("readers__File FileReader", "*float_labels", "exists", "our addition, and DALI 2.5's"),
    ("readers__MXNet readers__TFRecord readers__Webdataset", "streaming", "exists", "our addition"),
    *(("*Video", name, "exists", "our addition") for name in ("clip", "fps", "audio")),
    ("*readers__Video*", "enable_frame_num", "default", "as in 2.4"),
    ("experimental__readers__Video", "pad_mode", "per_sample", "it decides which clips there are"),
    ("decoders__Video", "*timestamps", "exists", "our addition"),
    ("experimental__readers__Video", "file_list_include_end", "default", "the effect is DALI's"),
    ("readers__Webdataset", "filter", "exists", "our addition"),
    ("readers__Numpy decoders__Numpy", "array", "exists", "our addition"),
    ("readers__File FileReader", "columns", "exists", "our addition"),
    ("*Resize*", "match_pillow", "exists", "our addition"),
    ("*Resize*", "pillow_version", "exists", "our addition"),
    ("*Random*Crop*", "match_torchvision", "exists", "our addition"),
    ("experimental__MedianBlur", "window_size", "per_frame", "our addition"),
    ("JpegCompressionDistortion", "quality", "per_frame", "our addition"),
    ("MultiPaste", "*", "is_list", "a constant may list the regions"),
    ("BatchPermutation", "_scope", "exists", "DALI has it too, and does not list it"),
    ("Paste", "fill_value", "holds_floats", "whole numbers are saved as integers"),
    ("Erase", "ax*", "default", "ours apply DALI's only when neither argument is given"),
    ("ZerosLike OnesLike", "dtype", "default", "the input's type in both"),
    ("Contrast BrightnessContrast", "contrast_center", "default", "half the type's range in both"),
]


@pytest.mark.parametrize(("function", "class_", "devices"), CATALOGUE)
def test_the_operator_is_there(function, class_, devices):
    for path in (f"headrace.fn.{function}", f"headrace.ops.{class_}"):
        module, _, name = path.rpartition(".")
        assert callable(getattr(importlib.import_module(module), name))
        schema = _native.find_schema(WRITTEN_IN_PYTHON.get(class_, class_.replace(".", "__")))
        assert set(devices.split(",")) <= set(schema.backends)


def test_all_schemas_of_dali_2_are_known():
    assert [
        n for n in recording.load("2.4")["names"]["schemas"] if not _native.find_schema(n)
    ] == []


def test_all_functions_and_classes_of_dali_2_are_there():
    paths = recording.load("2.4")["names"]["python"]
    assert {"fn.clahe", "ops.decoders.Inflate", "fn.file_reader"} <= set(paths)
    for path in paths:
        module, _, name = f"headrace.{path}".rpartition(".")
        assert callable(getattr(importlib.import_module(module), name))


def same_default(ours, theirs):
    """No default and an empty one are alike."""
    ours, theirs = (np.ravel([] if value in (None, "") else value) for value in (ours, theirs))
    if ours.shape != theirs.shape or "U" in (ours.dtype.kind, theirs.dtype.kind):
        return ours.tolist() == theirs.tolist()
    return np.allclose(ours, theirs, rtol=1e-5, atol=0, equal_nan=True)


def differences(schema, dali):
    """Each is an argument's name or "", what differs, our value and DALI's."""
    if schema.min_inputs != dali["min_inputs"]:
        yield "", "min_inputs", schema.min_inputs, dali["min_inputs"]
    if schema.max_inputs != dali["max_inputs"] and not schema.max_inputs > dali["max_inputs"] >= 99:
        yield "", "max_inputs", schema.max_inputs, dali["max_inputs"]
    if not set(dali["devices"]) <= set(schema.backends):
        yield "", "devices", schema.backends, dali["devices"]

    arguments = {info.name: info for info in schema.arguments}
    # All operators take these two, whether or not they list them.
    for name in (arguments.keys() ^ dali["arguments"].keys()) - {"seed", "preserve"}:
        yield name, "exists", name in arguments, name not in arguments
    for name in arguments.keys() & dali["arguments"].keys():
        info = arguments[name]
        for field, theirs in dali["arguments"][name].items():
            ours = info.kind == "float" if field == "holds_floats" else getattr(info, field)
            if field == "default" and info.kind == "dtype":
                ours, theirs = (None if value == -1 else value for value in (ours, theirs))
            if not (same_default(ours, theirs) if field == "default" else ours == theirs):
                yield name, field, ours, theirs


@functools.cache
def differences_from(version):
    found = []
    for name, dali in recording.load(version)["schemas"].items():
        schema = _native.find_schema(name)
        assert schema is not None, f"there is no {name}"
        if name not in WRITTEN_IN_PYTHON:
            found += [(schema.alias_of or name, *item) for item in differences(schema, dali)]
    return found


def all_differences():
    """An argument that one version lacks is no difference if the other has it."""
    newer = recording.load("2.4")["schemas"]

    def is_in_dali_2(operator, argument, field, *_):
        return field == "exists" and argument in newer.get(operator, {}).get("arguments", ())

    return [d for d in differences_from("1.53") if not is_in_dali_2(*d)] + differences_from("2.4")


def covers(entry, difference):
    is_named = any(fnmatchcase(difference[0], pattern) for pattern in entry[0].split())
    return is_named and fnmatchcase(difference[1], entry[1]) and entry[2] == difference[2]


def test_all_differences_are_deliberate():
    assert [d for d in all_differences() if not any(covers(e, d) for e in DELIBERATE)] == []


def test_all_deliberate_differences_exist():
    assert [e for e in DELIBERATE if not any(covers(e, d) for d in all_differences())] == []

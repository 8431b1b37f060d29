"""Fields of JSON, as outputs and in filters, and lists of strings."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored import loader_of, numbers_in, shard_numbers, tar_of, write_all

from headrace import errors, fn, tfrecord, types
from helpers import pipeline_of, run_graph
from record_files import example, read_epoch, write_tfrecord

DOCUMENT = (
    '{"a": {"b": [[1, 2], [3, 4.0]], "c.d": true}, "x": NaN, "t": ["\\u00e9", ""], "n": null}'
)


def field_of(document, field, **arguments):
    encoded = np.frombuffer(document.encode(), np.uint8)
    (batch,) = run_graph(lambda x: fn.decoders.json(x, field=field, **arguments), [encoded])
    return batch.at(0).tolist() if "dtype" in arguments else batch.as_strings()[0]


@pytest.mark.parametrize(
    ("field", "arguments", "expected"),
    [
        ("a.b", {"dtype": types.INT16}, [[1, 2], [3, 4]]),
        ("a.b.1.0", {"dtype": types.FLOAT}, 3.0),
        ("a.c.d", {"dtype": types.BOOL}, True),
        ("x", {"dtype": types.FLOAT64}, float("nan")),
        ("t", {}, ["é", ""]),
        ("t.0", {}, "é"),
        ("n", {"missing": "empty"}, ""),
        ("a.gone", {"missing": "empty", "dtype": types.INT32}, 0),
    ],
)
def test_fields(field, arguments, expected):
    assert repr(field_of("\ufeff " + DOCUMENT + "\r\n", field, **arguments)) == repr(expected)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.text(st.characters(min_codepoint=1, max_codepoint=0xD000)),
    st.lists(st.integers(-(2**63), 2**63 - 1)),
    st.floats(allow_nan=False),
    st.booleans(),
)
def test_what_python_writes(text, integers, real, is_ascii):
    document = json.dumps({"text": text, "i": integers, "r": real}, ensure_ascii=is_ascii, indent=1)
    assert field_of(document, "text") == text
    assert field_of(document, "i", dtype=types.INT64) == integers
    assert field_of(document, "r", dtype=types.FLOAT64) == real


@pytest.mark.parametrize(
    ("document", "field", "dtype", "message"),
    [
        (DOCUMENT, "n", None, '"n" is absent or null'),
        (DOCUMENT, "a", None, "it is an object"),
        (DOCUMENT, "x", None, "needs a `dtype`"),
        (DOCUMENT, "t", types.FLOAT, "holds a string"),
        ("300", "", types.UINT8, "holds 300, which uint8 cannot"),
        ("0.5", "", types.INT32, "holds 0.5"),
        ("[[1], [2, 3]]", "", types.INT32, "differ in length"),
        ("[1, [2]]", "", types.INT32, "differ in length"),
        ("[" * 999 + "]" * 999, "", types.INT32, "axes"),
        ('{"a": 1', "a", types.INT32, "invalid JSON"),
        ('{"a": 1} {}', "a", types.INT32, "invalid JSON"),
        ("1, 2", "", types.INT32, "invalid JSON"),
    ],
)
def test_bad_fields(document, field, dtype, message):
    with pytest.raises(errors.Error, match=message):
        field_of(document, field, **({"dtype": dtype} if dtype is not None else {}))


def test_a_filter_on_a_shards_json(tmp_path):
    notes = [{"width": 100 * i, "language": "en" if i % 2 else None} for i in range(8)]
    members = [(f"{i}.cls", b"%d" % i) for i in range(9)]
    members += [(f"{i}.meta.json", json.dumps(each).encode()) for i, each in enumerate(notes)]
    paths = write_all(tmp_path, {"a.tar": tar_of(sorted(members))})

    def passing(condition):
        return numbers_in(loader_of(lambda: shard_numbers(paths, filter=condition)))

    assert passing("meta.json.width >= 256 and meta.json.language == 'en'") == [3, 5, 7]
    assert passing("meta.json.language == null") == [0, 2, 4, 6, 8]
    with pytest.raises(errors.Error, match=r"no samples .* that pass `filter`"):
        passing("width > 1")
    write_all(tmp_path, {"a.tar": tar_of([("0.json", b"{")])})
    with pytest.raises(errors.Error, match=r'a\.tar.*"0\.json": invalid JSON'):
        passing("json.width > 1")


def strings(shape, default=""):
    return {"s": tfrecord.FixedLenFeature(shape, tfrecord.string, default)}


def test_several_strings_in_a_record(tmp_path):
    lists = [["a cat", "é"], ["one"], [], ["x", "", "z" * 3000]]
    records = [example({"s": [s.encode() for s in each]} if each else {}) for each in lists]
    path = write_tfrecord(tmp_path / "a", records)

    def texts(features, **arguments):
        read = lambda: fn.readers.tfrecord(path=path, features=features)["s"]  # noqa: E731
        pipe = pipeline_of(lambda: fn.decoders.text(read(), **arguments), batch_size=4)
        return type(pipe).deserialize(pipe.serialize()).run()[0].as_strings()

    assert texts(strings([-1])) == lists
    assert texts(strings([3], "-")) == [[*each, "-", "-", "-"][:3] for each in lists]
    assert texts(strings([3], "-"), index=3) == ["a cat", "one", "-", "x"]
    with pytest.raises(errors.Error, match="3 strings do not fit the shape 2"):
        texts(strings([2]))
    with pytest.raises(errors.Error, match="list of strings is empty"):
        texts(strings([-1]), index=0)


def test_padding_never_hides_a_zero(tmp_path):
    path = write_tfrecord(tmp_path / "a", [example({"s": [b"a\0", b"bc"]})])
    assert read_epoch(fn.readers.tfrecord, path=path, features=strings([2]))[0][0].shape == (2, 2)
    write_tfrecord(path, [example({"s": [b"a\0", b"bcd"]})])
    with pytest.raises(errors.Error, match="padding would hide"):
        read_epoch(fn.readers.tfrecord, path=path, features=strings([2]))

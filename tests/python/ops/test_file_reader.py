"""readers.file: class folders, lists, and files that cannot be read."""

import gzip
import json
import os
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace import Pipeline, fn


def make(root, *names):
    """Makes files that each hold their own name."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(os.fsencode(name))


def build(batch_size=1, **arguments):
    pipe = Pipeline(batch_size=batch_size, num_threads=2, seed=1)
    with pipe:
        pipe.set_outputs(*fn.readers.file(name="reader", **arguments))
    pipe.build()
    return pipe


def read(**arguments):
    """One epoch of files from `make`, as (name, label)."""
    pipe = build(**arguments)
    batches = [pipe.run() for _ in range(pipe.epoch_size("reader"))]
    return [(os.fsdecode(data.at(0).tobytes()), labels.at(0).item()) for data, labels in batches]


def read_list(root, text, **arguments):
    (root / "list.txt").write_bytes(text if isinstance(text, bytes) else os.fsencode(text))
    return read(file_list=str(root / "list.txt"), **arguments)


def test_outputs_have_dalis_types_and_source_info(tmp_path):
    make(tmp_path, "cat/a.jpg")
    (tmp_path / "cat/b.jpg").write_bytes(large := np.random.default_rng(0).bytes(3_000_001))
    (tmp_path / "cat/c.jpg").touch()
    data, labels = build(3, file_root=str(tmp_path)).run()
    assert [data.at(i).tobytes() for i in range(3)] == [b"cat/a.jpg", large, b""]
    assert [sample.source_info() for sample in data] == ["cat/a.jpg", "cat/b.jpg", "cat/c.jpg"]
    assert (data.at(0).dtype, data.at(0).shape) == (np.uint8, (9,))
    assert (labels.at(0).dtype, labels.at(0).shape) == (np.int32, (1,))


def test_classes_and_files_are_in_byte_order(tmp_path):
    latin1 = os.fsdecode(b"\xe9t\xe9/caf\xe9.jpg")
    names = ["10/a.jpg", "9/A.JPG", "9/A.jpg", "9/a.jpg", "Z/a.Png", "a/a.wav", "é/a.jpg", latin1]
    make(tmp_path, *reversed(names))
    assert read(file_root=str(tmp_path)) == list(zip(names, [0, 1, 1, 1, 2, 3, 4, 5], strict=True))
    data, _ = build(8, file_root=str(tmp_path)).run()
    assert data[7].source_info() == latin1


def test_clutter_is_skipped_but_every_folder_takes_a_label(tmp_path):
    make(tmp_path, "a/x.jpg", "a/._x.jpg", "a/.DS_Store", "a/deep.jpg/x.jpg", "b/notes.txt")
    make(tmp_path, "loose.jpg", "d/x.jpg")
    (tmp_path / "c").mkdir()
    assert read(file_root=str(tmp_path)) == [("a/x.jpg", 0), ("d/x.jpg", 3)]


def test_a_hidden_folder_takes_a_label_with_a_warning(tmp_path):
    make(tmp_path, ".cache/notes.txt", "cat/a.jpg")
    with pytest.warns(Warning, match=r"\.cache.*label 0"):
        assert read(file_root=str(tmp_path)) == [("cat/a.jpg", 1)]
    assert read(file_root=str(tmp_path), dir_filters="[!.]*") == [("cat/a.jpg", 0)]


def test_a_build_that_fails_still_gives_its_warnings(tmp_path):
    make(tmp_path, ".cache/notes.txt", "cat/a.jpg")
    with pytest.warns(Warning, match=r"\.cache"), pytest.raises(RuntimeError, match="shard"):
        read(file_root=str(tmp_path), num_shards=2)


def test_links_are_followed_and_dead_ends_are_named(tmp_path):
    make(tmp_path, "store/a.jpg", "set/dog/b.jpg")
    (tmp_path / "set/cat").symlink_to("../store")
    dog = tmp_path / "set/dog"
    (dog / "c.jpg").symlink_to("../../store/a.jpg")
    (dog / "folder.jpg").symlink_to("../../store")
    (dog / "gone.jpg").symlink_to("nothing")
    (dog / "loop.jpg").symlink_to("loop.jpg")
    os.mkfifo(dog / "pipe.jpg")
    with pytest.warns(Warning, match="skipped 3") as caught:
        samples = read(file_root=str(tmp_path / "set"))
    assert samples == [("store/a.jpg", 0), ("set/dog/b.jpg", 1), ("store/a.jpg", 1)]
    assert all(f"dog/{name}.jpg" in str(caught[0].message) for name in ["gone", "loop", "pipe"])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"file_filters": "*.npy"}, [("Dog/b.NPY", 0), ("cat/a1.npy", 1)]),
        ({"file_filters": "*.npy", "case_sensitive_filter": True}, [("cat/a1.npy", 1)]),
        ({"file_filters": ["A?.*", "[c-d].jpg"]}, [("cat/a1.npy", 1), ("cat/c.jpg", 1)]),
        ({"dir_filters": ["C*"]}, [("cat/c.jpg", 0)]),
    ],
)
def test_filters(tmp_path, arguments, expected):
    make(tmp_path, "Dog/b.NPY", "cat/a1.npy", "cat/c.jpg")
    assert read(file_root=str(tmp_path), **arguments) == expected


def test_names_are_relative_to_the_root_or_else_to_the_list(tmp_path, monkeypatch):
    make(tmp_path, "a", "sub/a")
    sub, absolute = str(tmp_path / "sub"), str(tmp_path / "a")
    assert read(files=["a", absolute], file_root=sub) == [("sub/a", 0), ("a", 1)]
    assert read(files=[absolute], labels=[-5]) == [("a", -5)]
    assert read_list(tmp_path, "a 1", file_root=sub) == [("sub/a", 1)]
    assert read_list(tmp_path, "a 1") == [("a", 1)]
    monkeypatch.chdir(tmp_path)
    assert read(file_list="list.txt") == [("a", 1)]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_any_spelling_of_a_list_reads_the_same(tmp_path_factory, data):
    root = tmp_path_factory.mktemp("list")
    names = st.sampled_from(["a.jpg", "two  words 12", "café.jpg", "sub/7", "#1,", '"q"'])
    entries = data.draw(st.lists(st.tuples(names, st.integers(-(2**31), 2**31 - 1)), min_size=1))
    make(root, *(name for name, _ in entries))

    def pick(*options):
        return data.draw(st.sampled_from(options))

    lines = [
        pick("", "\ufeff") + pick("", "  ", "./") + name + pick(" ", "\t", " \t ") + str(label)
        for name, label in entries
    ]
    text = pick("\n", "\r\n", "\r", " \n \n\n").join(lines) + pick("", "\n")
    assert read_list(root, text) == entries


def test_a_name_keeps_leading_blanks_that_its_file_has(tmp_path):
    make(tmp_path, " a", "a")
    assert read_list(tmp_path, " a +1") == [(" a", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no entries"),
        ("a\n", "line 1: no label"),
        ("a 0\r\n\r\na cat\r\n", 'line 3: the label "cat" is not an integer'),
        ("a 0\na 1.5\n", "line 2: .* not an integer"),
        (b"a caf\xe9\n", "line 1: .* not an integer"),
        ("a 2147483648\n", "line 1: .* 32 bits"),
        ("gone,0\n", "line 1: there is no file .*gone"),
        ("a,0\na,n/a\n", 'line 2: the label "n/a" is not an integer'),
        ("a;0\na;1;2\n", "line 2: .* has 3 columns"),
        ('a 0\n"a 0\n', "line 2: .* quotes"),
        ("# version 2\na 0\n", "line 1: .* comments"),
        ("a\t0\t1\n", "line 1: .* two columns"),
        ("sub\\a 0\n", "line 1: .* separated by /"),
        ("a 0\n".encode("utf-16"), "line 1: .* UTF-16"),
        ("a 0\n".encode("utf-16-be"), "line 1: .* UTF-16"),
        (gzip.compress(b"a 0\n", mtime=0), "line 1: .* compressed"),
    ],
)
def test_a_bad_list_gives_the_line_and_the_cause(tmp_path, text, message):
    make(tmp_path, "a")
    with pytest.raises(RuntimeError, match=rf"list\.txt.*{message}"):
        read_list(tmp_path, text)


@pytest.mark.parametrize(
    ("replace", "cause"),
    [(lambda path: None, "no such file"), (os.mkdir, "folder"), (os.mkfifo, "pipe")],
)
def test_a_file_that_is_replaced_after_listing_is_named(tmp_path, replace, cause):
    make(tmp_path, "cat/a.jpg")
    pipe = build(file_root=str(tmp_path))
    path = tmp_path / "cat/a.jpg"
    path.unlink()
    replace(path)
    with pytest.raises(RuntimeError, match=f"{re.escape(str(path))}.*{cause}"):
        pipe.run()


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read anything")
def test_a_forbidden_file_is_named(tmp_path):
    make(tmp_path, "cat/a.jpg")
    (tmp_path / "cat/a.jpg").chmod(0)
    with pytest.raises(RuntimeError, match=r"cat/a\.jpg.*permission denied"):
        read(file_root=str(tmp_path))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one of `file_root`"),
        ({"files": []}, "`files` is empty"),
        ({"files": ["a", ""]}, r"`files\[1\]`.* empty"),
        ({"files": ["a\0b"]}, "zero byte"),
        ({"files": ["a"], "labels": [1, 2]}, "`labels` has 2"),
        ({"files": ["a"], "file_list": "a"}, "cannot both"),
        ({"files": ["a"], "num_shards": 2}, "only 1 sample"),
        ({"file_root": ".", "labels": [1]}, "only be given with `files`"),
        ({"file_root": "gone"}, "gone.*no such file"),
        ({"file_root": "cat"}, "cat.*no subfolder"),
        ({"file_root": ".", "file_filters": "*.png"}, r"matches \*\.png"),
        ({"file_root": "nosuch://set"}, "nosuch://set.*fsspec"),
    ],
)
def test_bad_arguments(tmp_path, monkeypatch, arguments, message):
    make(tmp_path, "a", "cat/a.jpg")
    monkeypatch.chdir(tmp_path)
    with pytest.raises((RuntimeError, ValueError), match=message):
        read(**arguments)


def test_shards_and_padding_are_as_in_dali(tmp_path):
    make(tmp_path, "a")
    pipe = build(3, files=[str(tmp_path / "a")] * 10, num_shards=3, pad_last_batch=True)
    batches = ["".join(map(str, pipe.run()[1].as_array().ravel())) for _ in range(7)]
    assert " ".join(batches) == "012 222 345 555 678 999 012"
    meta = pipe.reader_meta("reader")
    assert (meta["epoch_size"], meta["epoch_size_padded"]) == (10, 12)


@pytest.mark.parametrize("shuffle", ["random_shuffle", "shuffle_after_epoch"])
def test_shuffled_shards_split_the_whole_list(tmp_path, shuffle):
    make(tmp_path, "a")
    arguments = {"files": [str(tmp_path / "a")] * 40, "num_shards": 2, shuffle: True}
    first, second = (
        build(20, shard_id=rank, seed=rank, **arguments).run()[1].as_array().ravel().tolist()
        for rank in range(2)
    )
    assert sorted(first + second) == list(range(40))
    assert max(first) >= 20


def test_readers_with_one_seed_stay_paired(tmp_path):
    make(tmp_path, "a")
    arguments = {"files": [str(tmp_path / "a")] * 40, "random_shuffle": True}
    pipe = Pipeline(batch_size=100, num_threads=2)
    with pipe:
        pipe.set_outputs(*(fn.readers.file(seed=seed, **arguments)[1] for seed in [5, 5, 6]))
    images, masks, others = (labels.as_array().tolist() for labels in pipe.run())
    assert images == masks != others


@pytest.mark.filterwarnings("ignore:.*hidden folder")
@pytest.mark.parametrize(("kind", "argument"), [("lists", "file_list"), ("folders", "file_root")])
def test_awkward_inputs(awkward, kind, argument):
    answers = json.loads((awkward / "answers.json").read_text())
    cases = {name: answer for name, answer in answers.items() if name.startswith(f"{kind}/")}
    assert cases
    for name, answer in cases.items():
        arguments = {argument: str(awkward / name)}
        if "error" in answer:
            with pytest.raises(RuntimeError, match=re.escape(answer.get("names", name))):
                read(**arguments)
            continue
        root = awkward / (name if kind == "folders" else kind)
        expected = [
            (os.fsdecode((root / file).read_bytes()), label) for file, label in answer["samples"]
        ]
        assert read(**arguments) == expected, name

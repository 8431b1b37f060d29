"""Labels that are floats or rows, from arrays and tables, and the names of classes."""

import csv
import json

import numpy as np
import pytest
from reading import assert_same, epoch

from headrace import Loader, Pipeline, fn, types
from helpers import pipeline_of

NAMES = ["cat/a.jpg", "dog/b, c.jpg", "dog/d 1"]
FLOATS = np.float32([[2.5, 4], [7, -2.125], [0.25, 1500]])


@pytest.fixture
def root(tmp_path):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    return tmp_path


def labels_of(**arguments):
    samples = epoch(fn.readers.file, **arguments)
    assert [data.tobytes().decode() for data, _ in samples] == NAMES
    return np.stack([label for _, label in samples])


def from_array(root, labels, **arguments):
    return labels_of(file_root=root, files=NAMES, labels=labels, **arguments)


def from_table(root, text, label_dtype=types.FLOAT, **arguments):
    (root / "table.csv").write_bytes(text.encode())
    return labels_of(file_list=root / "table.csv", label_dtype=label_dtype, **arguments)


@pytest.mark.parametrize("shape", [(3,), (3, 1), (3, 4), (3, 2, 5)])
@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64])
def test_each_file_gets_its_row(root, shape, dtype):
    values = np.random.default_rng(0).uniform(-1, 1, shape)
    labels = (values * {np.float32: 1, np.int32: 2**31, np.int64: 2**62}[dtype]).astype(dtype)
    expected = labels.reshape(3, 1) if len(shape) == 1 else labels
    assert_same(from_array(root, labels, label_dtype=dtype), expected)
    assert_same(from_array(root, labels.tolist(), label_dtype=dtype), expected)


def test_rows_of_integers_need_no_dtype(root):
    assert_same(from_array(root, np.eye(3, dtype=bool)), np.eye(3, dtype=np.int32))


@pytest.mark.parametrize("shape", [(3,), (3, 1), (1, 3)])
def test_one_number_for_each_file_is_still_cut_to_an_integer(root, shape):
    with pytest.warns(RuntimeWarning, match=r"0\.7 becomes 0; label_dtype=types\.FLOAT keeps"):
        assert_same(from_array(root, np.reshape([0.7, 1, 2], shape)), np.int32([[0], [1], [2]]))


def test_class_numbers_take_the_dtype(root):
    found = labels_of(file_root=root, file_filters="*", label_dtype=types.INT64)
    assert_same(found, np.int64([[0], [1], [1]]))
    assert_same(from_array(root, None, label_dtype=types.FLOAT), np.float32([[0], [1], [2]]))


@pytest.mark.parametrize(
    ("labels", "dtype", "cause"),
    [
        (FLOATS, None, r"2\.5, at \[0, 0\], is no integer.*label_dtype=types\.FLOAT"),
        ([0, 1, np.nan], types.INT64, r"nan, at \[2\], is no integer"),
        ([0, 1e39, 0], types.FLOAT, r"at \[1\], does not fit in float32"),
        ([[0, 2**31]] * 3, None, "2147483648"),
        (FLOATS.T, types.FLOAT, r"`labels` has 2 row\(s\), but `files` has 3"),
        ([0] * 6, types.FLOAT, r"`labels` has 6 value\(s\), but `files` has 3"),
        (np.zeros((3, 0)), types.FLOAT, "rows of `labels` are empty"),
        ([[0, 1], [0], [0]], types.FLOAT, "do not form an array"),
        ([0, 1, 2], types.UINT8, "must be INT32, INT64 or FLOAT, not uint8"),
    ],
)
def test_bad_arrays(root, labels, dtype, cause):
    with pytest.raises(RuntimeError, match=cause):
        from_array(root, labels, label_dtype=dtype)


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_tables_that_python_writes(root, separator, quoting):
    rng = np.random.default_rng(ord(separator))
    labels = rng.normal(size=(3, 4)) * 10.0 ** rng.integers(-9, 9, (3, 4))

    def read(rows, **arguments):
        with open(root / "table.csv", "w", newline="") as file:
            csv.writer(file, delimiter=separator, quoting=quoting).writerows(rows)
        return labels_of(file_list=root / "table.csv", label_dtype=types.FLOAT, **arguments)

    rows = [[name, *row] for name, row in zip(NAMES, labels.tolist(), strict=True)]
    assert_same(read(rows), np.float32(labels))
    assert_same(read([["file", 0, 1, 2, 3], *rows]), np.float32(labels))
    indexed = [["id", "file", "a", "b", "c d", "e", "note"], *([7, *row, "x"] for row in rows)]
    assert_same(read(indexed, columns=["file", "c d", "a"]), np.float32(labels[:, [2, 0]]))


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffPets\r\n\r\nfile,a,b\r\n{},2.5,4,\r\n"{}",7.0,-2.125\r\n,,\r\n{},.25,1.5E3',
        "file;a;b\n{};2,5;4\n{};7;-2,125\n{};0,25;1500\n",
        '{},"2,5",4\n"{}",7,"-2,125"\n{},"0,25",1500\n',
        "3\na b\n{}  2.5  4\n  {} +7 -2.125 \n{} 0.25 1500\n",
        '{}, 2.5, 4\n"{}", 7, -2.125\n{}, 0.25, 1500\n',
    ],
)
def test_tables_as_people_save_them(root, text):
    assert_same(from_table(root, text.format(*NAMES)), FLOATS)


def test_tables_of_integers(root):
    text = "{}\tTrue\t3.0\n{}\tFALSE\t-4\n{}\t1\t9007199254740993\n".format(*NAMES)
    assert_same(from_table(root, text, types.INT64), np.int64([[1, 3], [0, -4], [1, 2**53 + 1]]))
    text = "n;f\n5;{}\n6;{}\n7;{}\n".format(*NAMES)
    assert_same(from_table(root, text, None, columns=["f", "n"]), np.int32([[5], [6], [7]]))


@pytest.mark.parametrize("row", ["gone.jpg,1", "gone,0.5"])
def test_a_missing_first_file_is_no_heading(root, row):
    with pytest.raises(FileNotFoundError, match="gone"):
        from_table(root, f"{row}\ncat/a.jpg,2\n")


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("", {}, "has no entries"),
        ("file,a\n", {"columns": ["file", "a"]}, "has no entries"),
        ("a.jpg\n", {}, "line 1: no label"),
        ("a.jpg,1,2\nb.jpg,1\n", {}, "line 2: column 3: the label is missing"),
        ("a.jpg,1\nb.jpg,1,2\n", {}, r"line 2: .* is not a name and 1 more column"),
        ("a.jpg 1\nb.jpg 1 2\n", {}, r"line 2: .* is not a name and 1 more column"),
        ("a.jpg 1 2\nb.jpg 1\n", {}, r"line 2: .* is not a name and 2 more column"),
        ("a.jpg,cat\n", {}, 'line 1: column 2: the label "cat" is not a number'),
        ("file,size\na.jpg,0,5\n", {}, "line 2: the row has 3 columns, under 2 headings"),
        ('a.jpg,1\n"b.jpg,1\n', {}, "line 2: a quote"),
        ("a.jpg,1e39\n", {}, "does not fit in float32"),
        ("a.jpg;1,250\nb.jpg;3\n", {}, '"1,250" may be a fraction or be in the thousands'),
        ("a.jpg;1.250\nb.jpg;3\n", {}, '"1.250" may be a fraction'),
        ('a.jpg,"1,250"\nb.jpg,0.5\n', {}, "both points and commas"),
        ("a.jpg,1.000\n", {"label_dtype": types.INT32}, '"1.000" may be a fraction'),
        ("a.jpg,0.5\n", {"label_dtype": types.INT32}, '"0.5" is no int32; `label_dtype`'),
        ("a.jpg,2147483648\n", {"label_dtype": types.INT32}, "is no int32"),
        (",file,a\n0,a.jpg,1\n1,b.jpg,1\n", {}, "set `columns`"),
        ("file,a\na.jpg,1\n", {"columns": ["file", "age"]}, 'no row of headings with "age"'),
        ("file,a,a\na.jpg,1,2\n", {"columns": ["file", "a"]}, 'two columns are named "a"'),
        ("file,a\na.jpg,x\n", {"columns": ["file", "a"]}, 'line 2: column "a": the label "x"'),
    ],
)
def test_bad_tables(root, text, arguments, cause):
    with pytest.raises(RuntimeError, match=rf"table\.csv.*{cause}"):
        from_table(root, text, **arguments)


def test_columns_need_a_table_and_a_label(root):
    with pytest.raises(RuntimeError, match="`columns` can only be given with `file_list`"):
        labels_of(file_root=root, columns=["a", "b"])
    with pytest.raises(RuntimeError, match="and then at least one of labels"):
        from_table(root, "", columns="file")


def labelled(root, labels, label_dtype=types.FLOAT, **options):
    arguments = {"file_root": root, "files": NAMES, "labels": labels, "label_dtype": label_dtype}
    return pipeline_of(lambda: fn.readers.file(**arguments)[1], **options)


def test_rows_are_saved_and_work_in_the_debug_mode(root):
    loaded = Pipeline.deserialize(labelled(root, FLOATS).serialize())
    for pipe in (loaded, labelled(root, FLOATS, debug=True)):
        assert_same(pipe.run()[0].as_array(), FLOATS[:2])


@pytest.mark.parametrize(("labels", "dtype"), [(FLOATS, types.FLOAT), (np.eye(3), types.INT32)])
def test_checkpoints_and_loader_states_notice_other_labels(root, labels, dtype):
    other = labels.copy()
    other[2, 1] += 1
    pipe = labelled(root, labels, dtype, enable_checkpointing=True)
    pipe.run()
    resumed = labelled(root, labels, dtype, checkpoint=pipe.checkpoint())
    np.testing.assert_array_equal(resumed.run()[0].as_array(), labels[[2, 0]])
    with pytest.raises(RuntimeError, match="another data set"):
        labelled(root, other, dtype, checkpoint=pipe.checkpoint()).build()

    state = Loader(labelled(root, labels, dtype), framework="numpy").state_dict()
    Loader(labelled(root, labels, dtype), framework="numpy").load_state_dict(state)
    with pytest.raises(ValueError, match="another data set"):
        Loader(labelled(root, other, dtype), framework="numpy").load_state_dict(state)


def test_only_class_numbers_can_be_balanced(root):
    def state(*arguments):
        return Loader(labelled(root, *arguments), framework=None, weights="balanced").state_dict()

    assert state([0, 0, 1], types.INT64) == state([0, 0, 1], None)
    with pytest.raises(ValueError, match="labels that are one integer each"):
        state(FLOATS)


def test_class_folders_are_named_as_by_torchvision(root):
    datasets = pytest.importorskip("torchvision.datasets")
    for folder in ("Zebra", "émeu", "empty"):
        (root / folder).mkdir()
    loader = Loader(pipeline_of(lambda: fn.readers.file(file_root=root)), framework="numpy")
    assert loader.classes == datasets.ImageFolder(root, allow_empty=True).classes


@pytest.mark.parametrize("debug", [False, True])
def test_the_reader_is_chosen_by_name(root, debug):
    def graph():
        return (
            fn.readers.file(file_root=root, name="all")[1],
            fn.readers.file(file_root=root, dir_filters="d*", name="dogs")[1],
            fn.readers.file(file_root=root, files=NAMES, name="list")[1],
        )

    pipe = pipeline_of(graph, debug=debug)
    assert (pipe.classes("all"), pipe.classes("dogs")) == (["cat", "dog"], ["dog"])
    with pytest.raises(ValueError, match="have different classes"):
        pipe.classes()
    with pytest.raises(RuntimeError, match='reader "list" has no class names'):
        pipe.classes("list")
    with pytest.raises(KeyError, match="did you mean `dogs`"):
        pipe.classes("dog")


def test_a_loader_without_names_has_no_classes(root):
    with pytest.raises(AttributeError, match="no reader has class names"):
        _ = Loader(labelled(root, FLOATS), framework="numpy").classes


def coco(root, categories, **arguments):
    """One image with an object of each category."""
    objects = [{"image_id": 1, "category_id": c["id"], "bbox": [0, 0, 1, 1]} for c in categories]
    images = [{"id": 1, "file_name": NAMES[0]}]
    path = root / "coco.json"
    path.write_text(
        json.dumps({"categories": categories, "images": images, "annotations": objects})
    )
    return pipeline_of(
        lambda: fn.readers.coco(file_root=root, annotations_file=path, **arguments)[2]
    )


@pytest.mark.parametrize(
    ("keeps_ids", "expected"),
    [(False, ["__background__", "émeu", "cat"]), (True, ["__background__", "cat", "N/A", "émeu"])],
)
def test_coco_categories(root, keeps_ids, expected):
    categories = [{"id": 3, "name": "émeu"}, {"name": "cat", "id": 1}]
    pipe = coco(root, categories, avoid_class_remapping=keeps_ids)
    assert pipe.classes() == expected
    assert [expected[label] for label in pipe.run()[0].at(0)] == ["émeu", "cat"]


@pytest.mark.parametrize("name", [None, "", 5, {"en": "cat"}, ["cat"], "\ud800"])
def test_a_category_with_no_usable_name_has_its_id(root, name):
    pipe = coco(root, [{"name": name, "id": 0}], avoid_class_remapping=True)
    assert pipe.classes() == ["0"]


@pytest.mark.parametrize("label", [-1, 2**31 - 1])
def test_ids_that_no_list_can_hold(root, label):
    pipe = coco(root, [{"id": label, "name": "cat"}], avoid_class_remapping=True)
    with pytest.raises(RuntimeError, match=f'class "cat" has label {label}'):
        pipe.classes()

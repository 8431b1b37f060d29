"""Parquet, Arrow and CSV give the values that pyarrow, or the script that wrote them, has."""

import datetime
import decimal
import gc
import gzip
import itertools
import random
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from proxy import Answer
from stored import loader_of, noise, numbers_in

from headrace import Pipeline, errors, fn
from helpers import pipeline_of

TABLE = pa.table(
    {
        "bytes": [noise(2000 + i, i) for i in range(7)],
        "text": ["", "a", "é日本", "b c", "d", "e", "f"],
        "large": pa.array(list("abcdefg"), pa.large_string()),
        "category": pa.array(list("aabbcca")).dictionary_encode(),
        "flag": [True, False] * 3 + [True],
        **{name: np.arange(7, dtype=name) for name in ("int8", "uint64", "float16", "float32")},
        "list": [list(range(i)) for i in range(7)],
        "boxes": pa.array(
            [[[i, 1.5]] * (i % 3) for i in range(7)], pa.list_(pa.list_(pa.float32(), 2))
        ),
        "captions": [["a", "bé"][: i % 3] for i in range(7)],
        "a.b": range(7),
        "size": [{"width": i, "inner": {"tags": [i, i]}} for i in range(7)],
        "objects": [[{"id": j, "box": [j, i]} for j in range(i % 3)] for i in range(7)],
    }
)


def rows_of(reader, columns, **arguments):
    def plain(value):
        return value if isinstance(value, str | list) else value.tolist()

    def graph():
        nodes = reader(columns=columns, **arguments)
        return tuple(nodes) if len(columns) > 1 else nodes

    loader = loader_of(graph, batch_size=1)
    steps = (step if len(columns) > 1 else [step] for step in loader)
    return [[plain(batch[0]) for batch in step] for step in steps]


def write_parquet(table, path):
    pq.write_table(table, path, row_group_size=3)
    return fn.readers.parquet


def arrow_writer(new, compression=None):
    def write(table, path):
        options = pa.ipc.IpcWriteOptions(compression=compression)
        with new(str(path), table.schema, options=options) as writer:
            writer.write_table(table, max_chunksize=3)
        return fn.readers.arrow

    return write


WRITERS = {
    "parquet": write_parquet,
    "file": arrow_writer(pa.ipc.new_file, "zstd"),
    "stream": arrow_writer(pa.ipc.new_stream),
}


@pytest.fixture(
    params=[*itertools.product(WRITERS, ["local", "remote"]), ("memory", "")], ids=" ".join
)
def read(request, tmp_path, server):
    kind, place = request.param

    def read(table, columns, **arguments):
        if kind == "memory":
            sliced = pa.concat_tables([table[:2], table[2:]])
            return rows_of(fn.readers.arrow, columns, table=sliced, **arguments)
        reader = WRITERS[kind](table, path := tmp_path / "table")
        server.files["table"] = path.read_bytes()
        paths = f"{server.url}/table" if place == "remote" else path
        return rows_of(reader, columns, paths=paths, **arguments)

    return read


@pytest.mark.parametrize("table", [TABLE, TABLE.drop_columns("category")], ids=["all", "plain"])
def test_every_kind_of_column(read, table):
    names = table.column_names[:-2]
    fields = ["size.width", "size.inner.tags", "objects.id", "objects.box"]
    assert read(table, names + fields) == [
        [
            list(row["bytes"]),
            *(row[name] for name in names[1:]),
            row["size"]["width"],
            row["size"]["inner"]["tags"],
            *([each[field] for each in row["objects"]] for field in ("id", "box")),
        ]
        for row in table.to_pylist()
    ]


def test_types_and_shapes():
    table = TABLE.append_column("day", [[datetime.date(1970, 1, 3)] * 7])
    table = table.append_column("price", [[decimal.Decimal("1.25")] * 7])
    names = ["flag", "int8", "uint64", "float16", "boxes", "day", "price"]
    with Pipeline(batch_size=2, num_threads=1) as pipe:
        pipe.set_outputs(*fn.readers.arrow(table=table, columns=names))
    del table
    gc.collect()
    first = [np.array(batch[0]) for batch in pipe.run()]
    assert [each.dtype for each in first] == ["?", "i1", "u8", "f2", "f4", "i4", "f8"]
    assert [first[4].shape, first[5], first[6]] == [(0, 2), 2, 1.25]
    with pytest.raises(errors.Error, match="in memory cannot be saved"):
        pipe.serialize()


def test_nulls(read):
    table = pa.table({"t": ["a", None], "n": [1, None], "x": [0.5, None], "l": [[1], None]})
    with pytest.raises(errors.Error, match='row 1: the column "t": it is null'):
        read(table, ["t"])
    assert (
        str(read(table, list("tnxl"), missing="empty")) == "[['a', 1, 0.5, [1]], ['', 0, nan, []]]"
    )
    assert read(table, ["n"], filter="t != null") == [[1]]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("int8 >= 2 and not flag == true", [3, 5]),
        ("category in ('a', \"c\") and (float32 < 0.5 or size.width > 4)", [0, 5, 6]),
        ("`a.b` not in [1, 2, 3, 4.0,] or text == 'é日本'", [0, 2, 5, 6]),
    ],
)
def test_filters(read, condition, expected):
    assert read(TABLE, ["int8"], filter=condition) == [[each] for each in expected]


def test_random_filters_agree_with_python():
    draws = random.Random(0)
    rows = [{"i": i, "a": draws.randrange(4), "b": draws.randrange(8) / 2} for i in range(40)]

    def condition(depth):
        if depth == 0:
            sign = draws.choice(["==", "!=", "<", "<=", ">", ">="])
            return f"{draws.choice('ab')} {sign} {draws.choice([-1, 1, 2, 2.5])}"
        form = draws.choice(["{} and {}", "{} or {}", "not {} or {}", "({}) and not ({})"])
        return form.format(condition(depth - 1), condition(draws.randrange(depth)))

    for _ in range(40):
        text = f"i == 0 or {condition(3)}"
        found = rows_of(fn.readers.arrow, ["i"], table=pa.Table.from_pylist(rows), filter=text)
        assert found == [[row["i"]] for row in rows if eval(text, dict(row))], text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"columns": ["txet"]}, 'no column "txet".*text'),
        ({"columns": ["size"]}, 'as in "size.width"'),
        ({"columns": ["size.depth"]}, 'there is no "depth"'),
        ({"filter": "text > 3"}, 'compares "text" with a number'),
        ({"filter": "list == 3"}, "more than one value"),
        ({"filter": "int8 > 99"}, "no rows .* that pass `filter`"),
        ({"filter": "int8 > 1 & int8 < 3"}, "expected `and`, `or` or the end"),
        ({"filter": "text == a"}, "a string in quotes"),
        ({"filter": "(" * 9999}, "HEADRACE_MAX_NESTING"),
        ({"missing": "skip"}, "`missing` must be"),
        ({"paths": "a"}, "either `paths` or `table`"),
        ({"table": 3}, "cannot make a table of int"),
        ({"table": {"text": [[[1], [2, 3]]]}}, "lists of 1 and of 2 values"),
        ({"table": {"text": [[1, None]]}}, "a list with a null"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(errors.Error, match=message):
        rows_of(fn.readers.arrow, **{"table": TABLE, "columns": ["text"], **arguments})


def test_files_whose_types_differ(tmp_path):
    for name, values in {"a": [1, 2], "b": [None], "c": [0.5], "d": ["x"]}.items():
        pq.write_table(pa.table({"x": values}), tmp_path / name)
    found = rows_of(fn.readers.parquet, ["x"], paths=f"{tmp_path}/{{a,b,c}}", missing="empty")
    assert str(found) == "[[1.0], [2.0], [nan], [0.5]]"
    with pytest.raises(errors.Error, match=r'"x" is text in ".*/d", but float64'):
        rows_of(fn.readers.parquet, ["x"], paths=f"{tmp_path}/*")


@pytest.mark.parametrize("kind", WRITERS)
def test_damaged_files_are_named_or_give_values(tmp_path, kind):
    reader = WRITERS[kind](TABLE.select(["text", "list"]), path := tmp_path / "damaged")
    whole, draws = path.read_bytes(), random.Random(1)
    for size in (0, 3, len(whole) - 20):
        path.write_bytes(whole[:size])
        with pytest.raises(errors.Error, match="damaged"):
            rows_of(reader, ["text", "list"], paths=path)
    for _ in range(60):
        content = bytearray(whole)
        content[draws.randrange(len(whole))] ^= 1 << draws.randrange(8)
        path.write_bytes(content)
        try:
            assert len(rows_of(reader, ["text", "list"], paths=path)) > 0
        except errors.Error as error:
            assert "damaged" in str(error)


@pytest.fixture
def served(server, tmp_path):
    """400 rows of 20 KB, in groups of 10."""
    for i in range(4):
        ids = range(100 * i, 100 * i + 100)
        table = pa.table(
            {"id": ids, "a": [noise(20_000, n) for n in ids], "b": [noise(9000)] * 100}
        )
        pq.write_table(table, tmp_path / "file", row_group_size=10, write_statistics=False)
        server.files[f"{i}.parquet"] = (tmp_path / "file").read_bytes()
    server.graph = lambda: fn.readers.parquet(
        paths=f"{server.url}/{{0..3}}.parquet", columns=["id", "a"]
    )[0]
    return server


def test_ranks_fetch_only_their_row_groups_and_columns(served):
    ranks = [loader_of(served.graph, shuffle=True, rank=i, world_size=3) for i in range(3)]
    served.requests.clear()
    assert sorted(numbers_in(itertools.chain(*ranks))) == list(range(400))
    assert sum(len(served.rightly(each).body) for each in served.requests) < 1.1 * 400 * 20_000


def test_a_failing_server_is_no_bad_sample(served):
    loader = loader_of(served.graph, on_error="skip")
    served.answer = lambda _: Answer(403)
    with pytest.raises(errors.ReadError, match=r"0\.parquet.*access is refused"):
        next(iter(loader))


def test_saving_and_checkpoints(served):
    pipe = pipeline_of(served.graph, batch_size=7, enable_checkpointing=True)
    pipe.run()
    resumed = Pipeline.deserialize(pipe.serialize(), checkpoint=pipe.checkpoint())
    assert resumed.run()[0].as_array().tolist() == list(range(7, 14))


def test_hugging_face_data_sets(tmp_path):
    datasets = pytest.importorskip("datasets")
    paths = [str(tmp_path / f"{i}.png") for i in range(4)]
    for i, path in enumerate(paths):
        Image.new("RGB", (3, 2), (i, 0, 0)).save(path)
    features = {"image": datasets.Image(), "label": datasets.ClassLabel(names=["cat", "dog"])}
    data = datasets.Dataset.from_dict(
        {"image": paths, "label": [0, 1, 1, 0]}, datasets.Features(features)
    ).select([3, 1, 2])
    data.save_to_disk(tmp_path / "saved")
    data.to_parquet(tmp_path / "a.parquet")

    for reader, source in [
        (fn.readers.arrow, {"table": data}),
        (fn.readers.arrow, {"paths": tmp_path / "saved/*.arrow"}),
        (fn.readers.parquet, {"paths": tmp_path / "a.parquet"}),
    ]:

        def graph(reader=reader, source=source):
            encoded, label = reader(columns=["image", "label"], **source)
            return fn.decoders.image(encoded)[0, 0, 0], label

        loader = loader_of(graph)
        assert [each.tolist() for each in next(iter(loader))] == [[3, 1, 2], [0, 1, 1]]
        assert loader.classes == ["cat", "dog"]


def test_a_remote_table_cannot_name_a_file_to_read(server, tmp_path):
    pq.write_table(pa.table({"image": [{"bytes": None, "path": __file__}]}), tmp_path / "a")
    server.files["a"] = (tmp_path / "a").read_bytes()
    with pytest.raises(errors.Error, match="paths are not followed"):
        rows_of(fn.readers.parquet, ["image"], paths=f"{server.url}/a")


CSV = 'file,label,score,ok\na.jpg,1,0.5,true\n"b, ""c"".jpg",-2,12.25,False\n'


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        b"\xef\xbb\xbf" + CSV.replace("\n", "\r\n").encode(),
        CSV.replace("\n", "\r").encode(),
        b"My photos\n\n" + CSV.replace("\na", "\n\na").encode().rstrip(),
        gzip.compress(CSV.encode(), mtime=0),
        CSV.replace("file,label", "File,LABEL").replace("-", "\N{MINUS SIGN}").encode() + b"  \n",
        b'file;label;score;ok\na.jpg;1;0,5;TRUE\n"b, ""c"".jpg";-2;12,25;FALSE\n;;;\n',
        b'file\t label\t score\t ok\na.jpg\t 1\t 0.5\t true\n"b, ""c"".jpg"\t -2\t 12.25\t false\n',
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    found = rows_of(fn.readers.csv, ["score", "file", "label", "ok"], paths=tmp_path / "a")
    assert str(found) == str([[0.5, "a.jpg", 1, True], [12.25, 'b, "c".jpg', -2, False]])


def test_csv_options(tmp_path):
    (tmp_path / "a").write_text('id:note\n007:"two\nlines"\n')
    found = rows_of(
        fn.readers.csv, ["id", "note"], paths=tmp_path / "a", delimiter=":", text_columns=["id"]
    )
    assert found == [["007", "two\nlines"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CSV.encode("utf-16"), "UTF-16"),
        (CSV.replace("a.jpg", "é").encode("latin-1"), "UTF8"),
        (CSV.encode() + b"a,1\n", "Expected 4 columns, got 2"),
        (b"file;score\na;1,250\n", "fraction or over a thousand"),
        *(
            (f'file,score\na,1\nb,"{number}"\n'.encode(), "formatted numbers")
            for number in ("1,250.5", "1\N{NO-BREAK SPACE}250", "(3)", "3-")
        ),
        (b"file,score,score\na,1,2\n", "several columns"),
    ],
)
def test_bad_csv(tmp_path, content, cause):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(errors.Error, match=rf"bad\.csv.*{cause}"):
        rows_of(fn.readers.csv, ["file", "score"], paths=tmp_path / "bad.csv")


def test_pandas_is_not_needed(tmp_path):
    write_parquet(TABLE, tmp_path / "a.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")  # hides the real one
    code = """if True:
        from headrace import fn, pipeline_def
        columns = ["flag", "int8", "float16", "list"]
        graph = lambda: tuple(fn.readers.parquet(paths="a.parquet", columns=columns))
        print(*(batch.dtype.name for batch in pipeline_def(graph, batch_size=2)().run()))
    """
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.split() == ["BOOL", "INT8", "FLOAT16", "INT64"]

"""Text: from readers and from Python, through operators, and out as str."""

import json
import wave

import numpy as np
import pytest

from headrace import Loader, Pipeline, fn, pipeline_def, tfrecord, types
from headrace.tensors import TensorListCPU
from helpers import pipeline_of, run_graph, values_of
from record_files import example, write_tar, write_tfrecord

WORDS = ["a cat", "", "ein Café\n", "猫 🐈"]


def strings_of(graph, **options):
    return [
        text for step in Loader(pipeline_of(graph, **options), framework="numpy") for text in step
    ]


def decoded(*samples, **arguments):
    (batch,) = run_graph(lambda x: fn.decoders.text(x, **arguments), samples)
    return batch.as_strings()


def captions_in(tmp_path, *captions):
    members = [(f"{i}.txt", caption) for i, caption in enumerate(captions)]
    shard = write_tar(tmp_path / "shard.tar", members)
    return lambda: fn.decoders.text(fn.readers.webdataset(paths=shard, ext="txt"))


def test_webdataset_captions(tmp_path):
    assert strings_of(captions_in(tmp_path, *map(str.encode, WORDS))) == WORDS


def test_tfrecord_strings(tmp_path):
    path = write_tfrecord(tmp_path / "a", [example({"text": word.encode()}) for word in WORDS])
    features = {"text": tfrecord.FixedLenFeature((), tfrecord.string, "")}

    def graph():
        return fn.decoders.text(fn.readers.tfrecord(path=path, features=features)["text"])

    assert strings_of(graph) == WORDS


def test_transcripts_which_name_their_audio(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 2, 10, 0, "NONE", ""))
        file.writeframes(bytes(20))
    (tmp_path / "latin.txt").write_bytes("café".encode("latin-1"))
    entries = [*({"text": word} for word in WORDS), {"text_filepath": "latin.txt"}]
    manifest = tmp_path / "set.json"
    manifest.write_text("\n".join(json.dumps({"audio_filepath": "a.wav", **e}) for e in entries))

    pipe = pipeline_of(
        lambda: fn.decoders.text(fn.readers.nemo_asr(manifest_filepaths=manifest)[2]), batch_size=4
    )
    assert pipe.run()[0].as_strings() == WORDS
    with pytest.raises(RuntimeError, match=r"a\.wav.*not valid UTF-8"):
        pipe.run()


def test_file_names(tmp_path):
    (tmp_path / "é").mkdir()
    (tmp_path / "é/猫.jpg").touch()

    def graph():
        return fn.decoders.text(
            fn.get_property(fn.readers.file(file_root=tmp_path)[0], key="source_info")
        )

    assert strings_of(graph) == ["é/猫.jpg"]


def test_bytes_stay_arrays(tmp_path):
    shard = write_tar(tmp_path / "shard.tar", [("0.txt", b"ab"), ("1.txt", b"cd")])
    pipe = pipeline_of(lambda: fn.readers.webdataset(paths=shard, ext="txt"))
    (step,) = Loader(pipe, framework="numpy")
    assert (step.dtype, step.tobytes()) == (np.uint8, b"abcd")
    with pytest.raises(TypeError, match=r"not text; `fn\.decoders\.text`"):
        TensorListCPU([b"ab"]).as_strings()


def test_a_byte_order_mark_is_dropped_and_white_space_only_on_request():
    saved = [" a\r\nb\r\n".encode("utf-8-sig"), "".encode("utf-8-sig"), b"\n"]
    assert decoded(*saved) == [" a\r\nb\r\n", "", "\n"]
    assert decoded(*saved, strip=True) == ["a\r\nb", "", ""]


def test_python_agrees_on_what_is_utf8():
    rng = np.random.default_rng(0)
    edges = np.frombuffer(bytes.fromhex("41 7f 80 8f 90 9f a0 bf c0 c2 df e0 ed ef f0 f4 f5"), "u1")
    pipe = pipeline_of(lambda: fn.decoders.text(fn.external_source(name="x")))
    num_valid = 0
    for _ in range(1000):
        data = rng.choice(edges, rng.integers(1, 5)).tobytes()
        try:
            expected = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            with pytest.raises(RuntimeError, match="not valid UTF-8"):
                pipe.run(x=[data])
        else:
            assert pipe.run(x=[data])[0].as_strings() == [expected]
            num_valid += 1
    assert num_valid > 20


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("latin-1", "not valid UTF-8"), ("utf-16", "in UTF-16"), ("utf-16-le", "zero byte")],
)
def test_another_encoding_makes_a_bad_sample(tmp_path, encoding, cause):
    graph = captions_in(tmp_path, b"one", "café".encode(encoding), b"three")
    with pytest.raises(RuntimeError, match=rf"shard\.tar.*1\.txt.*{cause}"):
        strings_of(graph)
    with pytest.warns(RuntimeWarning, match=cause):
        assert strings_of(graph, on_error="skip") == ["one", "three"]


def test_a_skipped_sample_is_replaced_by_text(tmp_path):
    graph = captions_in(tmp_path, b"a", b"\xff", b"b", b"c")
    with pytest.warns(RuntimeWarning):
        assert pipeline_of(graph, on_error="skip").run()[0].as_strings() == ["a", "b"]
    with pytest.warns(RuntimeWarning):
        loader = Loader(pipeline_of(graph, on_error="skip"), framework="numpy", training=True)
        assert list(loader) == [["a", "a"], ["b", "c"]]


def test_other_input_is_refused():
    with pytest.raises(RuntimeError, match=r"must be bytes.* and is 3-D uint8"):
        decoded(np.zeros((1, 1, 1), np.uint8))
    with pytest.raises(RuntimeError, match="and is 1-D int32"):
        pipeline_of(lambda: fn.decoders.text(fn.readers.file(files=["a"])[1])).build()


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize(
    "fed",
    [WORDS, tuple(WORDS), np.array(WORDS), np.array(WORDS, object), [*map(np.array, WORDS)]],
)
def test_fed_strings_are_text(fed, device, debug):
    pipe = pipeline_of(
        lambda: fn.external_source(name="x", device=device), batch_size=4, debug=debug
    )
    (batch,) = pipe.run(x=fed)
    assert batch.as_strings() == WORDS
    assert values_of([batch]) == [[list(word.encode()) for word in WORDS]]
    assert pipe.run(x=batch)[0].as_cpu().as_strings() == WORDS
    assert "'ein Café\\n'" in repr(batch)


def word_and_number(info):
    return WORDS[info.idx_in_batch], np.int32(info.idx_in_batch)


@pytest.mark.parametrize("parallel", [False, True])
def test_a_source_gives_strings(parallel):
    def graph():
        return fn.external_source(word_and_number, num_outputs=2, batch=False, parallel=parallel)

    words, numbers = pipeline_of(graph, batch_size=4, py_start_method="spawn").run()
    assert (words.as_strings(), numbers.as_array().tolist()) == (WORDS, [0, 1, 2, 3])


@pytest.mark.parametrize(
    ("fed", "cause"),
    [
        ("ab", "a str for each sample, not one str"),
        (["a", b"b"], "cannot mix text and other samples"),
        (["\udcff"], "lone surrogate"),
        ([["a", "b"]], "expected an array of numbers, got list"),
    ],
)
def test_bad_feeds(fed, cause):
    with pytest.raises(RuntimeError, match=f'external source "x": .*{cause}'):
        pipeline_of(lambda: fn.external_source(name="x")).run(x=fed)


@pytest.mark.parametrize("debug", [False, True])
def test_python_functions_take_and_return_str(debug):
    def graph(words):
        loud, size = fn.python_function(
            words, function=lambda word: (word.upper(), len(word)), num_outputs=2
        )
        return fn.python_function(loud, function=lambda all: all[::-1], batch_processing=True), size

    pipe = pipeline_of(lambda: graph(fn.external_source(name="x")), batch_size=4, debug=debug)
    loud, sizes = pipe.run(x=WORDS)
    assert loud.as_strings() == [word.upper() for word in reversed(WORDS)]
    assert sizes.as_array().tolist() == list(map(len, WORDS))


def test_text_is_a_path_and_not_a_file(tmp_path):
    (tmp_path / "é").write_bytes(b"content")
    paths = [str(tmp_path / "é")]
    assert run_graph(fn.io.file.read, paths)[0].at(0).tobytes() == b"content"
    with pytest.raises(RuntimeError, match=r"is text.*`io\.file\.read`"):
        run_graph(fn.decoders.image, paths)
    with pytest.raises(RuntimeError, match="is text"):
        pipeline_of(lambda: fn.decoders.image(fn.decoders.text(fn.external_source()))).build()


@pipeline_def(batch_size=4, num_threads=2, enable_conditionals=True)
def chosen(device, other=fn.copy):
    first = fn.decoders.text(fn.external_source(name="first"))
    second = fn.external_source(name="second")
    if device == "gpu":
        first, second = first.gpu(), second.gpu()
    words = first if fn.external_source(name="choice") else other(second)
    words = fn.permute_batch(words, indices=[3, 2, 0, 0])
    return words, words.cpu()


FEEDS = {"first": [b"a", b"b", b"c", b"dd"], "second": WORDS, "choice": np.int32([1, 0, 0, 1])}


@pytest.mark.parametrize("mode", ["graph", "debug", "saved"])
def test_the_tag_survives(device, mode):
    pipe = chosen(device, debug=mode == "debug")
    if mode == "saved":
        pipe = Pipeline.deserialize(pipe.serialize())
    for batch in pipe.run(**FEEDS):
        assert batch.as_strings() == ["dd", WORDS[2], "a", "a"]


@pytest.mark.parametrize("debug", [False, True])
def test_branches_cannot_mix_text_and_bytes(debug):
    with pytest.raises(RuntimeError, match=r"both branches .*text"):
        chosen("cpu", other=fn.pad, debug=debug).run(**FEEDS)


@pytest.mark.parametrize(
    "operator",
    [
        fn.pad,
        fn.per_frame,
        lambda x: x[1:],
        lambda x: x + types.Constant(1, types.UINT8),
        lambda x: fn.cast(fn.copy(x), dtype=types.UINT8),
        lambda x: fn.copy(fn.cast(x, dtype=types.UINT8)),
        lambda x: fn.reshape(x, shape=[-1]),
        lambda x: fn.reinterpret(x, dtype=types.INT8),
        lambda x: fn.expand_dims(x, axes=[0]),
        lambda x: fn.squeeze(x, axes=[0]),
        lambda x: fn.cat(x, x),
    ],
)
def test_other_operators_see_bytes(operator, device):
    (found,) = run_graph(operator, ["a", "b"], device=device)
    assert values_of([found]) == values_of(run_graph(operator, [b"a", b"b"], device=device))
    with pytest.raises(TypeError, match="not text"):
        found.as_strings()


def test_iterators_give_lists_of_str(tmp_path):
    pytorch = pytest.importorskip("headrace.plugin.pytorch")
    graph = captions_in(tmp_path, *map(str.encode, WORDS[:3]))
    options = {"size": 3, "last_batch_policy": pytorch.LastBatchPolicy.PARTIAL}
    for iterator in (
        pytorch.DALIGenericIterator(pipeline_of(graph), ["x"], **options),
        pytorch.DALIRaggedIterator(
            pipeline_of(graph), ["x"], output_types=["sparse_list"], **options
        ),
    ):
        assert [step["x"] for (step,) in iterator] == [WORDS[:2], WORDS[2:3]]


def test_the_jax_iterator_refuses_text(tmp_path):
    jax = pytest.importorskip("headrace.plugin.jax")
    with pytest.raises(TypeError, match='output "x": a JAX array cannot hold text'):
        next(jax.DALIGenericIterator(pipeline_of(captions_in(tmp_path, b"a")), ["x"]))

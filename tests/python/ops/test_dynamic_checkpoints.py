"""`experimental.dynamic`: the states of readers and generators, and checkpoints of them."""

import json
import pickle
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headrace.experimental.dynamic as ndd
from headrace import fn, pipeline_def
from headrace.errors import Error

DATA = Path(__file__).parents[2] / "data"
SHARD = DATA / "index/shard.tar"  # its samples' "cls" are the numbers from 1 to 11, as text


def numbers(**options):
    return ndd.readers.Webdataset(paths=SHARD, ext=["cls"], **options)


def values(batch):
    return [int(np.asarray(sample).tobytes()) for sample in batch]


def epoch(reader, batch_size=2):
    return [values(batch) for (batch,) in reader.next_epoch(batch_size)]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.fixed_dictionaries(
        {
            "random_shuffle": st.booleans(),
            "pad_last_batch": st.booleans(),
            "stick_to_shard": st.booleans(),
            "num_shards": st.integers(1, 4),
        }
    ),
    st.integers(1, 4),
    st.integers(0, 3),
    st.integers(0, 3),
)
def test_a_reader_goes_on_as_if_unbroken(options, batch_size, epochs, steps):
    seed = None if epochs or steps else 5  # a reader draws its own at the first read
    reader, resumed = numbers(seed=seed, **options), numbers(seed=seed, **options)
    for _ in range(epochs):
        epoch(reader, batch_size)
    for _ in range(steps):
        reader(batch_size=batch_size)
    resumed.set_state(str(reader.get_state()))
    assert resumed.get_state() == reader.get_state()
    for _ in range(4):
        assert epoch(resumed, batch_size) == epoch(reader, batch_size)
    assert resumed.get_state() == reader.get_state()


def test_the_batch_size_may_change_unless_batches_are_padded():
    for is_padded in (False, True):
        reader, resumed = (numbers(pad_last_batch=is_padded) for _ in range(2))
        assert values(reader(batch_size=3)) == [1, 2, 3]
        resumed.set_state(pickle.loads(pickle.dumps(reader.get_state())))
        if is_padded:
            with pytest.raises(Error, match="made with batch size 3, not 2"):
                resumed(batch_size=2)
        else:
            assert values(resumed(batch_size=2)) == [4, 5]


def test_a_reader_refuses_other_states():
    reader = numbers(enable_checkpointing=True)
    reader()
    state = reader.get_state()
    with pytest.raises(Error, match="has begun to read"):
        reader.set_state(state)
    other = numbers(num_shards=2)
    other.set_state(state)
    for _ in range(2):  # and it does not start from the beginning instead
        with pytest.raises(Error, match=r"Webdataset.*another graph|other sharding"):
            other()
    for text, cause in [
        ("CgVoZWxsbw==", "not the state of one of Headrace's readers"),
        (state.replace(":1:", ":2:", 1), "version 2"),
        (state + "?", "damaged"),
        (state[:-8], "cannot load the checkpoint"),
    ]:
        with pytest.raises(Error, match=cause):
            other.set_state(text)
            other()
    with pytest.raises(TypeError, match="must come from `get_state`"):
        other.set_state(3)


def test_metadata_is_the_pipelines_and_changes_nothing():
    options = {"num_shards": 3, "shard_id": 1, "pad_last_batch": True, "random_shuffle": True}

    @pipeline_def(batch_size=2, num_threads=1)
    def graph():
        return fn.readers.webdataset(paths=SHARD, ext=["cls"], name="reader", **options)

    reader, before = numbers(**options), ndd.random.get_default_rng().state
    assert reader.get_metadata() == graph().reader_meta("reader")
    assert ndd.random.get_default_rng().state == before
    assert (reader.get_metadata()["epoch_size_padded"], len(epoch(reader, 3))) == (12, 2)


@given(st.integers(-(2**70), 2**70), st.integers(0, 20))
@settings(max_examples=30, derandomize=True, deadline=None)
def test_generators(seed, count):
    rng, skipped = ndd.random.RNG(seed), ndd.random.RNG(seed)
    for _ in range(count):
        rng()
    skipped.advance(count)
    twins = [skipped, ndd.random.RNG(state=str(rng.state)), ndd.random.RNG(0)]
    twins[2].set_state(rng.get_state())
    expected = [rng(), rng()]
    assert [[twin(), twin()] for twin in twins] == [expected] * 3


def test_bad_states_of_generators():
    with pytest.raises(ValueError, match="not both"):
        ndd.random.RNG(1, ndd.random.RNG().state)
    with pytest.raises(ValueError, match="is not a state"):
        ndd.random.RNG(state="Philox_0:0:0")
    with pytest.raises(ValueError, match="must not be negative"):
        ndd.random.RNG().advance(-1)


def loop(checkpoint):
    """Its random numbers are the default generator's, which also seeds the reader."""
    reader = numbers(random_shuffle=True)
    checkpoint.register(ndd.random.get_default_rng())
    checkpoint.register(reader, "reader")
    while True:
        for (batch,) in reader.next_epoch(4):
            drawn = ndd.random.uniform(values=list(range(1000)), batch_size=4)
            yield values(batch), np.asarray(drawn).tolist()


def test_a_loop_resumes_from_the_last_file(tmp_path):
    pattern, checkpoint = tmp_path / "run [1]/{{ckpt}}_{seq:02d}.json", ndd.checkpoint.Checkpoint()
    steps = loop(checkpoint)
    for number in range(11):
        next(steps)
        checkpoint.collect()
        assert checkpoint.save(pattern) == f"{tmp_path}/run [1]/{{ckpt}}_{number:02}.json"
    expected = [next(steps) for _ in range(5)]

    (tmp_path / "run [1]/{ckpt}_best.json").write_text("")
    resumed = ndd.checkpoint.Checkpoint()
    assert resumed.load(pattern).endswith("_10.json")
    steps = loop(resumed)
    assert [next(steps) for _ in range(5)] == expected
    assert (resumed.names, len(resumed), "reader" in resumed) == (("__op_0", "reader"), 2, True)
    assert (resumed.is_loaded, resumed.is_complete, checkpoint.is_complete) == (True, False, True)


def test_format_1_still_resumes():
    checkpoint = ndd.checkpoint.Checkpoint()
    checkpoint.load(DATA / "dynamic_checkpoint/format_{seq}.json")
    steps = loop(checkpoint)
    expected = json.loads((DATA / "dynamic_checkpoint/batches.json").read_text())
    assert [list(next(steps)) for _ in expected] == expected


def test_registering():
    checkpoint, rng = ndd.checkpoint.Checkpoint(), ndd.random.RNG(1)
    assert checkpoint.register(rng, "a") == checkpoint.register(rng) == "a"
    assert checkpoint.get_state("a") is None
    for arguments, kind, cause in [
        ((rng, "b"), Error, "already registered as 'a'"),
        ((numbers(), "a"), TypeError, "'a' is a RNG, not a Webdataset"),
        ((numbers(), "__op_1"), ValueError, "start with"),
        ((3,), TypeError, "int has no `get_state`"),
    ]:
        with pytest.raises(kind, match=cause):
            checkpoint.register(*arguments)
    checkpoint.collect()
    with pytest.raises(Error, match="after `collect`"):
        checkpoint.register(numbers())

    first, text = rng(), checkpoint.serialize()
    checkpoint.deserialize(text)
    checkpoint.restore()
    assert rng() == first
    checkpoint.clear()
    checkpoint.deserialize(text)
    with pytest.raises(KeyError, match="no state for 'b'"):
        checkpoint.register(rng, "b")
    with pytest.raises(TypeError, match="is of a RNG, not a Webdataset"):
        checkpoint.register(numbers(), "a")
    with pytest.raises(Error, match=r"states for \['a'\], which are not registered"):
        checkpoint.collect()
    checkpoint.set_state("b", ndd.random.RNG(1).state, ndd.random.RNG)
    checkpoint.register(rng, "b")
    assert rng() == first


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not JSON"),
        (b"\xff\xfe\xfd", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "not a checkpoint"),
        (b'{"version": 2, "states": {}}', "DALI saved it"),
        (b'{"format": "headrace.dynamic.checkpoint", "version": 2}', "has version 2"),
        (b'{"format": "headrace.dynamic.checkpoint", "version": 1, "states": {"a": 1}}', "'a'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(tmp_path, content, cause):
    (tmp_path / "3.json").write_bytes(content)
    with pytest.raises(ValueError, match=rf"3\.json.*{cause}"):
        ndd.checkpoint.Checkpoint().load(tmp_path / "{seq}.json")


def test_bad_patterns(tmp_path):
    checkpoint = ndd.checkpoint.Checkpoint()
    with pytest.raises(Error, match="is empty"):
        checkpoint.save(tmp_path / "{seq}")
    with pytest.raises(FileNotFoundError, match="no checkpoint matches"):
        checkpoint.load(tmp_path / "{seq}")
    checkpoint.set_state("a", "b")
    for name in ("plain", "{seq}{seq}", "{}", "{other}", "{seq", "{seq:x}", "{seq:4}", "{seq:{w}}"):
        with pytest.raises(ValueError, match="not a pattern of files"):
            checkpoint.save(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_each_context_and_thread_has_a_checkpoint():
    found = [ndd.checkpoint.current()]
    with ndd.EvalContext() as context:
        found.append(ndd.checkpoint.current())
    thread = threading.Thread(target=lambda: found.append(ndd.checkpoint.current()))
    thread.start()
    thread.join()
    assert len(set(map(id, found))) == 3
    assert found[0] is ndd.checkpoint.current() and found[1] is context.checkpoint

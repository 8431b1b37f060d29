"""Shuffling by blocks keeps the Loader's promises, and fetches each byte about once."""

import collections
import gzip
import itertools
import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from proxy import Answer
from stored import loader_of, numbered_shards, numbers_in, shard_numbers, write_all

from headrace import Loader, errors, fn
from helpers import pipeline_of

COUNTS = [37, 0, 1, 60, 23, 50]


@pytest.fixture(scope="module", params=["plain", "compressed"])
def shards(request, tmp_path_factory):
    """Plain ones have blocks of five samples, and compressed ones are a block each."""
    files = numbered_shards(COUNTS, 200_000)
    if request.param == "compressed":
        files = {name: gzip.compress(tar) for name, tar in numbered_shards(COUNTS).items()}
    return write_all(tmp_path_factory.mktemp("shards"), files)


def ranks_of(paths, world_size, **options):
    return [
        loader_of(lambda: shard_numbers(paths), rank=rank, world_size=world_size, **options)
        for rank in range(world_size)
    ]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 5), st.integers(1, 6), st.integers(0, 7)), max_size=4),
    st.sampled_from([None, 1, 7, 30]),
    st.integers(0, 3),
)
def test_each_sample_comes_once_however_often_the_ranks_change(shards, runs, window, epoch):
    options = {"shuffle": True, "training": False, "block_shuffle": True, "shuffle_window": window}
    seen, state = [], None
    for world_size, batch_size, steps in [*runs, (3, 2, None)]:
        ranks = ranks_of(shards, world_size, batch_size=batch_size, **options)
        whole_steps = (sum(COUNTS) - len(seen)) // (world_size * batch_size)
        for loader in ranks:
            loader.load_state_dict(state) if state else loader.set_epoch(epoch)
            seen += numbers_in(itertools.islice(loader, steps and min(steps, whole_steps)))
        (text,) = {json.dumps(loader.state_dict()) for loader in ranks}
        state = json.loads(text)
    assert sorted(seen) == list(range(sum(COUNTS)))


@pytest.mark.parametrize("world_size", [2, 7, 17])
def test_training_ranks_take_the_same_steps(shards, world_size):
    epochs = [list(each) for each in ranks_of(shards, world_size, shuffle=True, block_shuffle=True)]
    assert len({len(steps) for steps in epochs}) == 1
    assert sorted(numbers_in(itertools.chain(*epochs))) == list(range(sum(COUNTS)))


def test_more_ranks_than_samples(tmp_path):
    paths = write_all(tmp_path, numbered_shards([3]))
    epochs = [numbers_in(each) for each in ranks_of(paths, 5, shuffle=True, block_shuffle=True)]
    assert [len(each) for each in epochs] == [1] * 5
    assert set(itertools.chain(*epochs)) == {0, 1, 2}


def test_resuming_gives_the_same_steps_and_augmentation(shards):
    def make(**options):
        graph = lambda: (shard_numbers(shards), fn.random.uniform())  # noqa: E731
        return loader_of(graph, shuffle=True, **{"block_shuffle": True, **options})

    def pairs(steps):
        return [pair for step in steps for pair in zip(*(x.tolist() for x in step), strict=True)]

    whole, broken, resumed = make(shuffle_window=20), make(shuffle_window=20), make()
    expected = pairs(whole)
    first = pairs(itertools.islice(broken, 9))
    resumed.load_state_dict(broken.state_dict())
    assert first + pairs(resumed) == expected
    assert sorted(pairs(make(block_shuffle=False))) == sorted(expected)
    assert [number for number, _ in pairs(whole)] != [number for number, _ in expected]


def test_without_shuffling_a_lone_rank_has_the_stored_order(shards):
    assert numbers_in(*ranks_of(shards, 1, block_shuffle=True)) == list(range(sum(COUNTS)))


@pytest.mark.parametrize("steps", [1, 7, 29])
def test_short_epochs_go_on_through_the_data(shards, steps):
    (loader,) = ranks_of(shards, 1, batch_size=3, shuffle=True, steps_per_epoch=steps)
    counts = collections.Counter()
    for _ in range(2 * sum(COUNTS) // (3 * steps) + 1):
        epoch = numbers_in(loader)
        assert len(set(epoch)) == len(epoch) == 3 * len(loader) == 3 * steps
        counts.update(epoch)
        assert max(counts.values()) - min(counts[i] for i in range(sum(COUNTS))) <= 1


def test_epochs_of_given_steps_lose_nothing_when_the_ranks_change(shards):
    options = {"batch_size": 2, "shuffle": True, "steps_per_epoch": 6}
    seen = []
    for loader in ranks_of(shards, 2, **options):
        seen += numbers_in(loader) + numbers_in(itertools.islice(loader, 3))
    state = loader.state_dict()
    for loader in ranks_of(shards, 3, **options):
        loader.load_state_dict(state)
        epochs = [list(loader) for _ in range(4)]
        assert [len(each) for each in epochs] == [2, 6, 6, 6]
        seen += numbers_in(itertools.chain(*epochs))
    assert len(set(seen)) == len(seen) == 2 * 24 + 3 * 36


def test_a_python_data_set_takes_steps_per_epoch():
    pytest.importorskip("torch")
    loader = Loader(range(10), batch_size=2, shuffle=True, steps_per_epoch=1)
    assert sorted(number for _ in range(5) for number in numbers_in(loader)) == list(range(10))


def test_a_state_of_another_order_is_refused(shards):
    (by_blocks,) = ranks_of(shards, 1, shuffle=True, block_shuffle=True)
    (by_samples,) = ranks_of(shards, 1, shuffle=True, block_shuffle=False)
    with pytest.raises(ValueError, match="block_shuffle=False"):
        by_blocks.load_state_dict(by_samples.state_dict())
    with pytest.raises(ValueError, match="block_shuffle=True"):
        by_samples.load_state_dict(by_blocks.state_dict())
    next(iter(by_blocks))
    for name, value in {"position": 999, "split_0_ranks": 0, "splits": 0, "window": 0}.items():
        with pytest.raises(ValueError, match=f"`{name}` is {value}"):
            by_blocks.load_state_dict({**by_blocks.state_dict(), name: value})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"block_shuffle": True, "shuffle_window": 5}, "`shuffle_window` is for"),
        ({"shuffle": True, "block_shuffle": False, "shuffle_window": 5}, "`shuffle_window` is for"),
        ({"steps_per_epoch": 0}, "`steps_per_epoch` must be positive"),
        ({"steps_per_epoch": 2, "weights": [1] * sum(COUNTS)}, "`weights` for single samples"),
    ],
)
def test_bad_arguments(shards, options, message):
    with pytest.raises(ValueError, match=message):
        ranks_of(shards, 1, **options)


def test_single_files_have_no_blocks(shards):
    with pytest.raises(ValueError, match="needs a reader of shards or tables"):
        loader_of(lambda: fn.readers.file(files=shards)[0], block_shuffle=True)


@pytest.fixture
def served(server):
    """600 samples of 50 KB, in blocks of 20."""
    server.files.update(numbered_shards([100] * 6, 50_000))
    server.paths = f"{server.url}/{{000..005}}.tar"
    server.total = sum(map(len, server.files.values()))
    server.fetched = lambda: sum(len(server.rightly(each).body) for each in server.requests)
    return server


@pytest.mark.parametrize("world_size", [1, 3, 8])
def test_ranks_fetch_only_their_share_and_merge_neighbours(served, world_size):
    ranks = ranks_of(served.paths, world_size, shuffle=True)
    served.requests.clear()
    assert sorted(numbers_in(itertools.chain(*ranks))) == list(range(600))
    assert served.fetched() <= 1.1 * served.total
    assert len(served.requests) <= 40 + 25 * (world_size - 1)


@pytest.mark.parametrize("window", [None, 60])
def test_resuming_fetches_little_of_what_is_skipped(served, window):
    for loader in ranks_of(served.paths, 2, shuffle=True, shuffle_window=window):
        list(itertools.islice(loader, 60))
    state = loader.state_dict()
    ranks = ranks_of(served.paths, 3, shuffle=True)
    served.requests.clear()
    for loader in ranks:
        loader.load_state_dict(state)
        assert len(numbers_in(loader)) == 40
    assert served.fetched() <= 0.25 * served.total


def test_blocks_are_fetched_at_once_and_before_they_are_needed(served):
    (loader,) = ranks_of(served.paths, 1, batch_size=1, shuffle=True)
    together = threading.Barrier(16)
    count = itertools.count()

    def answer(request):
        if next(count) < together.parties:
            together.wait(20)
        return served.rightly(request)

    served.answer = answer
    next(iter(loader))
    assert not together.broken


@pytest.mark.parametrize("shuffling", [{}, {"random_shuffle": True, "initial_fill": 50}])
def test_a_plain_pipeline_reads_ahead_too(served, tmp_path, shuffling):
    local, remote = (
        pipeline_of(lambda paths=paths: shard_numbers(paths, **shuffling), batch_size=10, seed=1)
        for paths in (write_all(tmp_path, served.files), served.paths)
    )
    remote.build()
    served.requests.clear()
    for _ in range(60):
        assert remote.run()[0].as_array().tolist() == local.run()[0].as_array().tolist()
    assert len(served.requests) < 80


def test_a_server_that_fails_for_a_while_loses_no_block(served, monkeypatch):
    (loader,) = ranks_of(served.paths, 1, shuffle=True, on_error="skip")
    monkeypatch.setenv("HEADRACE_STORAGE_TIMEOUT", "0.5")
    served.answer = lambda _: Answer(503)
    state = loader.state_dict()
    with pytest.raises(errors.ReadError, match=r"\.tar.*503.*gave up"):
        next(iter(loader))
    monkeypatch.delenv("HEADRACE_STORAGE_TIMEOUT")
    served.answer = served.rightly
    loader.load_state_dict(state)
    assert sorted(numbers_in(loader)) == list(range(600))

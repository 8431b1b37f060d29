"""A mixture takes its sources by weight, reads only the chosen one, and resumes."""

import collections
import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored import loader_of, numbered_shards, numbers_in, shard_numbers, write_all

from headrace import Pipeline, errors, fn, types
from helpers import pipeline_of, samples_of
from numbered_images import COUNT, write_numbered_images


def numbers(source, size, **arguments):
    table = {"n": range(1000 * source, 1000 * source + size)}
    return fn.readers.arrow(table=table, columns=["n"], **arguments)


def mixture_of(sizes, weights):
    return lambda: fn.mixture(*itertools.starmap(numbers, enumerate(sizes)), weights=weights)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(1, 60), st.sampled_from([0.1, 0.3, 1, 7])), min_size=1, max_size=4
    ),
    st.sampled_from([None, 3, 40]),
    st.booleans(),
)
def test_shares_follow_the_weights_and_no_sample_runs_ahead(sources, steps, by_blocks):
    sizes, weights = zip(*sources, strict=True)
    options = {"shuffle": True, "steps_per_epoch": steps, "block_shuffle": by_blocks}
    loader = loader_of(mixture_of(sizes, weights), **options)
    counts = collections.Counter()
    for _ in range(4):
        epoch = numbers_in(loader)
        counts.update(epoch)
        assert len(epoch) == 4 * steps if steps else len(set(epoch)) == len(epoch)
        for source, (size, weight) in enumerate(sources):
            own = [counts[1000 * source + i] for i in range(size)]
            assert max(own) - min(own) <= 1
            share = sum(number // 1000 == source for number in epoch)
            assert abs(share - len(epoch) * weight / sum(weights)) <= 1


def test_an_epoch_ends_with_the_first_source_and_batches_are_mixed():
    loader = loader_of(mixture_of([700, 900], [0.7, 0.3]), batch_size=100, shuffle=True)
    steps = list(loader)
    assert {n for n in numbers_in(steps) if n < 1000} == set(range(700))
    assert [len(step) for step in steps] == [100] * 10
    assert all(15 < np.sum(step >= 1000) < 45 for step in steps)
    assert set(numbers_in(loader_of(mixture_of([5, 5], [0, 1])))) == set(range(1000, 1005))


def test_resuming_on_other_ranks_with_remote_shards(server):
    server.files.update(numbered_shards([35] * 4, 100_000))

    def ranks(world_size, weights=(70, 30)):
        def graph():
            shards = shard_numbers(f"{server.url}/{{000..003}}.tar")
            return fn.mixture(shards, numbers(1, 60), weights=weights)

        options = {"world_size": world_size, "shuffle": True, "shuffle_window": 25}
        return [loader_of(graph, rank=rank, **options) for rank in range(world_size)]

    before = ranks(2)
    seen = [n for loader in before for n in numbers_in(itertools.islice(loader, 9))]
    for loader in ranks(3):
        loader.load_state_dict(before[0].state_dict())
        seen += numbers_in(loader)
    assert sorted(seen) == [*range(140), *range(1000, 1060)]
    with pytest.raises(ValueError, match="the same mixture"):
        ranks(1, [1, 1])[0].load_state_dict(before[0].state_dict())


def test_a_sample_that_comes_twice_is_augmented_anew():
    graph = mixture_of([2, 2], [1, 1])
    loader = loader_of(lambda: (graph(), fn.random.uniform()), steps_per_epoch=10, shuffle=True)
    assert len({float(draw) for _, draws in loader for draw in draws}) == 40


def test_a_plain_pipeline_takes_turns_and_has_checkpoints(tmp_path):
    paths = write_all(tmp_path, numbered_shards([5]))
    pipe = pipeline_of(
        lambda: fn.mixture(shard_numbers(paths), shard_numbers(paths) + 10, weights=[3, 1]),
        batch_size=6,
        enable_checkpointing=True,
    )
    assert pipe.run()[0].as_array().tolist() == [10, 0, 1, 2, 11, 3]
    resumed = Pipeline.deserialize(pipe.serialize(), checkpoint=pipe.checkpoint())
    assert resumed.run()[0].as_array().tolist() == [4, 0, 12, 1, 2, 3]


@pytest.mark.parametrize("decodes_first", [False, True])
def test_images_from_readers_of_different_kinds(tmp_path, backend, decodes_first):
    files = write_numbered_images(tmp_path)
    table = {"image": [file.read_bytes() for file in files], "label": np.arange(COUNT, dtype="i4")}

    def decoded(encoded):
        return fn.resize(fn.decoders.image(encoded, device=backend), size=[8, 8])

    def graph():
        encoded, labels = fn.readers.file(files=files)
        sources = [(encoded, labels[0]), fn.readers.arrow(table=table, columns=list(table))]
        mixed = fn.mixture(
            *(
                {"image": decoded(x) if decodes_first else x, "label": y, "source": np.int32(i)}
                for i, (x, y) in enumerate(sources)
            ),
            weights=[1, 1],
        )
        return (
            mixed["image"] if decodes_first else decoded(mixed["image"]),
            mixed["label"],
            mixed["source"],
        )

    plain = pipeline_of(lambda: decoded(fn.readers.file(files=files)[0]), batch_size=COUNT)
    expected, seen = samples_of(plain.run()[0]), []
    for images, labels, sources in loader_of(graph, shuffle=True):
        np.testing.assert_array_equal(images, [expected[label] for label in labels])
        seen += zip(labels.tolist(), sources.tolist(), strict=True)
    assert sorted(seen) == list(itertools.product(range(COUNT), range(2)))


def test_a_bad_sample_is_skipped():
    def graph():
        damaged = fn.readers.arrow(table={"n": [1, None, 3]}, columns=["n"])
        return fn.mixture(damaged, numbers(1, 3), weights=[1, 1])

    with pytest.warns(RuntimeWarning, match="row 1"):
        assert sorted(numbers_in(loader_of(graph, on_error="skip"))) == [1, 3, 1000, 1001, 1002]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda a, b: fn.mixture(a, b, weights=[1]), r"1 value\(s\) for 2 source"),
        (lambda a, b: fn.mixture(a, b, weights=[1, -1]), "must be 0 or more"),
        (lambda a, b: fn.mixture(a, b, weights=[0, 0]), "are all 0"),
        (lambda a, b: fn.mixture((a, a), b, weights=[1, 1]), r"2 value\(s\), but source 1 is one"),
        (lambda a, b: fn.mixture({"x": a}, {"y": b}, weights=[1, 1]), "has the keys"),
        (lambda a, b: fn.mixture(a, a + b, weights=[1, 1]), "come from the same"),
        (lambda a, b: fn.mixture(a, 1, weights=[1, 1]), "source 1 comes from no reader"),
        (lambda a, b: (fn.mixture(a, b, weights=[1, 1]), a), "without passing through"),
        (lambda a, b: fn.mixture(fn.mixture(a, weights=[1]), b, weights=[1, 1]), "only one"),
        (
            lambda a, b: fn.mixture(a, fn.cast(b, dtype=types.FLOAT), weights=[1, 1]),
            "must be of one kind in all sources",
        ),
    ],
)
def test_mistakes(graph, message):
    with pytest.raises(errors.Error, match=message):
        pipeline_of(lambda: graph(numbers(0, 4), numbers(1, 4))).run()

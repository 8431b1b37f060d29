"""The base of all iterators, which needs no framework."""

import json
from pathlib import Path

import numpy as np
import pytest
from iterator_helpers import counting, reading

from headrace import fn
from headrace.errors import BadValueError, Error
from headrace.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator
from helpers import pipeline_of

# What DALI 1.53's DALIGenericIterator gave in five epochs. Each line has the arguments of
# `make_iterator`, then for each epoch "(len, size) step|step", with spaces between pipelines.
RECORDED = [
    json.loads(line)
    for line in Path(__file__).with_name("dali_epochs.jsonl").read_text().splitlines()
]


class Lists(_DaliBaseIterator):
    def __next__(self):
        return [out[0].as_array()[:count].ravel().tolist() for out, count in self._next_step(list)]


def make_iterator(
    count, batch, shards, ids, pad, stick, policy, size, reset, prepare, saved=None, kind=Lists
):
    pipes = [
        reading(
            count,
            batch,
            {"enable_checkpointing": True, "checkpoint": checkpoint},
            num_shards=shards,
            shard_id=shard,
            pad_last_batch=pad,
            stick_to_shard=stick,
        )
        for shard, checkpoint in zip(ids, saved or [None] * len(ids), strict=True)
    ]
    return kind(
        pipes,
        last_batch_policy=LastBatchPolicy[policy],
        auto_reset=reset == "auto",
        prepare_first_batch=prepare,
        **(
            {"reader_name": "r"} if size == "r" else {"size": size[0], "last_batch_padded": size[1]}
        ),
    )


def as_text(steps):
    return "|".join(" ".join(",".join(map(str, batch)) for batch in step) for step in steps)


def firsts(iterator, epochs=3):
    return [[step[0][0] for step in iterator] for _ in range(epochs)]


def test_epochs_are_those_of_dali():
    for case, expected in RECORDED:
        iterator, epochs = make_iterator(*case), []
        for _ in expected:
            epochs.append(f"({len(iterator)}, {iterator.size}) {as_text(iterator)}")
            if case[8] == "manual":
                iterator.reset()
        assert epochs == expected, case


def test_an_iterator_goes_on_from_a_checkpoint_after_any_step():
    for case, expected in RECORDED[::5]:
        epochs = [text.partition(") ")[2].split("|") for text in expected[:3]]
        if [""] in epochs:
            continue
        iterator = make_iterator(*case)
        for number, steps in enumerate(epochs[:2]):
            for done, _ in enumerate(iterator, 1):
                resumed = make_iterator(*case, saved=iterator.checkpoints())
                assert as_text(resumed) == "|".join(steps[done:] or epochs[number + 1]), case


def test_the_state_of_version_1_opens():
    pipe = reading(options={"enable_checkpointing": True})
    for _ in range(4):
        pipe.run()
    state = b'{"version": 1, "counter": 6, "stepped": true, "epoch": 1, "ahead": [2]}'
    saved = pipe._headrace.runner.checkpoint(state)
    assert firsts(Lists(reading(options={"checkpoint": saved}), reader_name="r"), 2) == [
        [6],
        [0, 4, 8],
    ]
    with pytest.raises(BadValueError, match="another `reader_name`"):
        Lists(reading(options={"checkpoint": saved}), size=10)


@pytest.mark.parametrize("depth", [1, 2, 5])
@pytest.mark.parametrize("options", [{}, {"auto_reset": True}, {"size": 6}, {"size": 9}])
def test_a_source_ends_the_epoch(depth, options):
    iterator = Lists(counting(prefetch_queue_depth=depth), **options)
    assert firsts(iterator, 2) == [[0, 1, 2], [10, 11, 12]]
    iterator.reset()
    iterator.reset()
    assert firsts(iterator, 1) == [[20, 21, 22]]


@pytest.mark.parametrize("steps, expected", [(1, [1, 2]), (3, [10, 11, 12])])
def test_a_source_goes_on_from_a_checkpoint(steps, expected):
    iterator = Lists(counting(enable_checkpointing=True))
    for _ in range(steps):
        next(iterator)
    assert firsts(Lists(counting(checkpoint=iterator.checkpoints()[0])), 1) == [expected]


def test_reset_waits_for_the_end_of_the_epoch():
    iterator = Lists(reading(), reader_name="r")
    iterator.next()
    with pytest.warns(RuntimeWarning, match="middle of an epoch"):
        iterator.reset()
    assert firsts(iterator, 1) == [[4, 8]]
    assert next(iterator, "over") == next(iterator, "over") == "over"


def test_a_failed_batch_leaves_the_pipelines_in_step():
    def failing_at(bad):
        def check(sample):
            assert sample != bad
            return sample

        return pipeline_of(
            lambda: fn.python_function(fn.external_source(lambda i: np.full(2, i)), function=check)
        )

    iterator = Lists([failing_at(1), failing_at(-1)], size=12)
    assert next(iterator) == [[0, 0], [0, 0]]
    with pytest.raises(Error, match="AssertionError"):
        next(iterator)
    assert list(iterator) == [[[2, 2], [2, 2]]]


def test_attributes_that_scripts_read():
    it = Lists(reading(11, 3, num_shards=3, shard_id=1, pad_last_batch=True), reader_name="r")
    assert (it._size, it._size_no_pad, it._shards_num, *it._shards_id) == (4, 11, 3, 1)
    assert (it._reader_name, it._last_batch_padded, it._num_gpus, it.batch_size) == (
        "r",
        True,
        1,
        3,
    )


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: Lists([]), "must be a Pipeline"),
        (lambda: Lists(reading(), size=0), "cannot be 0"),
        (lambda: Lists(reading(), size=4, reader_name="r"), "leave out `size`"),
        (lambda: Lists(reading(), reader_name="q"), 'no reader named "q"'),
        (lambda: Lists(reading(), auto_reset="silent"), "`auto_reset` must be"),
        (lambda: Lists(reading(), last_batch_policy=1), "must be a LastBatchPolicy"),
        (lambda: Lists([reading(), reading()]), "need a `reader_name` or a `size`"),
        (lambda: Lists([reading(), reading(batch_size=3)], size=4), "one batch size"),
        (lambda: Lists([reading(), reading(11)], reader_name="r"), "one `epoch_size`"),
        (lambda: Lists(reading(3), -1, "r", last_batch_policy=LastBatchPolicy.DROP), "no batch"),
        (lambda: Lists(counting(0)), "no batch"),
        (lambda: Lists(reading()).checkpoints(), "enable_checkpointing"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(Error, match=message):
        make()


@pytest.mark.parametrize(
    "make",
    [
        lambda: Lists(None),
        lambda: Lists(reading(), size=0),
        lambda: Lists(reading(), size=4, reader_name="r"),
        lambda: Lists([reading(), reading()]),
        lambda: Lists([reading(), reading(batch_size=3)], size=4),
        lambda: Lists([reading(), reading(11)], reader_name="r"),
    ],
)
def test_what_dali_asserts_is_an_assertion_error_too(make):
    with pytest.raises(AssertionError) as caught:
        make()
    assert isinstance(caught.value, Error)

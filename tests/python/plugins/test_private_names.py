"""Scripts that subclass the iterators, or drive pipelines, through DALI's private names."""

import numpy as np
import pytest
from iterator_helpers import counting, numbers, reading
from test_epochs import RECORDED, Lists, as_text, firsts, make_iterator

from headrace import fn
from headrace.errors import Error
from headrace.plugin.base_iterator import LastBatchPolicy, _DaliBaseIterator
from helpers import pipeline_of, values_of


class OwnSteps(_DaliBaseIterator):
    """An iterator for a framework of one's own, which takes its first step early."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        if self._prepare_first_batch:
            self._first_batch = next(self)
            self._ever_consumed = False

    def __next__(self):
        self._ever_consumed = True
        step, self._first_batch = self._first_batch, None
        if step is not None:
            return step
        batches = [outputs[0].as_array().ravel().tolist() for outputs in self._get_outputs()]
        self._schedule_runs()
        self._advance_and_check_drop_last()
        if self._reader_name:
            is_cut, lengths = self._remove_padded()
            if np.any(is_cut):
                return [batch[:length] for batch, length in zip(batches, lengths, strict=True)]
        return batches


class OwnReset(Lists):
    """Keeps the books of the shards itself, for the policies that carry nothing over."""

    def reset(self):
        is_short = self._counter_per_gpu + self._counter + self.batch_size
        is_short = (is_short > self._shard_sizes_per_gpu).any()
        if self._last_batch_policy is LastBatchPolicy.DROP:
            assert self._advance_and_check_drop_last(dry_run=True) == is_short
            if self._counter < self._size:
                self._get_outputs()
                self._schedule_runs()
        self._counter = 0
        if not self._is_stick_to_shard:
            self._shards_id = (self._shards_id + 1) % self._shards_num


def epochs_of(iterator, case, count):
    for _ in range(count):
        yield as_text(iterator)
        if case[8] == "manual":
            iterator.reset()


def steps_in(recorded):
    return [text.partition(") ")[2] for text in recorded]


def test_a_subclass_with_its_own_steps_has_the_epochs_of_dali():
    cases = [each for each in RECORDED if each[0][7] == "r" or each[0][6] != "PARTIAL"]
    assert len(cases) > 100
    for case, expected in cases:
        iterator = make_iterator(*case, kind=OwnSteps)
        assert list(epochs_of(iterator, case, len(expected))) == steps_in(expected), case


def test_a_subclass_with_its_own_reset_has_the_epochs_of_dali_and_resumes():
    cases = [each for each in RECORDED if each[0][7] == "r" and each[0][6] != "FILL"]
    assert len(cases) > 50
    for case, expected in cases:
        iterator, expected = make_iterator(*case, kind=OwnReset), steps_in(expected)
        assert list(epochs_of(iterator, case, 2)) == expected[:2], case
        resumed = make_iterator(*case, saved=iterator.checkpoints(), kind=OwnReset)
        assert list(epochs_of(resumed, case, 3)) == expected[2:], case


def test_what_a_reset_assigns_counts():
    iterator = Lists(reading(11, 2, num_shards=3), reader_name="r")
    assert iterator._shard_sizes_per_gpu.tolist() == [3, 4, 4]
    assert firsts(iterator, 1) == [[0, 2]]
    iterator.reset()
    assert iterator._counter_per_gpu.tolist() == [1, 0, 0]
    assert iterator._shard_sizes_per_gpu.tolist() == [4, 3, 4]
    iterator._counter_per_gpu += 2
    assert iterator._counter_per_gpu.tolist() == [3, 2, 2]
    assert not hasattr(Lists(reading()), "_counter_per_gpu")


def test_a_source_ends_a_subclass_s_epoch():
    assert firsts(OwnSteps(counting(), auto_reset=True), 2) == [[0, 1, 2], [10, 11, 12]]
    with pytest.raises(Error, match="no batch"):
        OwnSteps(counting(0))


def test_a_step_that_a_subclass_took_early_comes_first():
    iterator = Lists(reading(4), reader_name="r")
    assert (iterator._first_batch, iterator._ever_consumed) == (None, False)
    iterator._first_batch = iterator._next_step(list)
    assert iterator._ever_consumed
    assert firsts(iterator, 2) == [[0], [0]]


@pytest.mark.parametrize("debug", [False, True])
def test_prefetching_for_each_step_keeps_the_queue_at_its_depth(debug):
    calls = []

    def source(iteration):
        calls.append(iteration)
        return np.full(2, iteration)

    pipe = pipeline_of(lambda: fn.external_source(source), prefetch_queue_depth=3, debug=debug)
    for step in range(6):
        pipe._prefetch()
        assert len(calls) == step + (1 if debug else 3)
        assert values_of(pipe.share_outputs()) == [[step, step]]
        pipe.schedule_run()


@pytest.mark.parametrize("debug", [False, True])
def test_one_run_at_a_time(debug):
    pipe = pipeline_of(lambda: numbers(10), debug=debug)
    pipe._run_once()
    assert values_of(pipe._outputs()) == [[[0], [1]]]
    assert pipe.empty()


@pytest.mark.parametrize("debug", [False, True])
def test_a_pipeline_shows_its_options(debug):
    pipe = pipeline_of(lambda: numbers(10), batch_size=5, num_threads=3, seed=7, debug=debug)
    assert (pipe._max_batch_size, pipe._num_threads, pipe._seed, pipe._built) == (5, 3, 7, False)
    pipe.build()
    pipe._seed = "a subclass's own"
    assert (pipe._built, pipe._seed, pipe.seed) == (True, "a subclass's own", 7)

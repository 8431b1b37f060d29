"""Threads may share a pipeline, and an interrupted call loses nothing."""

import itertools
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

from headrace import Loader, fn, pipeline_def
from headrace.experimental import dynamic
from helpers import in_threads, interrupted_at, joined
from numbered_images import COUNT, write_numbered_images

pytestmark = [
    pytest.mark.usefixtures("switch_often"),
    # An interrupt can come while a generator is closed, and Python then drops it.
    pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning"),
]


def make(graph, **options):
    return pipeline_def(graph, **{"batch_size": 1, "num_threads": 2, "seed": 1, **options})()


def value(outputs):
    return int(outputs[0].as_array().ravel()[0])


@pytest.mark.parametrize("debug", [False, True])
def test_each_thread_gets_the_result_of_its_own_inputs(debug):
    pipe = make(lambda: fn.external_source(name="x") + 1000, debug=debug)

    def call(thread):
        return [value(pipe.run(x=np.int32([100 * thread + i]))) for i in range(100)]

    assert joined(in_threads(call)) == list(range(1000, 1400))


def test_threads_share_out_a_source():
    pipe = make(lambda: fn.external_source(lambda iteration: next_or_end(iteration, 400)))

    def drain(_):
        seen = []
        with suppress(StopIteration):
            while True:
                seen.append(value(pipe.run()))
        return seen

    assert sorted(joined(in_threads(drain))) == list(range(400))


def next_or_end(iteration, count):
    if iteration >= count:
        raise StopIteration
    return np.int32([iteration])


def test_a_thread_can_schedule_and_feed_while_another_waits():
    pipe = make(lambda: fn.external_source(name="x", blocking=True), prefetch_queue_depth=1)
    pipe.schedule_run()
    with ThreadPoolExecutor(1) as consumer:
        first = consumer.submit(pipe.share_outputs)
        pipe.schedule_run()
        pipe.feed_input("x", np.int32([7]))
        assert value(first.result()) == 7


def test_a_refused_input_leaves_the_others_unfed():
    pipe = make(lambda: (fn.external_source(name="a"), fn.external_source(name="b", ndim=0)))
    with pytest.raises(RuntimeError, match='"b"'):
        pipe.run(a=np.int32([1]), b=np.int32([[1]]))
    assert value(pipe.run(a=np.int32([2]), b=np.int32([2]))) == 2


def test_python_functions_take_their_turns_batch_by_batch():
    ticks = itertools.count()

    def graph():
        first = fn.python_function(function=lambda: np.int32(next(ticks)))
        second = fn.python_function(first + 0, function=lambda _: np.int32(next(ticks)))
        return first, second, fn.python_function(second, function=lambda _: np.int32(next(ticks)))

    pipe = make(graph, prefetch_queue_depth=4)
    assert [value([each]) for _ in range(50) for each in pipe.run()] == list(range(150))


def counting(**options):
    def graph():
        return fn.external_source(lambda iteration: np.int32([iteration])), fn.random.uniform()

    return make(graph, enable_checkpointing=True, **options)


def as_lists(outputs):
    return [each.as_array().tolist() for each in outputs]


def test_an_interrupt_at_any_point_of_run_skips_no_batch():
    unbroken = counting()
    expected = [as_lists(unbroken.run()) for _ in range(3)]
    for count in itertools.count():
        pipe, returned = counting(), None
        pipe.run()
        with interrupted_at(count):
            returned = pipe.run()
        if returned is not None:
            break
        assert as_lists(counting(checkpoint=pipe.checkpoint()).run()) == expected[1], count
        assert [as_lists(pipe.run()) for _ in range(2)] == expected[1:], count
    assert count > 20


def test_the_call_after_an_interrupted_one_gets_its_own_result():
    pipe = make(lambda: fn.external_source(name="x"))
    pipe.build()
    for count in range(80):
        with interrupted_at(count):
            pipe.run(x=np.int32([-1]))
        assert value(pipe.run(x=np.int32([count]))) == count


def loader_of(files, **options):
    def graph():
        encoded, labels = fn.readers.file(files=files)
        return labels, fn.resize(fn.decoders.image(encoded), size=(2, 2))

    return Loader(make(graph, batch_size=options.pop("batch", 2)), framework="numpy", **options)


def test_threads_share_out_a_loop(tmp_path):
    loop, seen = iter(loader_of(write_numbered_images(tmp_path))), []
    in_threads(lambda _: seen.extend([int(label[0]) for labels, _ in loop for label in labels]))
    assert sorted(seen) == list(range(COUNT))


@pytest.mark.parametrize("seed", range(8))
def test_any_history_of_a_loader_gives_each_step_once(tmp_path, seed):
    """Errors, interrupts and resuming on other ranks, against the order of one plain Loader."""
    chance, files = random.Random(seed), write_numbered_images(tmp_path)
    plain = loader_of(files, shuffle=True, batch=1)
    order = [int(labels[0, 0]) for _ in range(3) for labels, _ in plain]
    files[3].write_bytes(b"")

    def step(loop):
        while True:
            with interrupted_at(chance.randrange(150)):
                try:
                    labels = next(loop)[0]
                except RuntimeError:
                    return None
                sys.setprofile(None)
                return labels.ravel().tolist()

    state, done = None, 0
    while done < len(order):
        world, batch = chance.randint(1, 3), chance.randint(1, 3)
        options = {"shuffle": True, "batch": batch, "world_size": world, "drop_last": False}
        ranks = [loader_of(files, rank=rank, **options) for rank in range(world)]
        for loader in ranks if state else ():
            loader.load_state_dict(state)
            loader.set_epoch(done // COUNT)
        loops = list(map(iter, ranks))
        for _ in range(chance.randint(1, 4)):
            given = list(map(step, loops))
            state = ranks[0].state_dict()
            assert all(loader.state_dict() == state for loader in ranks)
            end = state["epoch"] * COUNT + state["position"]
            due, done = order[done:end], end
            assert due and (None in given) >= (3 in due)
            if None not in given:
                assert joined(given)[: len(due)] == due
            if done % COUNT == 0:
                break


def test_a_refused_call_drops_no_later_batch():
    pipe = make(lambda: fn.external_source(name="x", ndim=0))
    with pytest.raises(RuntimeError, match='"x"'):
        pipe.run(x=np.int32([[1]]))
    pipe.feed_input("x", np.int32([1]))
    pipe.schedule_run()
    assert value(pipe.run(x=np.int32([2]))) == 1


def test_a_checkpoint_does_not_wait_for_another_threads_batch():
    pipe = make(lambda: fn.external_source(name="x", blocking=True), enable_checkpointing=True)
    before = pipe.checkpoint()
    with ThreadPoolExecutor(1) as consumer:
        result = consumer.submit(pipe.run)
        while pipe.empty():
            pass
        assert pipe.checkpoint() == before
        pipe.feed_input("x", np.int32([7]))
        assert value(result.result()) == 7


def iterator_of(files, checkpoints=(None, None)):
    pytest.importorskip("torch")
    from headrace.plugin.pytorch import DALIGenericIterator

    def shard(number):
        options = {"files": files, "num_shards": 2, "shard_id": number, "name": "reader"}
        return make(
            lambda: fn.readers.file(**options)[1],
            enable_checkpointing=True,
            checkpoint=checkpoints[number],
        )

    return DALIGenericIterator([shard(0), shard(1)], ["label"], reader_name="reader")


def labels_of(steps):
    return [int(batch["label"]) for step in steps for batch in step]


def test_threads_share_out_an_iterator(tmp_path):
    steps = iterator_of(write_numbered_images(tmp_path))
    seen = in_threads(lambda _: labels_of(iter(steps.__next__, None)))
    assert sorted(joined(seen)) == list(range(COUNT))


def test_an_interrupt_at_any_point_of_an_iterator_skips_no_step(tmp_path):
    files = write_numbered_images(tmp_path)
    expected = labels_of(iterator_of(files))[2:]
    for count in itertools.count():
        steps, returned = iterator_of(files), None
        next(steps)
        with interrupted_at(count):
            returned = next(steps)
        if returned is not None:
            break
        assert labels_of(iterator_of(files, steps.checkpoints())) == expected, count
        assert labels_of(steps) == expected, count
    assert count > 20


def test_threads_share_out_a_dynamic_reader(tmp_path):
    reader = dynamic.readers.File(files=write_numbered_images(tmp_path))
    seen = in_threads(lambda _: [int(np.asarray(reader()[1])[0]) for _ in range(COUNT // 4)])
    assert sorted(joined(seen)) == list(range(COUNT))

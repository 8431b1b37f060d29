import gc
import io
import os
import pickle
import signal
import threading

import numpy as np
import pytest

from headrace import fn, pickling, reducers
from headrace.errors import Error
from headrace.tensors import TensorCPU
from helpers import pipeline_of, samples_of, values_of

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def parallel(source, options=None, **arguments):
    options = {"py_num_workers": 3, **(options or {})}
    return pipeline_of(
        lambda: tuple_of(fn.external_source(source, parallel=True, **arguments)), **options
    )


def tuple_of(nodes):
    return tuple(nodes) if isinstance(nodes, list) else nodes


def epochs_of(pipe, count=3, limit=5):
    epochs = []
    for _ in range(count):
        epochs.append([])
        try:
            for _ in range(limit):
                epochs[-1].append(values_of(pipe.run()))
        except StopIteration:
            pipe.reset()
    return epochs


def sample_source(info):
    if info.idx_in_epoch == 13:
        raise StopIteration
    ragged = np.arange(2 * info.idx_in_epoch)[::2]
    return ragged, np.int16([info.idx_in_batch, info.iteration, info.epoch_idx])


def batch_source(info):
    if info.iteration == 4:
        raise StopIteration
    return np.full((1 + info.iteration, 2), info.epoch_idx, np.float32)


def generator():
    for i in range(3):
        yield [b"ab", bytes(i)]


class Passes:
    count = 0

    def __iter__(self):
        self.count += 1
        return iter(np.full((3, 4), self.count))


@pytest.mark.parametrize("depth", [None, 4])
@pytest.mark.parametrize(
    "make_source, arguments",
    [
        (lambda: sample_source, {"batch": False, "num_outputs": 2}),
        (lambda: batch_source, {"batch_info": True}),
        (lambda: lambda iteration: [iteration, 7], {}),
        (lambda: generator, {}),
        (lambda: generator, {"cycle": "raise"}),
        (lambda: generator, {"cycle": "quiet"}),
        (Passes, {"cycle": "raise"}),
        (lambda: range(9), {"cycle": "raise", "batch": False}),
    ],
)
def test_workers_give_what_the_pipelines_own_thread_does(make_source, arguments, depth, device):
    def epochs(**more):
        def graph():
            return tuple_of(fn.external_source(make_source(), device=device, **arguments, **more))

        return epochs_of(pipeline_of(graph, batch_size=4, py_num_workers=3))

    assert epochs(parallel=True, prefetch_queue_depth=depth) == epochs() != [[], [], []]


@pytest.mark.parametrize("in_workers", [False, True])
def test_sources_of_one_length_start_over_together(in_workers):
    def graph():
        batches = [np.zeros(2), np.ones(2)]
        return tuple(fn.external_source(batches, cycle="raise", parallel=in_workers) for _ in "ab")

    assert epochs_of(pipeline_of(graph)) == [[[[0, 0], [0, 0]], [[1, 1], [1, 1]]]] * 3


def test_all_workers_share_the_work_and_end_with_the_pipeline():
    pipe = parallel(lambda _: os.getpid(), batch=False)
    ids = {pid for _ in range(3) for pid in values_of(pipe.run())[0]}
    assert len(ids - {os.getpid()}) == 3
    del pipe
    gc.collect()
    assert not any(os.path.exists(f"/proc/{pid}") for pid in ids)


def test_shared_memory_grows_and_is_reused_but_kept_outputs_stay():
    def source(iteration):
        return [TensorCPU(np.full(1 << min(iteration, 19), iteration, np.int32), "X")] * 2

    pipe = parallel(source, {"py_num_workers": 1})
    kept = [pipe.run()[0] for _ in range(30)]
    for i, batch in enumerate(kept):
        assert batch.layout() == "X"
        assert all((sample == i).all() for sample in samples_of(batch))
    capacities = pipe.external_source_shm_statistics()["capacities"]
    assert len(capacities) < 10
    assert max(capacities) >= 4 << 20


def test_checkpoints_hold_the_counters():
    def make(**options):
        return parallel(sample_source, options, batch=False, num_outputs=2)

    pipe = make(enable_checkpointing=True)
    epochs_of(pipe, 1, limit=99)
    pipe.run()
    assert values_of(make(checkpoint=pipe.checkpoint()).run())[1] == [[0, 1, 1], [1, 1, 1]]


SETTING = 0


def by_name(_):
    return SETTING


@pickling.pickle_by_value
def by_value(_):
    return SETTING


def test_dalis_pickler_takes_functions_that_have_no_name_to_import():
    file, offset = io.BytesIO(), 7
    reducers.DaliCallbackPickler(file, 4).dump([lambda x: x + offset, by_value, by_name])
    local, valued, named = pickle.loads(file.getvalue())
    assert (local(1), valued(0)) == (8, SETTING)
    assert valued is not by_value and named is by_name


@pytest.mark.parametrize(
    "method, pickler, source, expected",
    [
        ("spawn", None, by_name, 0),
        ("spawn", None, by_value, 5),
        ("spawn", None, (lambda captured: lambda _: captured)(7), 7),
        ("forkserver", (pickle, {"protocol": 3}), by_name, 0),
    ],
)
def test_workers_that_are_not_forked(method, pickler, source, expected, monkeypatch):
    monkeypatch.setitem(globals(), "SETTING", 5)
    options = {"py_start_method": method, "py_callback_pickler": pickler, "py_num_workers": 1}
    pipe = parallel(source, options, batch=False)
    pipe.start_py_workers()
    assert values_of(pipe.run()) == [[expected] * 2]


def test_an_exception_brings_its_traceback_and_can_be_retried(tmp_path):
    def faulty(info):
        return np.frombuffer((tmp_path / "data").read_bytes(), np.uint8)[info.idx_in_epoch % 4]

    pipe = parallel(faulty, batch=False)
    with pytest.raises(Error, match=r"(?s)FileNotFoundError.*Traceback.*in faulty"):
        pipe.run()
    (tmp_path / "draft").write_bytes(bytes(range(4)))
    (tmp_path / "draft").rename(tmp_path / "data")
    assert [values_of(pipe.run()) for _ in range(2)] == [[[0, 1]], [[2, 3]]]


@pytest.mark.parametrize(
    "die, message",
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "was killed by signal 9"),
        (lambda: os._exit(3), "exited with code 3"),
    ],
)
def test_a_worker_that_dies_is_an_error(die, message):
    pipe = parallel(lambda info: die() if info.idx_in_epoch == 9 else 0, batch=False)
    for _ in range(2):
        with pytest.raises(Error, match=rf"worker process \d+ {message}"):
            epochs_of(pipe)


@pytest.mark.parametrize(
    "source, options, arguments, message",
    [
        (None, {}, {}, "needs a `source`"),
        (lambda: 0, {}, {}, "must take the iteration"),
        (by_name, {}, {"prefetch_queue_depth": 0}, "must be positive"),
        (by_name, {"py_num_workers": 0}, {}, "`py_num_workers` must be positive"),
        (by_name, {"py_start_method": "clone"}, {}, "`py_start_method` must be one of"),
        (by_name, {"py_callback_pickler": pickle}, {}, "has no use"),
        (by_name, {"py_start_method": "spawn", "py_callback_pickler": 3}, {}, "must have `dumps`"),
        ([threading.Lock()], {"py_start_method": "spawn"}, {}, "cannot be pickled"),
        (lambda _: None, {}, {}, "expected an array of numbers, got NoneType"),
    ],
)
def test_bad_sources_and_arguments(source, options, arguments, message):
    with pytest.raises(Error, match=message):
        parallel(source, options, **arguments).run()

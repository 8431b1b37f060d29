"""A plugin's InputOperator is fed as an external source is, and keeps its own queue."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from plugin_builds import SOURCES, compile_object, compile_plugin, link_program, run

from headrace import Pipeline, fn, plugin_manager
from headrace.experimental import dynamic
from helpers import pipeline_of, values_of


@pytest.fixture(scope="module", autouse=True)
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs") / "libinputs.so"
    plugin_manager.load_library(compile_plugin(path, "-std=c++17", SOURCES / "inputs.cc"))
    return path


def column(*numbers):
    return np.array(numbers, np.int32).reshape(-1, 1)


def fed_pipeline(graph, **options):
    return pipeline_of(graph, **{"batch_size": 8, "prefetch_queue_depth": 1, **options})


def step(pipe):
    return [np.ravel(batch).tolist() for batch in values_of(pipe.run())]


@pytest.mark.parametrize(
    "backend",
    [
        "cpu",
        pytest.param("gpu", marks=pytest.mark.gpu),
        pytest.param("mixed", marks=pytest.mark.gpu),
    ],
)
@pytest.mark.parametrize("depth", [1, 3])
def test_batches_come_out_in_order_however_feeding_and_running_mix(backend, depth):
    def graph():
        return fn.fed.relay(name="in", device=backend) + 1, fn.random.coin_flip(probability=1.0)

    pipe = fed_pipeline(graph, prefetch_queue_depth=depth)
    random, waiting = np.random.default_rng(depth), []
    for _ in range(60):
        if not waiting or random.random() < 0.5:
            batch = column(*random.integers(0, 99, random.integers(1, 9)))
            waiting.append((batch.ravel() + 1).tolist())
            pipe.feed_input("in", batch)
            batch[:] = 0
        else:
            wanted = waiting.pop(0)
            assert step(pipe) == [wanted, [1] * len(wanted)]


def test_the_depleted_trace_and_an_empty_queue():
    pipe = fed_pipeline(lambda: fn.fed.echo(name="in"))
    pipe.feed_input("in", column(1))
    pipe.feed_input("in", column(2), layout="X")
    assert (step(pipe), pipe.traces()) == ([[1]], {"in": {"depleted": "false"}})
    assert (pipe.run()[0].layout(), pipe.traces()) == ("X", {"in": {"depleted": "true"}})
    with pytest.raises(RuntimeError, match='no data was fed to input "in"'):
        pipe.run()
    with pytest.raises(ValueError, match="from 1 to 8 samples, got 9"):
        pipe.feed_input("in", column(*range(9)))
    assert values_of(pipe.run(**{"in": column(3)})) == [[[3]]]


def test_no_copy_shares_the_memory_and_gives_it_back():
    pipe = fed_pipeline(lambda: fn.fed.relay(name="in", no_copy=True))
    used, unused = column(1, 2), column(3)
    pipe.feed_input("in", used)
    pipe.feed_input("in", unused)
    used[0] = 7
    assert step(pipe) == [[7, 2]]
    references = [weakref.ref(used.base), weakref.ref(unused.base)]
    del pipe, used, unused
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_a_failed_iteration_takes_its_batch_with_it():
    pipe = fed_pipeline(lambda: (fn.fed.relay(name="a"), fn.external_source(name="b")))
    for a, b in [([-1], [1]), ([2, 2], [2]), ([3, 3, 3], [3, 3, 3])]:
        pipe.feed_input("a", column(*a))
        pipe.feed_input("b", column(*b))
    with pytest.raises(RuntimeError, match="a negative number"):
        pipe.run()
    with pytest.raises(RuntimeError, match="one batch size"):
        pipe.run()
    assert step(pipe) == [[3, 3, 3], [3, 3, 3]]


def test_one_batch_may_last_for_several_iterations():
    nodes = []

    def graph():
        nodes[:] = fn.fed.deal(name="in", hand=3)
        return nodes[0] * 10 + nodes[1]

    pipe = fed_pipeline(graph)
    pipe.build()
    pipe.feed_input(nodes[1], column(5, 6, 7, 8))
    assert (step(pipe), pipe.traces()["in"]) == ([[50, 61, 72]], {"depleted": "false"})
    assert (step(pipe), pipe.traces()["in"]) == ([[83]], {"depleted": "true"})
    with pytest.raises(RuntimeError, match="no data was fed"):
        pipe.run()
    pipe.feed_input("in", column(9))
    assert step(pipe) == [[90]]


def test_a_condition_sees_only_the_samples_that_were_given_out():
    def graph():
        x, _ = fn.fed.deal(name="in", hand=3)
        return -x if x[0] % 2 == 0 else x

    pipe = fed_pipeline(graph, enable_conditionals=True)
    pipe.feed_input("in", column(5, 6, 7, 8))
    assert [step(pipe), step(pipe)] == [[[5, -6, 7]], [[-8]]]


def test_a_batch_size_beyond_the_pipelines_is_refused():
    with pytest.raises(RuntimeError, match="a batch of 9 samples, but one must have from 1 to 8"):
        fed_pipeline(lambda: fn.fed.deal(hand=9)[0]).run()


@pytest.mark.parametrize("num_threads", [1, 3])
@pytest.mark.parametrize("operator", ["relay", "deal"])
def test_blocking_waits_for_data_but_not_at_the_end(operator, num_threads):
    def graph():
        if operator == "relay":
            return fn.copy(fn.fed.relay(name="in", blocking=True))
        return fn.copy(fn.fed.deal(name="in", blocking=True, hand=8)[0])

    pipe = fed_pipeline(graph, num_threads=num_threads, prefetch_queue_depth=2)
    pipe.build()
    with ThreadPoolExecutor(1) as pool:
        for i in range(20):
            result = pool.submit(step, pipe)
            pipe.feed_input("in", column(*[i] * 8))
            assert result.result(timeout=60) == [[i] * 8]


def test_an_operator_that_feeds_itself():
    pipe = fed_pipeline(lambda: fn.fed.stairs(name="s", blocking=True), prefetch_queue_depth=2)
    for size in (1, 2, 3):
        assert (step(pipe), pipe.traces()["s"]["id"]) == ([[size] * size], f"step {size}")


def test_without_a_graph_it_does_not_wait_for_ever():
    with pytest.raises(RuntimeError, match="no data was fed"):
        dynamic.fed.relay(blocking=True).item()


def test_a_saved_pipeline_from_python_and_from_c(library, tmp_path):
    main = compile_object(tmp_path / "main.o", SOURCES / "feeding_client.c")
    client, saved = link_program(tmp_path / "client", main), tmp_path / "saved"
    for graph, printed in [
        (lambda: fn.fed.relay(name="in"), ["0 1 2 3 4 deck true"]),
        (lambda: fn.fed.deal(name="in")[0], ["0 1 false", "2 3 false", "4 true"]),
    ]:
        saved.write_bytes(fed_pipeline(graph, device_id=None).serialize())
        assert run(client, library, saved).stdout.splitlines() == ["int32 1 N", *printed]
    pipe = Pipeline.deserialize(saved.read_bytes())
    pipe.feed_input("in", column(4, 5))
    assert step(pipe) == [[4, 5]]

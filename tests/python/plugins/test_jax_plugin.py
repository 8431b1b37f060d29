import os

import numpy as np
import pytest
from iterator_helpers import numbers, reading

from headrace import fn
from headrace.errors import BadValueError
from headrace.plugin.base_iterator import LastBatchPolicy
from helpers import pipeline_of

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")
jax.config.update("jax_num_cpu_devices", 4)
plugin = pytest.importorskip("headrace.plugin.jax")


def sharding_of(mesh_shape, *spec):
    devices = np.array(jax.devices("cpu")[::-1][: np.prod(mesh_shape)]).reshape(mesh_shape)
    mesh = jax.sharding.Mesh(devices, ("a", "b"))
    return jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec(*spec))


def sharded(num_shards, shard_id, count=16):
    return numbers(count, num_shards=num_shards, shard_id=shard_id)


def test_steps_that_are_kept_never_change(device):
    if device == "gpu" and jax.default_backend() != "gpu":
        pytest.skip("this JAX has no CUDA")
    pipe = pipeline_of(lambda: numbers(40).gpu() if device == "gpu" else numbers(40))
    steps = [step["x"] for step in plugin.DALIGenericIterator(pipe, ["x"], reader_name="r")]
    assert {d.platform for step in steps for d in step.devices()} == {device}
    assert np.concatenate(steps).ravel().tolist() == [*range(40)]


@pytest.mark.parametrize(
    "mesh, spec, expected",
    [
        ((4, 1), ["a"], [0, 4, 8, 12]),
        ((2, 2), [("b", "a")], [0, 4, 8, 12]),
        ((2, 2), ["b", None], [0, 1, 8, 9]),
        ((2, 1), ["a"], [0, 1, 8, 9]),
        ((2, 2), [], [0, 1, 2, 3]),
    ],
)
def test_sharding(mesh, spec, expected):
    sharding = sharding_of(mesh, *spec)
    make = plugin.data_iterator(output_map=["x"], reader_name="r", sharding=sharding)(sharded)
    steps = [step["x"] for step in make(batch_size=4)]
    assert steps[0].sharding == sharding
    assert steps[0].ravel().tolist() == expected
    for shard in steps[0].addressable_shards:
        assert shard.data.ravel().tolist() == expected[shard.index[0]]
    assert sorted(np.concatenate(steps).ravel()) == [*range(16)]


def test_sharding_of_the_samples_axes():
    whole = np.arange(24, dtype=np.int32).reshape(4, 6)
    pipes = [pipeline_of(lambda h=h: fn.external_source(lambda: h)) for h in np.split(whole, 2)]
    iterator = plugin.DALIGenericIterator(pipes, ["x"], 4, sharding=sharding_of((2, 2), "a", "b"))
    array = next(iterator)["x"]
    assert array.tolist() == whole.tolist()
    assert {shard.data.shape for shard in array.addressable_shards} == {(2, 3)}


def test_devices_feed_pmap_and_resume():
    devices = jax.devices("cpu")[:2]
    make = plugin.data_iterator(sharded, ["x"], reader_name="r", devices=devices)
    iterator = make(batch_size=4, enable_checkpointing=True, count=12)
    array = next(iterator)["x"]
    assert array.devices() == set(devices)
    assert jax.pmap(lambda x: x.sum(), devices=devices)(array).tolist() == [0 + 1, 6 + 7]
    resumed = make(batch_size=4, checkpoints=iterator.checkpoints(), count=12)
    assert [step["x"].ravel().tolist() for step in resumed] == [[2, 3, 8, 9], [4, 5, 10, 11]]


def test_pipelines_on_one_device_are_stacked():
    pipes = [reading(8, 2, num_shards=2, shard_id=i) for i in range(2)]
    step = next(plugin.DALIGenericIterator(pipes, ["x"], reader_name="r"))
    assert step["x"].tolist() == [[[0], [1]], [[4], [5]]]


def test_bad_arguments():
    sharding = sharding_of((2, 1), "a")
    make = plugin.data_iterator(sharded, ["x"], reader_name="r", sharding=sharding)
    with pytest.raises(BadValueError, match="multiple of that, not 5"):
        make(batch_size=5)
    with pytest.raises(BadValueError, match="`shard_id` follows from"):
        make(batch_size=4, shard_id=1)
    with pytest.raises(BadValueError, match="not both"):
        plugin.data_iterator(sharding=sharding, devices=jax.devices())
    with pytest.raises(BadValueError, match=r"2 piece\(s\) of each batch, but there are 1"):
        plugin.DALIGenericIterator(reading(), ["x"], sharding=sharding)
    with pytest.raises(BadValueError, match="no PARTIAL"):
        plugin.DALIGenericIterator(reading(), ["x"], last_batch_policy=LastBatchPolicy.PARTIAL)

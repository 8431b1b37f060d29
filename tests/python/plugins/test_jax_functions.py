"""`plugin.jax.fn` and `plugin.jax.clu`."""

import os

import numpy as np
import pytest
from iterator_helpers import numbers, reading

from headrace import fn, pipeline_def
from headrace.errors import Error
from helpers import apply, pipeline_of, run_graph, samples_of, values_of

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")
clu = pytest.importorskip("headrace.plugin.jax.clu")
jax_function = pytest.importorskip("headrace.plugin.jax").fn.jax_function

IMAGES = np.random.default_rng(0).integers(0, 256, (3, 4, 5, 2), np.uint8)


def on_one_device():
    mesh = jax.sharding.Mesh(jax.devices("cpu")[:1], ["batch"])
    return jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("batch"))


def test_a_function_gets_whole_batches_and_passes_on_layouts(device):
    if device == "gpu" and jax.default_backend() != "gpu":
        pytest.skip("this JAX has no GPU")

    @jax_function(num_outputs=2)
    @jax.jit
    def flipped_and_summed(images):
        return images[::-1, :, ::-1], images.astype(np.int32).sum(axis=3)

    flipped, sums = run_graph(flipped_and_summed, IMAGES, device=device, layout="HWC")
    np.testing.assert_array_equal(samples_of(flipped), IMAGES[::-1, :, ::-1], strict=True)
    np.testing.assert_array_equal(samples_of(sums), IMAGES.sum(axis=3))
    assert (flipped.layout(), sums.layout()) == ("HWC", "")
    named = jax_function(jax.vmap(jax.numpy.transpose), output_layouts="CWH")
    assert run_graph(named, IMAGES, device=device, layout="HWC")[0].layout() == "CWH"


def test_functions_without_inputs_or_outputs():
    seen = []
    source = jax_function(lambda: jax.numpy.arange(4))
    sink = jax_function(lambda batch: seen.append(batch.tolist()), num_outputs=0)

    def graph():
        sink(source() + 1)
        return source()

    assert values_of(run_graph(graph)) == [[0, 1, 2, 3]]
    assert seen == [[1, 2, 3, 4]]


def test_a_function_in_a_branch():
    @jax_function
    def centred(batch):
        return batch - batch.min()

    @pipeline_def(batch_size=4, num_threads=1, enable_conditionals=True)
    def pipe():
        labels = numbers(4)[0]
        if labels > 1:
            labels = centred(labels)
        return labels

    assert values_of(pipe().run()) == [[0, 1, 0, 1]]


def test_with_a_sharding_the_arrays_are_global():
    def negative(batch):
        assert batch.sharding == on_one_device()
        return -batch

    result = apply(jax_function(negative, sharding=on_one_device()), IMAGES)
    np.testing.assert_array_equal(result, -IMAGES)


@pytest.mark.parametrize(
    "function, batch, message",
    [
        (lambda x: np.zeros(3), IMAGES, "must return JAX arrays, not ndarray"),
        (lambda x: (x, x), IMAGES, "returned 2 result"),
        (lambda x: None, IMAGES, "returned 0 result"),
        (lambda x: x[:2], IMAGES, r"has 2 sample\(s\), but the batch has 3"),
        (lambda x: x, [IMAGES, IMAGES[1:]], "shape"),
    ],
)
def test_bad_functions(function, batch, message):
    with pytest.raises(Error, match=message):
        apply(jax_function(function), batch)


def labels_of(step):
    return step["x"].ravel().tolist()


def test_peeking_shows_the_next_step_and_loses_none():
    iterator = clu.DALIGenericPeekableIterator(reading(8), ["x"], reader_name="r")
    for _ in range(2):
        iter(iterator)
        for expected in ([0, 1, 2, 3], [4, 5, 6, 7]):
            assert labels_of(iterator.peek_async().result()) == expected
            assert labels_of(iterator.peek()) == labels_of(next(iter(iterator))) == expected
        with pytest.raises(StopIteration):
            iterator.peek()


def test_a_checkpoint_comes_before_the_step_that_was_peeked_at():
    @clu.peekable_data_iterator(output_map=["x"], reader_name="r")
    def make():
        return numbers(6)

    iterator = make(batch_size=2, enable_checkpointing=True)
    next(iterator), iterator.peek()
    resumed = make(batch_size=2, checkpoints=iterator.checkpoints())
    assert list(map(labels_of, resumed)) == list(map(labels_of, iterator)) == [[2, 3], [4, 5]]


def test_padding_is_marked():
    pipes = [reading(5, 2, num_shards=2, shard_id=i, pad_last_batch=True) for i in range(2)]
    iterator = clu.DALIGenericPeekableIterator(pipes, ["x"], reader_name="r")
    assert [(labels_of(step), iterator.is_nonpadding.tolist()) for step in iterator] == [
        ([0, 1, 2, 3], [True] * 4),
        ([1, 1, 4, 4], [False, False, True, False]),
    ]
    sharding = on_one_device()
    iterator = clu.DALIGenericPeekableIterator(reading(3), ["x"], -1, "r", sharding=sharding)
    assert iterator.is_nonpadding.tolist() == [True, True, True, False]
    assert iterator.is_nonpadding.sharding == sharding


def test_shapes_must_not_change():
    pipe = pipeline_of(lambda: fn.external_source(lambda n: np.zeros((2, n + 1), np.int32)))
    iterator = clu.DALIGenericPeekableIterator(pipe, ["x"])
    next(iterator)
    with pytest.raises(Error, match=r'"x" .* from int32 \(2, 1\) to int32 \(2, 2\)'):
        next(iterator)


def test_the_element_spec_is_clu_s():
    spec = pytest.importorskip("clu.data.dataset_iterator").ArraySpec
    iterator = clu.DALIGenericPeekableIterator(reading(), ["x"], pmap_compatible=True)
    assert iterator.element_spec == {"x": spec(dtype=np.dtype("int32"), shape=(1, 4, 1))}
    assert labels_of(next(iterator)) == [0, 1, 2, 3]

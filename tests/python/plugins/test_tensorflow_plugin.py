"""`plugin.tf`, against a TensorFlow that is not among the project's requirements."""

import itertools
import os
import subprocess
import sys
import weakref
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from iterator_helpers import numbers

from headrace import Pipeline, fn, types
from headrace.errors import Error
from helpers import pipeline_of, values_of

os.environ["NO_GCE_CHECK"] = "true"
tf = pytest.importorskip("tensorflow")
dali_tf = pytest.importorskip("headrace.plugin.tf")
DALIDataset, DALIDatasetWithInputs = dali_tf.DALIDataset, dali_tf.experimental.DALIDatasetWithInputs
Input = dali_tf.experimental.Input

tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
TYPES = (tf.int32, tf.float32)


def shuffled(**options):
    def graph():
        return numbers(23, random_shuffle=True), fn.random.uniform(shape=[2])

    return pipeline_of(graph, **{"batch_size": 3, "seed": 5, **options})


def ran(pipe, count):
    return [values_of(pipe.run()) for _ in range(count)]


def taken(elements, count=None):
    steps = itertools.islice(elements, count)
    return [[np.asarray(tensor).tolist() for tensor in step] for step in steps]


@pytest.fixture
def started(monkeypatch):
    """Weak references to the pipelines that data sets make."""
    made, make = [], Pipeline._headrace_from

    def watch(*args):
        made.append(weakref.ref(pipeline := make(*args)))
        return pipeline

    monkeypatch.setattr(Pipeline, "_headrace_from", watch)
    return made


def test_the_op_gives_a_batch_for_each_run_of_a_graph():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tensors = dali_tf.DALIIterator()(shuffled(), shapes=[(3, 1), ()], dtypes=TYPES)
        assert [tensor.shape for tensor in tensors] == [(3, 1), None]
        assert taken(session.run(tensors) for _ in range(4)) == ran(shuffled(), 4)


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function])
def test_the_op_goes_on_from_call_to_call_with_its_own_batch_size(wrap):
    serialized = dali_tf.serialize_pipeline(shuffled())
    op = dali_tf.DALIRawIterator()
    step = wrap(lambda: op(serialized_pipeline=serialized, shapes=[(5, 1), ()], dtypes=TYPES))
    assert taken(step() for _ in range(4)) == ran(shuffled(batch_size=5), 4)


def test_a_sparse_output_holds_each_sample_in_a_corner():
    def graph():
        rows = numbers(4)
        return fn.random.uniform(shape=fn.cat(rows, 3 - rows, types.Constant([2]))), rows

    def make():
        return pipeline_of(graph, batch_size=4, seed=1)

    sparse, labels = dali_tf.DALIIterator()(
        make(), sparse=[True], shapes=[4, (4, 1)], dtypes=TYPES[::-1]
    )
    expected = np.zeros((4, 3, 3, 2), np.float32)
    for i, sample in enumerate(make().run()[0]):
        expected[i, :i, : 3 - i] = sample
    np.testing.assert_array_equal(tf.sparse.to_dense(sparse), expected)
    assert len(sparse.values) == 8 and taken([[labels]]) == [[[[0], [1], [2], [3]]]]


@pytest.mark.parametrize("saves", [False, True])
def test_each_iterator_starts_over_and_goes_its_own_way(saves, started):
    dataset = DALIDataset(shuffled(batch_size=7, enable_checkpointing=saves), TYPES, batch_size=3)
    expected = ran(shuffled(), 12)
    assert taken(dataset, 12) == expected
    one, other = iter(dataset), iter(dataset)
    assert [taken(each, 1)[0] for _ in range(12) for each in (one, other)] == [
        step for step in expected for _ in range(2)
    ]
    assert len(started) == 3


@pytest.mark.parametrize("saves", [False, True])
def test_pipelines_do_not_pile_up(saves, started):
    dataset = DALIDataset(shuffled(enable_checkpointing=saves), TYPES)
    for _ in range(5):
        taken(dataset, 2)
    assert [pipeline() for pipeline in started[:-1]] == [None] * 4


def test_outputs_on_either_device_arrive(device):
    pipe = pipeline_of(lambda: fn.copy(numbers(3), device=device))
    dataset = DALIDataset(pipe, tf.int32, [2], fail_on_device_mismatch=False, batch_size=2)
    assert taken(dataset, 2) == [[[0, 1]], [[2, 0]]]


def test_outputs_on_the_gpu_are_refused_for_a_data_set_on_the_cpu(monkeypatch):
    pipe = pipeline_of(lambda: numbers(3).gpu())
    for mode in (nullcontext(), tf.Graph().as_default()):
        with mode, tf.device("/cpu:0"), pytest.raises(ValueError, match="output 0 is on the GPU"):
            DALIDataset(pipe, tf.int32)
    monkeypatch.setenv("HEADRACE_DEVICE", "cpu")
    assert taken(DALIDataset(pipe, tf.int32, [1]), 1) == [[[0]]]


def test_a_data_set_in_a_function_and_in_a_session():
    def make():
        return DALIDataset(pipeline_of(lambda: numbers(10)), tf.int32, [4], batch_size=4)

    @tf.function
    def total(dataset):
        return dataset.take(3).reduce(0, lambda total, step: total + tf.reduce_sum(step[0]))

    assert total(make()) == sum(range(10)) + 1
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        iterator = tf.compat.v1.data.make_initializable_iterator(make())
        step = iterator.get_next()
        for _ in range(2):
            session.run(iterator.initializer)
            assert taken(session.run(step) for _ in range(2)) == [[[0, 1, 2, 3]], [[4, 5, 6, 7]]]


def test_keras_learns_from_a_data_set():
    def graph():
        x = fn.random.uniform(shape=[1])
        return x, 3 * x + 1

    dataset = DALIDataset(pipeline_of(graph), (tf.float32,) * 2, ((32, 1),) * 2, batch_size=32)
    model = tf.keras.Sequential([tf.keras.Input([1]), tf.keras.layers.Dense(1)])
    model.compile(tf.keras.optimizers.SGD(0.3), "mse")
    options = {"validation_data": dataset, "validation_steps": 2, "verbose": 0, "shuffle": False}
    model.fit(dataset, epochs=3, steps_per_epoch=20, **options)
    np.testing.assert_allclose([each.item() for each in model.get_weights()], [3, 1], atol=0.01)


def test_each_replica_reads_its_own_shard():
    def make(context):
        shard = context.input_pipeline_id
        pipe = pipeline_of(lambda: numbers(8, num_shards=2, shard_id=shard))
        with tf.device(f"/cpu:{shard}"):
            return DALIDataset(pipe, (tf.int32,), ((2,),), batch_size=2)

    strategy = tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"])
    options = tf.distribute.InputOptions(
        experimental_place_dataset_on_device=True,
        experimental_fetch_to_device=False,
        experimental_replication_mode=tf.distribute.InputReplicationMode.PER_REPLICA,
    )
    steps = iter(strategy.distribute_datasets_from_function(make, options))
    double = tf.function(lambda: strategy.run(lambda step: 2 * step[0], [next(steps)]).values)
    assert taken([double(), double()]) == [[[0, 2], [8, 10]], [[4, 6], [12, 14]]]


@pytest.mark.parametrize("seed", [5, None])
def test_a_checkpoint_resumes_exactly(seed, tmp_path):
    def make():
        pipe = shuffled(seed=seed, enable_checkpointing=True)
        return iter(DALIDataset(pipe, TYPES, batch_size=3).prefetch(2))

    iterator, paths, steps = make(), [], []
    checkpoint = tf.train.Checkpoint(iterator)
    for _ in range(12):
        steps += taken(iterator, 1)
        paths.append(checkpoint.save(tmp_path / "saved"))
    for done in (1, 9, 4):
        for resumed in (iterator, make()):
            tf.train.Checkpoint(resumed).restore(paths[done - 1])
            assert taken(resumed, 12 - done) == steps[done:]


def test_a_checkpoint_of_another_process_resumes_and_that_process_ends_quietly(tmp_path):
    script = f"""if True:
        import sys
        sys.path[:0] = {sys.path}
        from test_tensorflow_plugin import *
        plain = iter(DALIDataset(shuffled(), TYPES))
        saving = iter(DALIDataset(shuffled(enable_checkpointing=True), TYPES, batch_size=3))
        taken(plain, 1), taken(saving, 9)
        tf.train.Checkpoint(saving).write(sys.argv[1])
    """
    command = [sys.executable, "-c", script, tmp_path / "saved"]
    assert "Error" not in subprocess.run(command, check=True, capture_output=True, text=True).stderr
    iterator = iter(DALIDataset(shuffled(enable_checkpointing=True), TYPES, batch_size=3))
    tf.train.Checkpoint(iterator).read(str(tmp_path / "saved"))
    assert taken(iterator, 3) == ran(shuffled(), 12)[9:]


def draws():
    return pipeline_of(fn.random.uniform, seed=5, enable_checkpointing=True)


def test_a_stored_checkpoint_resumes():
    """TensorFlow 2.22 wrote it after three steps. It depends on the shape of our tf.data graph."""
    iterator = iter(DALIDataset(draws(), tf.float32, batch_size=2))
    stored = Path(__file__).parents[2] / "data/tensorflow/iterator"
    tf.train.Checkpoint(iterator=iterator).read(str(stored)).assert_consumed()
    assert taken(iterator, 2) == ran(draws(), 5)[3:]


def test_an_iterator_without_checkpointing_is_not_saved(tmp_path):
    iterator = iter(DALIDataset(shuffled(), TYPES))
    next(iterator)
    with pytest.raises(tf.errors.OpError):
        tf.train.Checkpoint(iterator).save(tmp_path / "saved")


@pytest.mark.parametrize("saves", [False, True])
def test_a_data_set_goes_on_after_an_error(saves):
    def check(number):
        assert number % 2
        return number

    def graph():
        return fn.python_function(numbers(6), function=check)

    dataset = DALIDataset(pipeline_of(graph, enable_checkpointing=saves), tf.int32, [])
    assert taken(dataset.ignore_errors(), 4) == [[1], [3], [5], [1]]


@pytest.mark.parametrize(
    "batch_size, sample, declared, expected",
    [
        (1, (2, 1, 3), None, (1, 2, 1, 3)),
        (1, (2, 1, 3), (None, None), (2, 3)),
        (1, (1, 1), (), ()),
        (4, (1, 3, 1), (4, None), (4, 3)),
        (4, (1, 3, 1), (None, 3, None), (4, 3, 1)),
        (4, (1, 3, 1), (4, None, None), "could be"),
        (4, (2, 3), (2, 3), "but the pipeline gave"),
        (4, (2,), (4, 2, 1), "but the pipeline gave"),
    ],
)
def test_axes_of_extent_one_may_be_left_out(batch_size, sample, declared, expected):
    pipe = pipeline_of(lambda: fn.zeros(shape=sample))
    iterator = iter(DALIDataset(pipe, tf.int32, declared, batch_size=batch_size))
    if isinstance(expected, str):
        with pytest.raises(tf.errors.InvalidArgumentError, match=f"output 0: .*{expected}"):
            next(iterator)
    else:
        assert next(iterator)[0].shape == expected


def test_types_are_checked_and_text_is_strings():
    with pytest.raises(tf.errors.OpError, match=r"output 1: .* int64, but .* float32"):
        next(iter(DALIDataset(shuffled(), (tf.int32, tf.int64))))
    pipe = pipeline_of(lambda: fn.external_source([["naïve", ""]]))
    assert taken(DALIDatasetWithInputs(pipe, tf.string, batch_size=2)) == [
        [["naïve".encode(), b""]]
    ]


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_inputs_of_samples_and_of_batches_and_a_source(depth):
    def graph():
        ragged = fn.external_source(name="samples")
        sums = fn.reductions.sum(ragged, axis_names="HW")
        counts = fn.external_source(lambda info: np.int64(info.idx_in_epoch), batch=False)
        return sums, fn.external_source(name="batches"), counts

    samples = tf.data.Dataset.range(7).map(lambda n: tf.fill([n, 2], n))
    batches = tf.data.Dataset.range(100, 200).batch(2)
    dataset = DALIDatasetWithInputs(
        pipeline_of(graph),
        (tf.int64,) * 3,
        input_datasets={
            "samples": Input(samples, layout="HW"),
            "batches": Input(batches, batch=None),
        },
        batch_size=2,
        prefetch_queue_depth=depth,
    )
    expected = [[[2 * n * n, 2 * (n + 1) ** 2], [100 + n, 101 + n], [n, n + 1]] for n in (0, 2, 4)]
    assert taken(dataset) == taken(dataset) == expected


def test_a_source_that_ends_ends_the_data_set():
    def graph():
        return fn.external_source(name="x") + fn.external_source(np.arange(6).reshape(3, 2))

    inputs = {"x": tf.data.Dataset.from_tensors(np.int64(10)).repeat()}
    dataset = DALIDatasetWithInputs(
        pipeline_of(graph), tf.int64, input_datasets=inputs, batch_size=2
    )
    assert taken(dataset.repeat(2)) == [[[10, 11]], [[12, 13]], [[14, 15]]] * 2


def test_a_batch_that_is_refused_leaves_the_inputs_in_step():
    pipe = pipeline_of(lambda: (fn.external_source(name="a"), fn.external_source(name="b")))
    a = tf.data.Dataset.range(4).batch(1)
    b = a.map(lambda n: tf.repeat(n, tf.where(n[0] == 1, 3, 1)))
    inputs = {"a": Input(a, batch=True), "b": Input(b, batch=True)}
    dataset = DALIDatasetWithInputs(pipe, (tf.int64,) * 2, input_datasets=inputs)
    assert taken(dataset.ignore_errors()) == [[[n], [n]] for n in (0, 2, 3)]


def with_inputs(**inputs):
    pipe = pipeline_of(lambda: fn.external_source(name="images"))
    return DALIDatasetWithInputs(pipe, tf.int64, input_datasets=inputs)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: DALIDataset(shuffled()), "must be a tf.DType"),
        (lambda: DALIDataset(shuffled(), tf.int32), r"1 type\(s\) for 2"),
        (lambda: DALIDataset(shuffled(), TYPES, [(1,)]), "needs 2 shape"),
        (lambda: DALIDataset(shuffled(), TYPES, dtypes=TYPES), "give only one"),
        (lambda: DALIDataset(shuffled(), TYPES, batch_size=0), "batch_size"),
        (lambda: DALIDataset(shuffled(debug=True), TYPES), "needs a graph"),
        (lambda: DALIDataset(shuffled, TYPES), "must be a Pipeline"),
        (lambda: DALIDataset(pipeline_of(fn.external_source), tf.int32), "WithInputs"),
        (lambda: with_inputs(), '"images" needs a `source`'),
        (lambda: with_inputs(image=tf.data.Dataset.range(1)), "did you mean `images`"),
        (lambda: with_inputs(images=[1]), "must be a tf.data.Dataset"),
        (lambda: with_inputs(images=tf.data.Dataset.from_tensors((1, 2))), "tensor of numbers"),
        (lambda: dali_tf.DALIIterator()(dtypes=TYPES), "must be a Pipeline"),
        (lambda: dali_tf.DALIIterator()(shuffled()), "needs a type"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(Error, match=message):
        make()

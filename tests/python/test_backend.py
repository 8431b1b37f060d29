"""What scripts ask of DALI's `backend`, and of operator objects."""

import datetime
import pickle

import numpy as np
import pytest

import headrace
from headrace import (
    OperatorConcurrency,
    Pipeline,
    StreamPolicy,
    backend,
    backend_impl,
    fn,
    ops,
    types,
)
from helpers import apply, pipeline_of, values_of


def test_a_schema_describes_its_operator():
    schema = backend.GetSchema("readers__File")
    assert (schema.OperatorName(), schema.ModulePath()) == ("File", ["readers"])
    assert (schema.MinNumInput(), schema.MaxNumInput()) == (0, 0)
    assert schema.GetSupportedBackends() == ["cpu"]
    assert schema.HasRandomSeedArg() and not schema.IsDeprecated()
    assert backend.GetSchema("FileReader").DeprecatedInFavorOf() == "readers__File"


# As DALI 1.53 answers.
@pytest.mark.parametrize(
    ("name", "type_number", "default", "takes_nodes"),
    [
        ("mode", 12, "'default'", False),
        ("size", 16, None, True),
        ("antialias", 11, "True", False),
        ("interp_type", 22, "1", True),
        ("max_size", 16, None, False),
    ],
)
def test_a_schema_describes_its_arguments(name, type_number, default, takes_nodes):
    schema = ops.Resize().schema
    assert name in schema.GetArgumentNames() and schema.IsArgumentOptional(name)
    assert schema.GetArgumentType(name) == type_number
    assert schema.IsTensorArgument(name) == takes_nodes
    assert schema.HasArgumentDefaultValue(name) == (default is not None)
    assert default is None or schema.GetArgumentDefaultValueString(name) == default


def test_every_schema_answers_for_all_its_inputs_and_arguments():
    for name in ops.cpu_ops() | ops.gpu_ops() | ops.mixed_ops():
        schema = backend.GetSchema(name)
        assert all(schema.GetInputName(i) for i in range(schema.MinNumInput()))
        for argument in schema.GetArgumentNames():
            assert schema.GetArgumentType(argument) != types.NO_TYPE
            if schema.IsDeprecatedArg(argument):
                assert schema.HasArgument(schema.DeprecatedArgInfo(argument)["renamed_to"])


def test_a_schema_knows_state_and_devices():
    functions = (fn.external_source, fn.python_function, fn.readers.file, fn.random.beta, fn.flip)
    stateful = [backend.GetSchema(each._schema_name).IsStateful() for each in functions]
    assert stateful == [True] * 4 + [False]
    assert backend.GetSchema("Flip").GetInputDevice(0, "cpu", "gpu") == "gpu"
    assert backend.GetSchema("Shapes").GetInputDevice(0, "gpu", "cpu") == "gpu"
    assert backend.GetSchema("decoders__Image").GetInputDevice(0, None, "mixed") == "cpu"


def test_a_schema_counts_outputs():
    coco = ops.readers.COCO(file_root="a", annotations_file="b", image_ids=True)
    objects = (ops.Flip(), ops.readers.File(), ops.ElementExtract(element_map=[0, 1, 1]), coco)
    assert [each.schema.CalculateOutputs(each.spec) for each in objects] == [1, 2, 3, 4]


def test_the_spec_of_a_node_shows_its_edges():
    image, coin = fn.zeros(shape=[2, 2, 1]), fn.random.coin_flip()
    flipped = fn.flip(image.gpu(), vertical=coin)
    spec = flipped.source.spec
    assert (spec.NumInput(), spec.NumRegularInput(), spec.NumOutput()) == (2, 1, 1)
    assert [spec.InputName(0), spec.InputName(1)] == [image.name, coin.name]
    assert [spec.InputDevice(0), spec.InputDevice(1)] == ["gpu", "cpu"]
    assert (spec.OutputName(0), spec.OutputDevice(0)) == (flipped.name, "gpu")
    with pytest.raises(IndexError, match="has no input 2"):
        spec.InputName(2)


def test_unknown_names():
    assert backend.TryGetSchema("Resise") is None
    with pytest.raises(KeyError, match="there is no operator Resise"):
        backend.GetSchema("Resise")
    with pytest.raises(KeyError, match="did you mean `size`"):
        backend.GetSchema("Resize").GetArgumentDox("sise")
    with pytest.raises(IndexError, match="no input 1"):
        backend.GetSchema("Resize").GetInputName(1)
    with pytest.raises(AttributeError, match=r"does not have `backend\.SharedMem`"):
        _ = backend.SharedMem


def test_operators_by_device():
    assert {"Rotate", "readers__File"} <= ops.cpu_ops()
    assert "Rotate" in ops.gpu_ops() and "readers__File" not in ops.gpu_ops()
    assert "decoders__Image" in ops.mixed_ops() and "Rotate" not in ops.mixed_ops()


def test_an_argument_added_to_a_spec_acts_on_later_calls():
    flip = ops.Flip(horizontal=0)
    flip.spec.copy().AddArg("depthwise", 1)
    flip.spec.AddArg("vertical", 1)
    assert repr(flip.spec) == "OpSpec('Flip', horizontal=0, vertical=1)"
    image = np.arange(6, dtype=np.uint8).reshape(2, 3, 1)
    np.testing.assert_array_equal(apply(flip, [image])[0], image[::-1])
    with pytest.raises(ValueError, match="`vertical` is given twice"):
        flip.spec.AddArg("vertical", 0)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("HostBufferShrinkThreshold", 0.75, 1.5),
        ("HostBufferGrowthFactor", 2, 0.5),
        ("DeviceBufferGrowthFactor", 1.5, float("nan")),
    ],
)
def test_hints_for_buffers_are_checked_and_read_back(name, good, bad):
    read, write = getattr(backend, f"Get{name}"), getattr(backend, f"Set{name}")
    before = read()
    write(good)
    with pytest.raises(ValueError, match="must be from"):
        write(bad)
    assert read() == good
    write(before)


def test_releasing_memory_leaves_held_outputs_and_the_pipeline_whole(device):
    def make():
        return pipeline_of(lambda: fn.random.uniform(shape=[99], device=device), seed=3)

    pipe, twin = make(), make()
    held = pipe.run()
    backend.ReleaseUnusedMemory()
    assert values_of(held + pipe.run()) == values_of(twin.run() + twin.run())


def test_versions_of_cuda():
    assert headrace.__cuda_version__ == backend.__cuda_version__ >= 0
    assert backend.GetCudaVersion() >= 0
    assert backend.GetNvjpegVersion() == -1


def test_an_enum_is_found_under_the_name_that_dali_pickles():
    stored = b"cheadrace.backend_impl.types\nDALIInterpType\n(I2\ntR."
    assert pickle.loads(stored) is types.INTERP_CUBIC
    assert backend_impl.tfrecord.FixedLenFeature is backend.tfrecord.FixedLenFeature


@pytest.mark.parametrize("policy", StreamPolicy)
@pytest.mark.parametrize("concurrency", list(OperatorConcurrency)[1:])
def test_a_saved_pipeline_keeps_its_hints(policy, concurrency):
    options = {"stream_policy": policy, "concurrency": concurrency, "set_affinity": True}
    loaded = Pipeline.deserialize(pipeline_of(lambda: fn.random.normal(), **options).serialize())
    assert {name: getattr(loaded, name) for name in options} == options


@pytest.mark.parametrize("count", range(4))
def test_a_saved_pipeline_keeps_its_executor(count):
    names = ("exec_pipelined", "exec_async", "exec_dynamic")
    options = {name: i < count for i, name in enumerate(names)}
    loaded = Pipeline.deserialize(pipeline_of(lambda: fn.random.normal(), **options).serialize())
    assert {name: getattr(loaded, name) for name in options} == options


@pytest.mark.parametrize("options", [{}, {"max_version": (1, 0)}])
def test_checking_a_capsule_does_not_use_it(options, device):
    (batch,) = pipeline_of(lambda: fn.ones(shape=[2], device=device)).run()
    capsule = batch[0].__dlpack__(**options)
    assert backend.CheckDLPackCapsule(capsule) == (True, device == "gpu")
    tensor = (backend.TensorGPU if device == "gpu" else backend.TensorCPU)(capsule)
    assert np.array(tensor.as_cpu()).tolist() == [1, 1]
    assert backend.CheckDLPackCapsule(capsule) == (False, False)


@pytest.mark.parametrize("other", [None, np.ones(2), datetime.datetime_CAPI])
def test_what_is_no_dlpack_capsule(other):
    assert backend.CheckDLPackCapsule(other) == (False, False)

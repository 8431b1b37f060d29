"""What is known of an edge at the build is true, and wrong inputs are refused then."""

import numpy as np
import pytest
from PIL import Image

from headrace import fn, pipeline_def, tfrecord, types
from headrace._profiling.plan import Plan
from headrace.errors import Error
from test_released_samples import RECORDS, SHARD


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    path = tmp_path_factory.mktemp("types") / "photo.png"
    Image.fromarray(np.zeros((12, 16, 3), np.uint8)).save(path)
    return str(path)


def built(graph, **options):
    pipe = pipeline_def(graph, batch_size=2, num_threads=1, **options)()
    pipe.build()
    return pipe


def check_types(graph):
    """Gives what was known of each output, after comparing that with a batch."""
    pipe = built(graph)
    plan = Plan.of(pipe._headrace_runner().native)
    known = [plan.edges[number] for number in plan.outputs]
    for edge, batch in zip(known, pipe.run(), strict=True):
        assert edge.dtype in (None, batch.dtype)
        assert edge.rank in (None, batch.ndim())
        assert edge.layout in (None, batch.layout())
    return [(edge.dtype, edge.rank, edge.layout) for edge in known]


IMAGE_OPERATORS = {
    "resize": lambda x: fn.resize(x, size=(4, 5), save_attrs=True),
    "resize to floats": lambda x: fn.resize(x, size=(4, 5), dtype=types.FLOAT),
    "random_resized_crop": lambda x: fn.random_resized_crop(x, size=4),
    "resize_crop_mirror": lambda x: fn.resize_crop_mirror(x, size=(8, 8), crop=(4, 4)),
    "tensor_resize": lambda x: fn.experimental.tensor_resize(x, scales=0.5, axes=[0]),
    "crop": lambda x: fn.crop(x, crop=(4, 4), dtype=types.INT16),
    "normalize": lambda x: fn.flip(fn.crop_mirror_normalize(x)),
    "normalize in place": lambda x: fn.crop_mirror_normalize(x, output_layout=""),
    "paste": lambda x: fn.paste(x, ratio=2, fill_value=0),
}


@pytest.mark.parametrize("name", IMAGE_OPERATORS)
def test_image_operators_pass_types_on(photo, backend, name):
    def graph():
        image = fn.decoders.image(fn.readers.file(files=[photo])[0], device=backend)
        outputs = IMAGE_OPERATORS[name](image)
        return tuple(outputs) if isinstance(outputs, list) else outputs

    assert all(None not in known for known in check_types(graph))


def test_readers_and_decoders_give_their_types(photo):
    features = {"bin": tfrecord.FixedLenFeature((), tfrecord.string, "")}
    features["boxes"] = tfrecord.VarLenFeature((4,), tfrecord.float32, 0)
    features["count"] = tfrecord.FixedLenFeature((), tfrecord.int64, 0)

    def graph():
        file, label = fn.readers.file(files=[photo])
        return (
            file,
            label,
            fn.experimental.decoders.image(file, dtype=types.UINT16),
            fn.decoders.image_random_crop(file, output_type=types.GRAY),
            fn.peek_image_shape(file, dtype=types.INT32),
            fn.readers.webdataset(paths=SHARD, ext=["cls"], dtypes=[types.INT8]),
            *fn.readers.tfrecord(path=RECORDS, features=features).values(),
        )

    assert check_types(graph) == [
        (types.UINT8, 1, ""),
        (types.INT32, 1, ""),
        (types.UINT16, 3, "HWC"),
        (types.UINT8, 3, "HWC"),
        (types.INT32, 1, ""),
        (types.INT8, 1, ""),
        (types.UINT8, 1, ""),
        (types.FLOAT, 2, ""),
        (types.INT64, 0, ""),
    ]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda file, _: fn.resize(file, size=(4, 4)),
            "fn.resize: input `images` has 1 axis, which fits none of the layouts HWC.*decode it",
        ),
        (
            lambda file, _: fn.decoders.image(fn.decoders.image(file)),
            "fn.decoders.image: the input must be the bytes of a file.* has 3 axes",
        ),
        (lambda _, label: fn.decoders.audio(label)[0], "must be the bytes of a file.* is int32"),
        (
            lambda file, _: fn.water(fn.crop_mirror_normalize(fn.decoders.image(file))),
            "fn.water: input `input` has layout CHW, and must have one of HWC",
        ),
    ],
)
def test_a_wrong_input_fails_before_any_file_is_listed(tmp_path, mistake, message):
    with pytest.raises(Error, match=message) as error:
        built(lambda: mistake(*fn.readers.file(file_root=tmp_path / "missing")))
    assert __file__ in str(error.value)


def test_a_branch_that_no_sample_takes_is_not_refused(photo):
    def graph():
        data, _ = fn.readers.file(files=[photo])
        if fn.random.coin_flip(probability=0):
            data = fn.flip(data)
        return data

    assert built(graph, enable_conditionals=True).run()[0].ndim() == 1


def test_a_feature_that_cannot_be_parsed_is_named():
    features = {"label": tfrecord.FixedLenFeature((), tfrecord.int64, 2**63)}
    with pytest.raises(Error, match='feature "label": a feature cannot hold'):
        built(lambda: fn.readers.tfrecord(path=RECORDS, features=features)["label"])

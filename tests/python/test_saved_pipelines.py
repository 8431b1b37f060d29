import os
import subprocess
import types as python_types
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from headrace import Pipeline, fn, pipeline_def, types
from headrace._utils.autoserialize import invoke_autoserialize
from headrace.plugin.triton import autoserialize
from helpers import samples_of

DATA = Path(__file__).parents[1] / "data" / "pipeline"
IMAGE = np.arange(4 * 6 * 3, dtype=np.uint8).reshape(4, 6, 3)


@pipeline_def(batch_size=2, num_threads=2, seed=5, output_dtype=[types.FLOAT, None])
def mirroring(device="cpu"):
    images = fn.external_source(name="images", layout="HWC", device=device)
    coin = fn.random.coin_flip()
    return fn.crop_mirror_normalize(images, crop=(2, 6), mirror=coin, mean=[1, 2, 3]), coin


def check_mirroring(pipe):
    coins = []
    for _ in range(10):
        images, flips = map(samples_of, pipe.run(images=[IMAGE, IMAGE]))
        for image, flip in zip(images, flips, strict=True):
            expected = (IMAGE[1:3, :: -1 if flip else 1] - [1.0, 2, 3]).transpose(2, 0, 1)
            np.testing.assert_array_equal(image, expected)
            coins.append(int(flip))
    assert set(coins) == {0, 1}
    return coins


def test_a_loaded_pipeline_gives_the_batches_of_the_original(device, tmp_path):
    saved = mirroring(device).serialize(filename=tmp_path / "model.dali")
    assert (tmp_path / "model.dali").read_bytes() == saved
    loaded = Pipeline.deserialize(filename=tmp_path / "model.dali")
    assert (loaded.max_batch_size, loaded.num_threads, loaded.seed) == (2, 2, 5)
    assert loaded.output_dtype() == [types.FLOAT, None]
    assert check_mirroring(loaded) == check_mirroring(mirroring(device))
    assert loaded.serialize() == saved


def test_arguments_override_what_was_saved():
    saved = mirroring().serialize()
    loaded = Pipeline.deserialize(saved, batch_size=8, seed=6)
    assert loaded.max_batch_size == 8
    assert check_mirroring(loaded) == check_mirroring(mirroring(seed=6))

    pipe = Pipeline(batch_size=3)
    pipe.deserialize_and_build(saved)
    assert (pipe.max_batch_size, pipe.seed) == (3, 5)


def test_paired_inputs_stay_paired_and_follow_the_new_seed():
    @pipeline_def(batch_size=8, num_threads=1, seed=1)
    def paired():
        image = types.Constant(IMAGE, layout="HWC")
        return tuple(fn.random_resized_crop([image, image], size=(3, 3)))

    first, second = Pipeline.deserialize(paired().serialize(), seed=2).run()
    np.testing.assert_array_equal(first.as_array(), second.as_array())
    np.testing.assert_array_equal(first.as_array(), paired(seed=2).run()[0].as_array())


def test_format_1_still_loads():
    check_mirroring(Pipeline.deserialize(filename=DATA / "format_1.dali"))


def test_errors_of_a_loaded_pipeline_point_at_the_line_that_defined_it():
    loaded = Pipeline.deserialize(mirroring().serialize())
    with pytest.raises(RuntimeError, match=r"(?s)fn.crop_mirror_normalize.*in mirroring"):
        loaded.run(images=[IMAGE[:1]])


def test_a_bad_file_is_named(tmp_path):
    (tmp_path / "cut.dali").write_bytes(mirroring().serialize()[:-40])
    with pytest.raises(RuntimeError, match=r"cut\.dali: .*cut short"):
        Pipeline.deserialize(filename=tmp_path / "cut.dali")
    with pytest.raises(ValueError, match="exactly one"):
        Pipeline.deserialize()


def test_traces_belong_to_the_last_batch_returned():
    pipe = mirroring(prefetch_queue_depth=1)
    assert pipe.traces() == {}
    for _ in range(2):
        pipe.feed_input("images", [IMAGE])
    for depleted in ("false", "true"):
        pipe.run()
        assert pipe.traces() == {"images": {"depleted": depleted}}


def test_autoserialize_saves_the_one_marked_pipeline(tmp_path):
    module = python_types.ModuleType("model")
    with pytest.raises(RuntimeError, match="found none"):
        invoke_autoserialize(module, tmp_path / "model.dali")
    module.pipe = autoserialize(pipeline_def(batch_size=3, num_threads=1)(lambda: 7))
    invoke_autoserialize(module, tmp_path / "model.dali")
    assert Pipeline.deserialize(filename=tmp_path / "model.dali").run()[0].as_array()[2] == 7
    with pytest.raises(TypeError, match="pipeline_def"):
        autoserialize(lambda: 7)


def outside(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


def test_a_classifier_saved_by_dali_gives_dalis_means(photos):
    pipe = Pipeline.deserialize(filename=outside("HEADRACE_TEST_PIPELINES") / "classify_cpu.dali")
    tench = next(path for path in photos if "tench" in path.name)
    images, shapes = pipe.run(jpegs=[np.fromfile(tench, np.uint8)])
    np.testing.assert_allclose(images.at(0).mean((1, 2)), [-0.008, 0.102, -0.107], atol=1.5e-3)
    assert shapes.at(0).tolist() == [375, 500, 3]


def test_dali_runs_what_we_save(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "a.png")

    @pipeline_def(batch_size=1, num_threads=1, output_ndim=3, output_layout="CHW")
    def graph():
        files, _ = fn.readers.file(files=[tmp_path / "a.png"], name="Reader")
        images = fn.resize(fn.decoders.image(files), size=(8, 12), interp_type=types.INTERP_NN)
        images = fn.slice(images, start=[1], shape=[5], axes=[0])
        return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(probability=1))

    script = (
        "import numpy; from nvidia.dali import Pipeline;"
        "numpy.save('out', Pipeline.deserialize(filename='model.dali').run()[0].as_array())"
    )
    graph().serialize(filename=tmp_path / "model.dali")
    subprocess.run([outside("HEADRACE_TEST_DALI_PYTHON"), "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), graph().run()[0].as_array())


def test_arithmetic_saved_by_dali():
    pipe = Pipeline.deserialize(filename=outside("HEADRACE_TEST_PIPELINES") / "arithmetic.dali")
    x = np.float32([[1, 2, 3], [40, 50, -60]])
    for _ in range(2):
        pipe.feed_input("x", [x, x / 2])
        pipe.feed_input("k", np.int32([1, 2]))
    assert [batch.as_array().tolist() for batch in pipe.run()] == [
        [[[3.5, 6, 8.5], [100, 100, 0]], [[3.25, 4.5, 5.75], [52, 64.5, 0]]],
        [[[-60, 50, 40]], [[-30, 25, 20]]],
        [[2, 4, 6], [1.5, 3, 4.5]],
        [False, True],
    ]


def test_conditionals_saved_by_dali():
    pipe = Pipeline.deserialize(filename=outside("HEADRACE_TEST_PIPELINES") / "conditional.dali")
    for _ in range(2):
        pipe.feed_input("images", [np.uint8([[[1], [2]], [[3], [4]]])] * 4)
        pipe.feed_input("flag", np.array([True, True, False, False]))
        pipe.feed_input("veto", np.array([False, True, False, True]))
    assert pipe.run()[0].as_array().reshape(4, 4).tolist() == [[2, 1, 4, 3]] + [[3, 4, 1, 2]] * 3


def test_dali_runs_our_expressions_and_conditionals(tmp_path, monkeypatch):
    ask = "import nvidia.dali as dali; print(dali.__version__, end='')"
    version = subprocess.check_output([outside("HEADRACE_TEST_DALI_PYTHON"), "-c", ask], text=True)
    monkeypatch.setenv("HEADRACE_DALI_VERSION", version)

    @pipeline_def(batch_size=16, num_threads=1, enable_conditionals=True)
    def graph():
        files, k = fn.readers.file(files=[tmp_path / "a"] * 16, labels=list(range(16)))
        k = k[0]
        if k > 3 and not k == 7:  # noqa: SIM201
            if k & 1:
                return files[1:, None] * 0.5
            k += files.shape(dtype=types.INT32)[0]
        return files[:0:-1, None] / (k + 1)

    (tmp_path / "a").write_bytes(b"abcd")
    script = (
        "import numpy; from nvidia.dali import Pipeline;"
        "numpy.save('out', Pipeline.deserialize(filename='model.dali').run()[0].as_array())"
    )
    graph().serialize(filename=tmp_path / "model.dali")
    subprocess.run([outside("HEADRACE_TEST_DALI_PYTHON"), "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), graph().run()[0].as_array())


def test_dali_runs_our_paste_and_we_run_its_choice_of_enums(tmp_path):
    @pipeline_def(batch_size=1, num_threads=1)
    def graph():
        return fn.paste(IMAGE, ratio=2, fill_value=[123, 117, 104])

    script = """
import numpy
from nvidia.dali import Pipeline, fn, types
numpy.save("out", Pipeline.deserialize(filename="model.dali").run()[0].as_array())
with Pipeline(32, 1, None, seed=1) as pipe:
    pipe.set_outputs(fn.random.choice([types.INTERP_LINEAR, types.INTERP_CUBIC]))
pipe.serialize(filename="enums.dali")
"""
    graph().serialize(filename=tmp_path / "model.dali")
    subprocess.run([outside("HEADRACE_TEST_DALI_PYTHON"), "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), graph().run()[0].as_array())
    (drawn,) = Pipeline.deserialize(filename=tmp_path / "enums.dali").run()
    assert set(drawn.as_array()) == {types.INTERP_LINEAR, types.INTERP_CUBIC}

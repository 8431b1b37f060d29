"""Results that would be wrong without a word, and bad luck that is no bad sample."""

import subprocess
import sys

import numpy as np
import pytest

from headrace import cli, fn, pipeline_def, types
from headrace.tensors import TensorCPU
from numbered_images import COUNT, write_numbered_images


def make(graph, **options):
    return pipeline_def(graph, **{"batch_size": 4, "num_threads": 2, "seed": 1, **options})()


@pytest.mark.parametrize("kind", ["constant", "random", "reader"])
def test_a_readers_argument_can_be_a_node(tmp_path, device, kind):
    np.save(tmp_path / "a.npy", np.arange(9))

    def graph():
        start = {
            "constant": lambda: types.Constant(np.int32([3])),
            "random": lambda: fn.random.uniform(values=range(5), shape=[1], dtype=types.INT32),
            "reader": lambda: fn.readers.file(files=[tmp_path / "a.npy"] * 3)[1],
        }[kind]()
        region = {"roi_start": start, "roi_shape": [2], "device": device}
        return start, fn.readers.numpy(file_root=tmp_path, **region)

    starts, arrays = (each.as_cpu().as_array() for each in make(graph).run())
    assert arrays.shape == (4, 2)
    assert np.array_equal(arrays, starts + np.arange(2))


def test_a_chosen_frame_keeps_its_layout():
    def graph():
        frame = fn.random.choice(types.Constant(np.zeros((5, 3, 8, 8), np.uint8), layout="FCHW"))
        return fn.resize(frame, size=(4, 6))

    (frames,) = make(graph).run()
    assert (frames.layout(), frames.shape()[0]) == ("CHW", (3, 4, 6))


def test_a_condition_takes_batches_whose_type_changes():
    batches = [np.ones((4, 2), dtype) for dtype in (np.uint8, np.float32, np.int64)]

    def graph():
        x = fn.external_source(batches)
        return x + x if fn.random.coin_flip() else x

    pipe = make(graph, enable_conditionals=True)
    assert [pipe.run()[0].as_array().dtype for _ in batches] == [each.dtype for each in batches]


def test_a_bad_sample_counts_once_whatever_its_window(tmp_path):
    files = write_numbered_images(tmp_path)

    def graph():
        encoded, labels = fn.readers.file(files=files)
        height = fn.random.uniform(range=(0, 999)) * (labels[0] == 3) + 48.0 + (labels[0] == 3)
        return fn.decoders.image_crop(encoded, crop_h=height, crop_w=8)

    pipe = make(graph, on_error="skip", max_skipped=2)
    with pytest.warns(RuntimeWarning, match=r"3\.jpg"):
        for _ in range(COUNT * 2):
            pipe.run()
    assert len(pipe.skipped_samples()) == 1


def test_a_files_bytes_come_by_its_path_from_an_operator(tmp_path):
    (tmp_path / "a").write_text(str(tmp_path / "b"))
    (tmp_path / "b").write_text("found")
    pipe = make(lambda: fn.io.file.read(fn.readers.file(files=[tmp_path / "a"])[0]))
    assert pipe.run()[0].as_array().tobytes() == b"found" * 4


def run_python(script, folder):
    start = "import os, resource\nimport numpy as np\nfrom headrace import fn, pipeline_def\n"
    command = [sys.executable, "-c", f"{start}if True:{script}"]
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def test_a_lack_of_descriptors_is_waited_for_and_then_raised(tmp_path):
    write_numbered_images(tmp_path)
    script = """
        import threading
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
        pipe = pipeline_def(lambda: fn.readers.file(files=["0.jpg"])[0])(
            batch_size=1, num_threads=1, prefetch_queue_depth=1, on_error="skip")
        pipe.run()
        held = []
        try:
            while True:
                held.append(os.dup(0))
        except OSError:
            pass
        try:
            pipe.run()
        except RuntimeError as error:
            print("too many open files" in str(error))
        threading.Timer(0.1, os.close, [held[0]]).start()
        print(len(pipe.run()[0]), pipe.skipped_samples())
    """
    assert run_python(script, tmp_path) == "True\n1 []"


def test_readers_share_one_budget_of_descriptors(tmp_path):
    script = """
        import tarfile
        paths = [f"{i}.tar" for i in range(60)]
        for path in paths:
            with tarfile.open(path, "w") as archive:
                archive.addfile(tarfile.TarInfo("0.bin"))
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        def graph():
            return tuple(fn.readers.webdataset(paths=paths, ext=["bin"]) for _ in range(8))
        print(len(pipeline_def(graph, batch_size=60, num_threads=2)().run()[7]))
    """
    assert run_python(script, tmp_path) == "60"


def test_fractions_as_labels_give_a_warning():
    with pytest.warns(RuntimeWarning, match=r"`labels` holds fractions.* 0\.7 becomes 0"):
        fn.readers.file(files=["a", "b"], labels=[1.0, 0.7])


def test_a_mean_for_values_up_to_one_gives_one_warning_on_bytes():
    def graph():
        image = types.Constant(np.zeros((2, 2, 3), np.uint8), layout="HWC")
        return fn.crop_mirror_normalize(image, mean=[0.485, 0.456, 0.406], std=[0.229])

    pipe = make(graph)
    with pytest.warns(RuntimeWarning, match="multiply both by 255") as caught:
        for _ in range(5):
            pipe.run()
    assert len(caught) == 1


def test_a_tensor_of_a_read_only_map_is_read_only(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(9))
    tensor = TensorCPU(np.load(tmp_path / "a.npy", mmap_mode="r"))
    for array in np.asarray(tensor), np.from_dlpack(tensor):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_a_keyword_cannot_name_a_plugin(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["plugin", "new", "lambda"]) == 1
    assert "keyword" in capsys.readouterr().err


def test_a_double_keeps_all_its_digits_as_an_integer_argument():
    def graph():
        return fn.zeros(shape=fn.external_source([np.float64([[2**24 + 1, 0]] * 2)]))

    assert make(graph).run()[0].shape()[0] == (2**24 + 1, 0)

"""`headrace.Processor` under threads, signals and forks, and with bad input."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from torch_data import assert_same, encoded, scene, torch, torch_device, torchvision

import headrace
from headrace import errors

transformers = pytest.importorskip("transformers")
v1 = torchvision.transforms

GOOD = encoded(scene(60, 80))
CUT = encoded(scene(200, 200))[:2000]


def clip(device="cpu", **options):
    original = transformers.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    return headrace.Processor(original, torch_device(device), **options)


def pixels(processor, images):
    return processor(images).pixel_values.cpu()


def test_each_thread_gets_its_own_result_or_error(device):
    processor = clip(device, num_threads=3)
    calls = [[encoded(scene(40 + i, 90 - i, i))] * (1 + i % 3) for i in range(12)]
    expected = [pixels(clip(), files) for files in calls]

    def call(number):
        if number % 7 == 0:
            with pytest.raises(errors.ReadError, match="image 1: "):
                processor([GOOD, CUT])
        return processor(calls[number % 12]).pixel_values

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(call, range(240)))
    # Checked only now, so that memory that a later call has reused shows.
    assert_same(results, expected * 20)


def test_a_call_that_waits_holds_up_no_other():
    processor = clip()
    with ThreadPoolExecutor(1) as pool:

        class Slow(os.PathLike):
            def __fspath__(self):
                assert_same(pool.submit(pixels, processor, GOOD).result(30), pixels(clip(), GOOD))
                return "missing.jpg"

        with pytest.raises(FileNotFoundError):
            processor(Slow())


@pytest.mark.parametrize(
    ("value", "kind", "cause"),
    [
        (b"", errors.ReadError, "empty"),
        (b"<html>Not found</html>", errors.ReadError, "format"),
        (CUT, errors.ReadError, "JPEG"),
        (encoded(scene(90, 90), "PNG")[:3000], errors.ReadError, "PNG"),
        ("https://example.invalid/cat.jpg", ValueError, "URLs are not fetched"),
        (None, TypeError, "got NoneType"),
        ([GOOD], TypeError, "got list"),
        (np.zeros((8, 8, 3), np.float32), TypeError, "must be uint8, and are float32"),
        (np.zeros((8, 8, 7), np.uint8), ValueError, "channel"),
        (np.zeros((0, 8, 3), np.uint8), ValueError, "it is empty"),
        (np.zeros((2, 8, 8, 3), np.uint8), ValueError, "two or three axes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_value_fails_only_its_call(value, kind, cause, device):
    processor = clip(device)
    with pytest.raises(kind, match=f"(?s)^image 2.*{cause}"):
        processor([GOOD, scene(9, 9), value, GOOD])
    assert_same(pixels(processor, GOOD), pixels(clip(), GOOD))


def test_a_bad_file_is_named(tmp_path):
    (tmp_path / "cut.jpg").write_bytes(CUT)
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(3 << 30)
    causes = {"cut.jpg": "JPEG", "none": "no such file", "pipe": "not a regular", "huge": "2 GiB"}
    for name, cause in causes.items():
        with pytest.raises(OSError, match=rf'(?s)^image 1 \("{tmp_path / name}"\): .*{cause}'):
            clip()([GOOD, tmp_path / name])
    with pytest.raises(OSError, match=r"^image 0: the JPEG is cut short$"):
        clip()(CUT)
    with (
        Image.open(tmp_path / "cut.jpg") as image,
        pytest.raises(OSError, match=r'^image 0 \(".*cut.jpg"\): .*truncated'),
    ):
        clip()(image)


def test_a_size_that_cannot_be_processed_is_named():
    qwen = headrace.Processor(transformers.Qwen2VLImageProcessor())
    with pytest.raises(ValueError, match=r"image 1: .*aspect ratio"):
        qwen([GOOD, scene(1, 300)])
    limited = transformers.ViTImageProcessor(size={"max_height": 20, "max_width": 20})
    with pytest.raises(ValueError, match="image 0: it has 300x1 pixels, and resizing would leave"):
        headrace.Processor(limited)(scene(1, 300))
    with pytest.raises(ValueError, match=r"image 1 gives shape \(3, 20, 10\) and image 0 gives"):
        headrace.Processor(limited)([scene(40, 40), scene(40, 20)])
    cropping = headrace.Processor(v1.Compose([v1.RandomCrop(30), v1.ToTensor()]))
    with pytest.raises(RuntimeError, match=r"(?s)image 1: .*does not fit"):
        cropping([GOOD, encoded(scene(9, 9))])


def test_no_keyword_is_ignored():
    with pytest.raises(TypeError, match="takes no `do_resize`"):
        clip()(GOOD, do_resize=False)
    with pytest.raises(ValueError, match='can only be "pt"'):
        clip()(GOOD, return_tensors="np")
    with pytest.raises(ValueError, match="from 1 to 65536 images, got 0"):
        clip()([])


class Derived(transformers.ViTImageProcessorPil):
    pass


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: transformers.ViTImageProcessorPil(resample=4), "`resample` is"),
        (lambda: transformers.ViTImageProcessor(do_pad=True), "`do_pad` is not supported"),
        (lambda: transformers.ViTImageProcessor(device="cpu"), "give that to `Processor`"),
        (lambda: transformers.ViTImageProcessor(data_format="channels_last"), "`data_format`"),
        (lambda: transformers.ViTImageProcessor(size={"longest_edge": 9}), "`size` must have"),
        (lambda: transformers.ViTImageProcessor(do_center_crop=True), "`crop_size` must have"),
        (lambda: transformers.ViTImageProcessorPil(image_mean=[1, 2]), "fails on an RGB image"),
        (lambda: transformers.ConvNextImageProcessor(size=9, crop_pct=0.0), "`crop_pct` must"),
        (lambda: transformers.Qwen2VLImageProcessor(patch_size=0), "patch_size"),
        (transformers.DonutImageProcessor, "DonutImageProcessor is not supported"),
        (Derived, "Derived is not supported"),
        (lambda: object.__new__(transformers.CLIPProcessor), "pass its `image_processor`"),
        (lambda: v1.Compose([v1.ToTensor(), abs]), r"step 1 \(abs\) is not supported"),
        (lambda: v1.Compose([v1.FiveCrop(3)]), r"step 0 \(FiveCrop\) is not supported"),
        (lambda: abs, "expected an image processor"),
    ],
)
def test_what_is_not_supported_is_refused_at_once(make, message):
    x = make()
    with pytest.raises(errors.Error, match=message):
        headrace.Processor(x)


def test_bad_options_are_refused():
    with pytest.raises(ValueError, match='must be "cpu" or a CUDA device'):
        headrace.Processor(v1.ToTensor(), "meta")
    with pytest.raises(ValueError, match="num_threads"):
        clip(num_threads=0)


def test_later_changes_to_the_original_have_no_effect():
    original = v1.Compose([v1.Resize((8, 8)), v1.ToTensor()])
    processor = headrace.Processor(original)
    original.transforms[0].size = (9, 9)
    assert processor(scene(20, 20)).shape == (1, 3, 8, 8)


def test_an_interrupted_call_spoils_no_later_one(device):
    processor, expected = clip(device, num_threads=1), pixels(clip(), GOOD)
    large = [encoded(scene(600, 800))] * 20
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for turn in range(1, 12):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.002 * turn)
                while True:
                    processor(large if turn % 2 else GOOD)
            assert_same(pixels(processor, GOOD), expected)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def in_forked_child(function):
    context = multiprocessing.get_context("fork")
    results = context.Queue()

    def report():
        try:
            results.put(function())
        except Exception as error:
            results.put(str(error))

    (child := context.Process(target=report)).start()
    result = results.get(timeout=60)
    child.join()
    return result


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_use_it_on_the_cpu(device):
    processor = clip(device)
    expected = pixels(processor, GOOD)
    found = in_forked_child(lambda: pixels(processor, GOOD).numpy())
    if device == "gpu":
        assert "CUDA does not survive a fork" in found
    else:
        assert_same(found, expected.numpy())
    assert_same(pixels(processor, GOOD), expected)


def test_it_can_be_pickled(device):
    processor = clip(device)
    copy = pickle.loads(pickle.dumps(processor))
    assert copy.device == processor.device
    assert_same(pixels(copy, GOOD), pixels(processor, GOOD))


def test_random_transforms_follow_the_seed(device):
    jitter = v1.RandomApply([v1.ColorJitter(0.4)])
    transform = v1.Compose([v1.RandomResizedCrop(16), jitter, v1.ToTensor()])
    image = scene(60, 80)
    file = encoded(image, "PNG")

    def draw(seed, values):
        processor = headrace.Processor(transform, torch_device(device))
        torch.manual_seed(seed)
        return torch.cat([processor(values), processor(values)]).cpu()

    first = draw(1, [file] * 4)
    assert len(first.unique(dim=0)) == 8
    assert_same(draw(1, [file, image, image, file]), first)
    assert not torch.equal(draw(2, [file] * 4), first)


def test_other_calls_draw_no_random_numbers():
    transform = v1.Compose([v1.Resize(9), v1.CenterCrop(8), v1.ToTensor()])
    state = torch.get_rng_state()
    headrace.Processor(transform)(GOOD)
    clip()(GOOD)
    assert_same(torch.get_rng_state(), state)


def test_a_transform_needs_no_transformers():
    script = (
        "import sys, headrace; assert 'torch' not in sys.modules; import torchvision;"
        "headrace.Processor(torchvision.transforms.ToTensor());"
        "assert 'transformers' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

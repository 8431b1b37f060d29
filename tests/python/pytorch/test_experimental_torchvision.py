"""`experimental.torchvision` gives what torchvision gives."""

import pickle
from pkgutil import resolve_name

import pytest
from PIL import Image
from torch_data import assert_same, scene, torch, torch_device

import headrace.experimental.dynamic as ndd
import headrace.experimental.torchvision as ours
from headrace.experimental.torchvision import _chain
from headrace.experimental.torchvision.v2 import functional

v2 = pytest.importorskip("torchvision.transforms.v2")
BICUBIC, NEAREST = v2.InterpolationMode.BICUBIC, v2.InterpolationMode.NEAREST

PHOTO = scene(37, 52)
BYTES = v2.functional.pil_to_tensor(PHOTO)
INPUTS = {
    "RGB": PHOTO,
    "L": PHOTO.convert("L"),
    "bytes": BYTES,
    "batch": torch.stack([BYTES, 255 - BYTES] * 3).reshape(3, 2, *BYTES.shape),
    "floats": torch.stack([BYTES / 255] * 2),
}

# Each has no choice to make. The last number is how far a byte may be from torchvision's.
CLASSES = [
    ("Resize", (20,), 1),
    ("Resize", ((50, 31), BICUBIC), 1),
    ("Resize", (None, NEAREST, 30), 0),
    ("CenterCrop", ((20, 61),), 0),
    ("RandomCrop", ((41, 54), (1, 2), False, 0, "reflect"), 0),
    ("RandomResizedCrop", (16, (1.0, 1.0), (52 / 37, 52 / 37)), 1),
    ("Pad", ((1, 2, 3, 4), 9), 0),
    ("Pad", (3, 0, "symmetric"), 0),
    ("RandomHorizontalFlip", (1.0,), 0),
    ("RandomVerticalFlip", (1.0,), 0),
    ("ColorJitter", (0.0, (1.5, 1.5)), 1),
    ("Grayscale", (), 1),
    ("Grayscale", (3,), 1),
    ("RandomGrayscale", (1.0,), 1),
    ("GaussianBlur", ((3, 7), 1.5), 1),
]
FUNCTIONS = [
    ("resize", ([20], BICUBIC, 25), 1),
    ("center_crop", ([9, 10],), 0),
    ("crop", (-2, 40, 10, 20), 0),
    ("resized_crop", (3, 4, 20, 30, [8, 9]), 1),
    ("pad", ([1, 2], 0, "edge"), 0),
    ("horizontal_flip", (), 0),
    ("vertical_flip", (), 0),
    ("rgb_to_grayscale", (3,), 1),
    ("to_grayscale", (), 1),
    ("gaussian_blur", ([5, 3], 0.8), 1),
]


@pytest.fixture
def originals(monkeypatch):
    """The names of the steps that did not run natively."""
    names, call = [], _chain.Chain._call_original

    def spy(self, step, *arguments):
        names.append(type(step).__name__)
        return call(self, step, *arguments)

    monkeypatch.setattr(_chain.Chain, "_call_original", spy)
    return names


def compare(found, expected, device, levels):
    if isinstance(found, torch.Tensor):
        assert found.is_cuda == (device == "gpu")
    is_float = isinstance(found, torch.Tensor) and found.is_floating_point()
    assert_same(found, expected, atol=levels / 255 if is_float else levels)


@pytest.mark.parametrize(("name", "arguments", "levels"), CLASSES)
def test_classes(device, name, arguments, levels, originals):
    torch_device(device)
    transform = ours.Compose([getattr(ours, name)(*arguments, device=device)])
    for kind, image in INPUTS.items():
        compare(transform(image), getattr(v2, name)(*arguments)(image), device, levels)
        is_native = kind != "floats" and (kind in ("RGB", "L") or NEAREST not in arguments)
        assert (not originals) == is_native, kind
        originals.clear()


@pytest.mark.parametrize(("name", "arguments", "levels"), FUNCTIONS)
def test_functions(device, name, arguments, levels):
    torch_device(device)
    for image in INPUTS.values():
        found = getattr(functional, name)(image, *arguments, device=device)
        compare(found, getattr(v2.functional, name)(image, *arguments), device, levels)


def test_a_whole_chain_is_one_graph(device, originals):
    place = torch_device(device)
    mean, std = [124, 116, 104], torch.tensor([58.0, 57.0, 57.5])
    steps = [ours.Resize(30, device=device), ours.CenterCrop(24), ours.Normalize(mean, std)]
    expected = v2.functional.center_crop(v2.functional.resize(PHOTO, 30), 24)
    expected = v2.functional.normalize(v2.functional.pil_to_tensor(expected).float(), mean, std)
    transform = ours.Compose([*steps, ours.ToPureTensor()], batch_size=1, exec_dynamic=True)
    compare(transform(PHOTO), expected, device, 0)
    compare(transform(BYTES.to(place).flip(2)), expected.flip(2), device, 255 / 57 + 0.01)
    compare(functional.normalize(BYTES, mean, std), steps[2](BYTES), "cpu", 0)
    assert originals == []


def test_other_transforms_and_images_run_as_they_are(device, originals):
    torch_device(device)
    steps = [ours.Pad(2, device=device), lambda image: image[:, ::2], v2.RandomInvert(1)]
    compare(ours.Compose(steps)(BYTES), 255 - v2.Pad(2)(BYTES)[:, ::2], device, 0)
    assert originals == ["function"]
    for mode in ("RGBA", "P", "F"):
        image = PHOTO.convert(mode)
        assert ours.Resize(9, device=device)(image) == v2.Resize(9)(image)


def test_the_forms_of_an_interpolation():
    for mode in set(ours.InterpolationMode) - {ours.InterpolationMode.NEAREST_EXACT}:
        number = Image.Resampling[mode.name]
        for form in (mode, number, int(number), v2.InterpolationMode[mode.name]):
            assert functional.resize(PHOTO, [9, 8], form) == PHOTO.resize((8, 9), number)


def test_a_size_may_equal_its_limit():
    assert functional.resize(PHOTO, 26, max_size=26).size == (26, 18)


def test_conversions():
    assert_same(ours.Compose([ours.PILToTensor()])(PHOTO), BYTES)
    assert ours.ToPILImage()(BYTES) == ours.ToPILImage()(BYTES[None]) == PHOTO
    assert ours.Compose([ours.ToPILImage()])(torch.stack([BYTES] * 2)) == [PHOTO] * 2
    assert functional.to_pil_image(BYTES.permute(1, 2, 0), input_layout="HWC") == PHOTO
    assert_same(functional.to_tensor(PHOTO), functional.pil_to_tensor(PHOTO) / 255)
    for image in (PHOTO, BYTES, ndd.tensor(BYTES)):
        assert functional.get_dimensions(image) == [3, 37, 52]
        assert (functional.get_size(image), functional.get_image_size(image)) == (
            [37, 52],
            [52, 37],
        )


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
def test_each_image_of_a_batch_draws_for_itself(dtype):
    def flipped(transform):
        return transform(torch.arange(2, dtype=dtype).expand(400, 1, 1, 2))[..., 0].flatten()

    def make(**options):
        return ours.Compose([ours.RandomApply([ours.RandomHorizontalFlip(1.0)], 0.25)], **options)

    torch.manual_seed(0)
    first = flipped(transform := make())
    assert 70 < first.sum() < 130 and not torch.equal(flipped(transform), first)
    torch.manual_seed(0)
    assert torch.equal(flipped(transform), first)

    state, seeded = torch.get_rng_state(), make(seed=1)
    first = flipped(seeded)
    assert torch.equal(flipped(make(seed=1)), first) and not torch.equal(flipped(seeded), first)
    assert torch.equal(flipped(pickle.loads(pickle.dumps(seeded))), flipped(seeded))
    assert torch.equal(torch.get_rng_state(), state)


def test_the_seed_of_a_blur():
    results = [ours.GaussianBlur(9, seed=seed)(PHOTO) for seed in (1, 1, 2)]
    assert results[0] == results[1] != results[2]


class Crops:
    transform = ours.Compose([ours.RandomCrop(8), ours.PILToTensor()])

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return self.transform(PHOTO)


def test_in_forked_workers():
    Crops()[0]
    loader = torch.utils.data.DataLoader(Crops(), 4, num_workers=2, multiprocessing_context="fork")
    first, second = loader
    assert first.shape == (4, 3, 8, 8) and not torch.equal(first, second)


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda: ours.Resize(8)([PHOTO]), TypeError, "got list"),
        (lambda: ours.Resize(8)(BYTES[0]), TypeError, r"not \(37, 52\)"),
        (lambda: ours.Resize(8)(BYTES[:, :0]), ValueError, "with pixels"),
        (lambda: ours.Resize(0), ValueError, "`size` must be positive"),
        (lambda: ours.Resize(8, 6), ValueError, "InterpolationMode, not 6"),
        (lambda: ours.Resize(8, max_size=7), ValueError, "`max_size` is 7"),
        (lambda: ours.RandomGrayscale([0.5]), ValueError, "`p` must be a number"),
        (lambda: ours.Resize(8, device="tpu"), ValueError, "not 'tpu'"),
        (lambda: ours.RandomCrop(40)(PHOTO), ValueError, "40"),
        (lambda: ours.Compose([], on_error="skip"), TypeError, "no argument `on_error`"),
        (lambda: ours.Compose([3]), TypeError, "has 3"),
        (lambda: ours.Normalize([0], [0]), ValueError, "`std` must not have a zero"),
        (lambda: ours.Normalize([0], [1], inplace=True), NotImplementedError, "`inplace`"),
        (lambda: functional.crop(PHOTO, 0, 0, 0, 1), ValueError, "must be positive"),
    ],
)
def test_errors(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()


def test_the_classes_are_in_dalis_modules():
    modules = {
        "centercrop": "CenterCrop",
        "color": "ColorJitter Grayscale RandomGrayscale",
        "compose": "Compose",
        "flips": "RandomHorizontalFlip RandomVerticalFlip",
        "gaussian_blur": "GaussianBlur",
        "normalize": "Normalize",
        "pad": "Pad",
        "rand_apply": "RandomApply",
        "randomcrop": "RandomCrop RandomResizedCrop",
        "resize": "Resize",
        "totensor": "PILToTensor ToPILImage ToPureTensor",
    }
    for module, names in modules.items():
        for name in names.split():
            assert resolve_name(f"{ours.__name__}.v2.{module}:{name}") is getattr(ours, name)

"""`headrace.DataLoader` against PyTorch's own."""

import gc
import inspect
import io
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import time
import zipfile
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from loader_data import PLAIN, RANDOM, Items, Stream, file_of
from PIL import Image, ImageOps
from torch_data import assert_same, encoded, explanation, scene, torch, torch_device, write_folder
from torchvision import transforms as v1
from torchvision.datasets import DatasetFolder, ImageFolder
from torchvision.transforms import v2

import headrace

data = torch.utils.data
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

Pair = namedtuple("Pair", ["image", "name"])


@pytest.fixture
def root(tmp_path):
    return write_folder(tmp_path / "images")


def share_out(worker_id):
    info = data.get_worker_info()
    info.dataset.first, info.dataset.step = worker_id, info.num_workers


def epochs(kind, dataset, count=2, **options):
    torch.manual_seed(5)
    loader = kind(
        dataset,
        **{
            name: value() if name.endswith("sampler") or name == "generator" else value
            for name, value in options.items()
        },
    )
    return [list(loader) for _ in range(count)], torch.rand(1)


def assert_like_pytorch(dataset, device=None, **options):
    found = epochs(headrace.DataLoader, dataset, device=device, **options)
    assert_same(found, epochs(data.DataLoader, dataset, **options))


ARGUMENTS = [
    {},
    {"batch_size": None},
    {"batch_size": 4, "shuffle": True, "drop_last": True},
    {"batch_size": 4, "shuffle": True, "num_workers": 2, "prefetch_factor": 1, "timeout": 60},
    {"batch_size": 4, "shuffle": True, "num_workers": 2, "persistent_workers": True},
    {"batch_size": 3, "shuffle": True, "generator": lambda: torch.Generator().manual_seed(3)},
    {"batch_size": 3, "sampler": lambda: data.WeightedRandomSampler(range(10), 17)},
    {"batch_size": 3, "sampler": lambda: data.DistributedSampler(range(10), 3, 1)},
    {"batch_sampler": lambda: [[3], [0, 9, 9, 2, 4], [1, 5]]},
    {
        "batch_size": 4,
        "collate_fn": lambda items: tuple(zip(*items, strict=True)),
        "num_workers": 1,
    },
]


@pytest.mark.parametrize("options", ARGUMENTS, ids=lambda options: "-".join(options))
def test_an_image_folder_gives_pytorchs_batches_and_draws(root, options, device):
    assert_like_pytorch(ImageFolder(root, PLAIN), torch_device(device), **options)


@pytest.mark.parametrize("options", ARGUMENTS, ids=lambda options: "-".join(options))
def test_any_other_data_set_does_too(options):
    dataset = Items(lambda i: ({"x": torch.rand(2), "name": f"n{i}"}, np.float32(i)))
    assert_like_pytorch(dataset, **options)


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(
    "options", [{"batch_size": None}, {"batch_size": 4, "drop_last": True}, {"batch_size": 4}]
)
def test_an_iterable_data_set_is_shared_out_as_its_owner_says(workers, options):
    options = {**options, "num_workers": workers, "worker_init_fn": share_out}
    assert_like_pytorch(Stream(lambda i: (i, str(i))), **options)
    found = epochs(
        headrace.DataLoader, Stream(lambda i: (file_of(i), i)), transform=PLAIN, **options
    )
    decoded = Stream(lambda i: (PLAIN(Image.open(io.BytesIO(file_of(i)))), i))
    assert_same(found[0], epochs(data.DataLoader, decoded, **options)[0])


def test_known_data_sets_are_read_natively(root):
    timm = pytest.importorskip("timm")
    folder = ImageFolder(root, PLAIN, target_transform=lambda label: label / 2)
    folder.samples = folder.samples[::-1]
    other = timm.data.ImageDataset(str(root), transform=PLAIN)
    subset = data.Subset(
        data.ConcatDataset([other, ImageFolder(root, PLAIN)]), torch.arange(3, 25, 2)
    )
    for dataset in (folder, other, subset, *data.random_split(folder, [5, 9])):
        assert "is read natively" in explanation(headrace.DataLoader(dataset))
        assert_like_pytorch(dataset, batch_size=4, shuffle=True, num_workers=1)


def test_data_sets_that_load_in_their_own_way_keep_it(root):
    class Inverted(ImageFolder):
        def __getitem__(self, index):
            return 1 - super().__getitem__(index)[0]

    gray = DatasetFolder(root, lambda path: Image.open(path).convert("L"), (".jpg",), PLAIN)
    mixed = data.ConcatDataset(
        [ImageFolder(root, PLAIN), ImageFolder(root, v1.Compose([PLAIN, torch.neg]))]
    )
    for dataset in (Inverted(root, PLAIN), gray, mixed):
        assert "Python" in explanation(headrace.DataLoader(dataset))
        assert_like_pytorch(dataset, batch_size=4)


def test_a_transform_that_changes_between_epochs_is_followed(root):
    dataset = ImageFolder(root, v1.Compose([v1.Resize((8, 8)), v1.ToTensor()]))
    loader = headrace.DataLoader(dataset, 14)
    assert next(iter(loader))[0].shape == (14, 3, 8, 8)
    dataset.transform.transforms[0].size = (9, 9)
    assert next(iter(loader))[0].shape == (14, 3, 9, 9)


@pytest.mark.parametrize("workers", [0, 2])
def test_the_loaders_transform_finishes_what_items_hold(root, workers, device):
    paths = sorted(root.glob("*/*"))[:10]
    images = torch.stack([PLAIN(Image.open(path)) for path in paths])

    def only_batch(make, transform=PLAIN):
        options = {"num_workers": workers, "transform": transform, "device": torch_device(device)}
        (batch,) = headrace.DataLoader(Items(make), 10, **options)
        return batch

    assert_same(only_batch(lambda i: paths[i]), images)
    assert_same(only_batch(lambda i: (str(paths[i]), i)), [images, torch.arange(10)])
    assert_same(
        only_batch(lambda i: Pair(np.fromfile(paths[i], np.uint8), "a")), Pair(images, ("a",) * 10)
    )
    assert_same(
        only_batch(lambda i: {"image": paths[i].read_bytes() if i % 2 else paths[i]}),
        {"image": images},
    )
    found = only_batch(
        lambda i: {"a": paths[i], "text": "t", "b": paths[9 - i]}, {"a": PLAIN, "b": [PLAIN] * 2}
    )
    assert_same(found, {"a": images, "text": ["t"] * 10, "b": [images.flip(0)] * 2})
    with pytest.raises(ValueError, match=r"is for 'image', but an item's keys are \['jpg'\]"):
        only_batch(lambda i: {"jpg": paths[i]})


def test_hugging_face_images_are_decoded_natively_and_turned_upright(root, device):
    datasets = pytest.importorskip("datasets")
    exif = Image.Exif()
    exif[0x112] = 6
    files = [
        {"bytes": encoded(scene(30, 40), exif=exif), "path": None},
        {"bytes": None, "path": str(root / "class0/00.jpg")},
    ]
    dataset = datasets.Dataset.from_dict({"img": files, "label": [3, 4]}).cast_column(
        "img", datasets.Image()
    )
    loader = headrace.DataLoader(dataset, 2, transform=PLAIN, device=torch_device(device))
    assert "left encoded" in explanation(loader)
    assert_same(
        list(loader),
        [
            {
                "img": torch.stack([PLAIN(row["img"]) for row in dataset]),
                "label": torch.tensor([3, 4]),
            }
        ],
    )


def test_augmentation_repeats_under_a_seed_whatever_the_threads(root, device):
    def run(seed, workers):
        torch.manual_seed(seed)
        loader = headrace.DataLoader(
            ImageFolder(root, RANDOM), 7, num_workers=workers, device=torch_device(device)
        )
        return [images.cpu() for _ in range(2) for images, _ in loader]

    first = run(1, 0)
    assert_same(run(1, 2), first)
    assert not torch.equal(first[0], first[2])
    assert not torch.equal(first[0], run(2, 0)[0])


@pytest.mark.parametrize(
    "mixing", [v2.MixUp(num_classes=3), v2.RandomChoice([v2.CutMix(num_classes=3)])]
)
def test_mixing_comes_after_batching(root, mixing, device):
    options = {"batch_size": 14, "device": torch_device(device)}
    torch.manual_seed(1)
    expected = list(mixing(*next(iter(data.DataLoader(ImageFolder(root, PLAIN), 14)))))
    for more in (
        {"transform": mixing},
        {"collate_fn": lambda items: list(mixing(*data.default_collate(items)))},
    ):
        torch.manual_seed(1)
        assert_same(
            next(iter(headrace.DataLoader(ImageFolder(root, PLAIN), **options, **more))),
            expected,
            1e-6,
        )


@pytest.mark.parametrize("method", ["spawn", "forkserver"])  # the second is the default of 3.14
def test_workers_that_are_not_forked(root, method):
    dataset = ImageFolder(root, v1.Compose([v1.Resize((9, 9)), v1.functional.hflip, v1.ToTensor()]))
    with pytest.warns(RuntimeWarning, match="hflip runs in Python"):
        found = list(headrace.DataLoader(dataset, 4, num_workers=1, multiprocessing_context=method))
    assert_same(found, list(data.DataLoader(dataset, 4)))


def test_two_loops_at_once(root):
    loader = headrace.DataLoader(ImageFolder(root, PLAIN), 4)
    for one, other in zip(loader, loader, strict=True):
        assert_same(one, other)


@pytest.mark.gpu
def test_tensors_are_where_the_arguments_say(root):
    torch_device("gpu")
    assert all(
        each.is_cuda
        for each in next(iter(headrace.DataLoader(ImageFolder(root, PLAIN), 4, device="cuda")))
    )
    assert all(
        each.is_pinned()
        for each in next(iter(headrace.DataLoader(ImageFolder(root, PLAIN), 4, pin_memory=True)))
    )


def test_importing_headrace_needs_no_pytorch():
    script = "import sys; from headrace import *; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


# Failures.

WITH_PYTHON = v1.Compose([v1.Resize(20), v1.functional.hflip, v1.CenterCrop(16), v1.ToTensor()])


@pytest.mark.filterwarnings("ignore:hflip runs")
@pytest.mark.parametrize(("transform", "workers"), [(PLAIN, 0), (WITH_PYTHON, 2)])
def test_a_bad_file_names_its_index_and_the_loop_goes_on(root, transform, workers, device):
    dataset = ImageFolder(root, transform)
    Path(dataset.samples[5][0]).write_bytes(file_of(0)[:300])
    os.remove(dataset.samples[9][0])
    Path(dataset.samples[1][0]).write_bytes(
        encoded(scene(30, 30), "TGA")
    )  # which only Pillow reads
    options = {"num_workers": workers, "device": torch_device(device)}
    loop = iter(headrace.DataLoader(dataset, 4, **options))
    assert_same(next(loop), data.default_collate([dataset[i] for i in range(4)]))
    with pytest.raises(OSError, match=r'sample 5: ".*01.jpg": .*JPEG'):
        next(loop)
    with pytest.raises(FileNotFoundError, match=r"sample 9: .*13.jpg"):
        next(loop)
    assert len(next(loop)[0]) == 2

    loader = headrace.DataLoader(dataset, 4, on_error="skip", **options)
    with pytest.warns(RuntimeWarning, match="skipped sample [59]"):
        found = list(loader) + list(loader)
    good = [[0, 1, 2, 3], [4, 6, 7], [8, 10, 11], [12, 13]]
    assert_same(found, list(data.DataLoader(dataset, batch_sampler=good * 2)))
    assert [sample.source for sample in loader.skipped_samples()] == ["sample 5", "sample 9"]


def failing(error, at=6):
    def make(index):
        if index == at:
            raise error
        return {"image": file_of(index), "name": str(index)}

    return make


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("transform", [None, PLAIN])
def test_a_data_set_that_raises(workers, transform):
    options = {"batch_size": 4, "num_workers": workers, "transform": transform}
    for error, kind in [
        (ZeroDivisionError("why"), ZeroDivisionError),
        (KeyError("why"), KeyError),
        (StopIteration("why"), RuntimeError),
    ]:
        with pytest.raises(kind, match=r"(?s)sample 6: .*why.*in make"):
            list(headrace.DataLoader(Items(failing(error)), **options))
    with pytest.warns(RuntimeWarning, match="skipped sample 6: ValueError: why"):
        batches = list(
            headrace.DataLoader(Items(failing(ValueError("why"))), on_error="skip", **options)
        )
    assert [list(batch["name"]) for batch in batches] == [list("0123"), list("457"), list("89")]
    with pytest.raises(OSError, match=r"sample 6: .*Too many"):
        list(
            headrace.DataLoader(Items(failing(OSError(24, "Too many"))), on_error="skip", **options)
        )
    with pytest.raises(ValueError, match=r"sample 6: ValueError: why"):
        list(headrace.DataLoader(Stream(failing(ValueError("why"))), on_error="skip", **options))


@pytest.mark.filterwarnings("ignore:skipped")
def test_an_epoch_without_a_good_sample_is_an_error():
    with pytest.raises(RuntimeError, match="none of the epoch's samples"):
        list(headrace.DataLoader([b"x"] * 5, 2, transform=PLAIN, on_error="skip"))


def test_a_transform_that_fails_names_the_sample(root):
    dataset = ImageFolder(root, v1.Compose([v1.RandomCrop(42), v1.ToTensor()]))
    with pytest.raises(RuntimeError, match=r'sample 0: ".*00.jpg": a window of 42x42 does not fit'):
        list(headrace.DataLoader(dataset, 4))
    with pytest.raises(RuntimeError, match="stack expects each tensor to be equal size"):
        list(headrace.DataLoader(ImageFolder(root, v1.ToTensor()), 4))


def test_a_worker_that_dies_or_stalls():
    def make(index):
        return os.kill(os.getpid(), signal.SIGKILL) if index == 2 else index

    with pytest.raises(
        RuntimeError, match=r"a worker died, and the last sample that it began was 2"
    ):
        list(headrace.DataLoader(Items(make), 4, num_workers=1))
    with pytest.raises(RuntimeError, match="timed out"):
        list(headrace.DataLoader(Items(lambda _: time.sleep(1)), num_workers=1, timeout=0.1))


def test_bad_arguments():
    with pytest.raises(TypeError, match="`transform` must be"):
        headrace.DataLoader([], transform="resize")
    with pytest.raises(ValueError, match="`on_error`"):
        headrace.DataLoader([], on_error="ignore")
    with pytest.raises(ValueError, match="not a DataLoader's state"):
        headrace.DataLoader([]).load_state_dict({"version": 1})


# Workers and odd cases.


def test_kept_workers_reuse_their_memory_only_once_it_is_free(device):
    dataset = Items(lambda i: (encoded(scene(20 + i % 40, 30, i), "PNG"), i), 90)
    options = {"num_workers": 2, "persistent_workers": True, "device": torch_device(device)}
    loader = headrace.DataLoader(dataset, 2, transform=PLAIN, **options)
    expected = list(headrace.DataLoader(dataset, 2, transform=PLAIN))
    for count in (3, 45, 1, 1, 1, 1, 1, 1, 45):
        assert_same(list(itertools.islice(loader, count)), expected[:count])


def test_workers_leave_the_main_process_garbage_alone(tmp_path):
    class Garbage:
        def __del__(self):
            (tmp_path / str(os.getpid())).touch()

    gc.disable()
    try:
        cycle = Garbage()
        cycle.own = cycle
        del cycle
        assert len(list(headrace.DataLoader(Items(lambda _: gc.collect()), 5, num_workers=1))) == 2
    finally:
        gc.enable()
    assert {path.name for path in tmp_path.iterdir()} <= {str(os.getpid())}


@pytest.mark.parametrize(
    "make",
    [
        headrace.DataLoader,
        lambda *args, **options: headrace.DataLoader(*args, persistent_workers=True, **options),
        headrace.Loader,
    ],
)
def test_workers_end_with_their_loader_and_need_no_garbage_collection(make):
    dataset = Items(lambda i: (file_of(i), i), 90)
    others = set(multiprocessing.active_children())
    gc.disable()
    try:
        loader = make(dataset, batch_size=2, transform=PLAIN, num_workers=2)
        for _ in loader:
            assert len(set(multiprocessing.active_children()) - others) == 2
            break
        if make is not headrace.DataLoader:  # whose workers end with the loop
            del loader
        assert set(multiprocessing.active_children()) <= others
    finally:
        gc.enable()


def test_threads_start_loops_of_their_own(root):
    loader = headrace.DataLoader(ImageFolder(root, PLAIN), 4)
    with ThreadPoolExecutor(3) as threads:
        assert_same(list(threads.map(lambda _: list(loader), range(12))), [list(loader)] * 12)


def test_odd_batches_of_a_sampler():
    def sampled():
        yield from ({1}, [], iter([2, 3]))
        raise KeyError("why")

    options = {"batch_sampler": sampled(), "collate_fn": len, "transform": PLAIN}
    loop = iter(headrace.DataLoader(Items(file_of), **options))
    assert list(itertools.islice(loop, 3)) == [1, 0, 2]
    with pytest.raises(KeyError, match="why"):
        next(loop)
    assert list(loop) == []


@pytest.mark.parametrize("bad", [None, (None, 0), ()])
def test_an_item_without_an_image_is_a_bad_sample(bad):
    loop = iter(
        headrace.DataLoader(Items(lambda i: bad if i == 1 else (file_of(i), i)), 4, transform=PLAIN)
    )
    with pytest.raises((ValueError, IndexError), match="sample 1: "):
        next(loop)
    assert next(loop)[1].tolist() == [4, 5, 6, 7]


def test_a_data_set_that_only_fetches_batches_gives_its_own_error():
    class Batched(data.Dataset):
        def __getitems__(self, indices):
            raise ConnectionError("it is down")

    with pytest.raises(ConnectionError, match=r"sample 3: .*it is down"):
        list(headrace.DataLoader(Batched(), batch_sampler=[[3, 4]]))


def test_a_label_crosses_without_the_tensor_that_it_is_a_view_of():
    labels = torch.arange(1000)
    options = {"num_workers": 1, "collate_fn": list, "transform": PLAIN}
    ((_, label),) = next(
        iter(headrace.DataLoader(Items(lambda i: (file_of(i), labels[7])), **options))
    )
    assert (label.item(), label.untyped_storage().nbytes()) == (7, 8)


@pytest.mark.filterwarnings("ignore:exif_transpose runs")
def test_a_first_step_in_python_gets_pillows_own_image():
    exif = Image.Exif()
    exif[0x112] = 6
    transform = v1.Compose([ImageOps.exif_transpose, v1.ToTensor()])
    (images,) = headrace.DataLoader([encoded(scene(10, 20), exif=exif)], transform=transform)
    assert images.shape == (1, 3, 20, 10)


def test_hugging_face_with_tensors_and_several_images(tmp_path):
    datasets = pytest.importorskip("datasets")
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("a.jpg", file_of(0))
    files = [
        {"bytes": file_of(0), "path": None},
        {"bytes": None, "path": f"zip://a.jpg::{tmp_path}/x.zip"},
    ]
    dataset = datasets.Dataset.from_dict({"mask": files, "image": files})
    for column in ("mask", "image"):
        dataset = dataset.cast_column(column, datasets.Image())
    dataset = dataset.with_format("torch")
    transform = v2.Compose([v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.5], [0.2])])
    expected = [{**row, "image": transform(row["image"])} for row in dataset]
    assert_same(
        list(headrace.DataLoader(dataset, 2, transform=transform)), [data.default_collate(expected)]
    )


def test_the_released_arguments_stay():
    """The recorded surface has only what needs no PyTorch."""
    ours, theirs = (
        list(inspect.signature(kind).parameters) for kind in (headrace.DataLoader, data.DataLoader)
    )
    assert ours == [*theirs[:13], "device", "transform", "on_error", "kwargs"]
    assert list(inspect.signature(headrace.Processor).parameters) == ["x", "device", "num_threads"]

"""`headrace.Loader` on Python data sets."""

import itertools

import pytest
from torch_data import assert_same, encoded, scene, torch, torch_device, write_folder
from torchvision import transforms
from torchvision.datasets import ImageFolder

from headrace import Loader, fn, pipeline_def

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

RANDOM = transforms.Compose([transforms.RandomResizedCrop(8), transforms.ToTensor()])
ITEMS = [(encoded(scene(20, 30, i)), i) for i in range(13)]


def by_label(steps):
    return {
        int(label): image.cpu()
        for images, labels in steps
        for image, label in zip(images, labels, strict=True)
    }


def test_the_order_is_that_of_a_reader(tmp_path):
    dataset = ImageFolder(write_folder(tmp_path), RANDOM)
    pipe = pipeline_def(lambda: fn.readers.file(file_root=tmp_path)[1], batch_size=4, num_threads=1)
    for options in ({"shuffle": True, "seed": 3}, {"weights": "balanced"}):
        loader = Loader(dataset, batch_size=4, **options)
        expected = [labels.ravel().tolist() for labels in Loader(pipe(), **options)]
        assert [labels.tolist() for _, labels in loader] == expected
    assert loader.classes == ["class0", "class1", "class2"]


@pytest.mark.parametrize("workers", [0, 2])
def test_it_resumes_on_other_ranks_with_the_same_augmentation(workers, device):
    def make(batch_size, **place):
        options = {"transform": RANDOM, "num_workers": workers, "device": torch_device(device)}
        return Loader(ITEMS, batch_size=batch_size, shuffle=True, **options, **place)

    unbroken = make(4)
    first, second = by_label(unbroken), by_label(unbroken)
    assert sorted(first) == list(range(13))
    assert not torch.equal(first[0], second[0])

    broken = make(5)
    seen = by_label(itertools.islice(broken, 1))
    for rank in range(2):
        resumed = make(2, rank=rank, world_size=2)
        resumed.load_state_dict(broken.state_dict())
        rest = by_label(resumed)
        assert not rest.keys() & seen.keys()
        seen |= rest
    assert_same(dict(sorted(seen.items())), dict(sorted(first.items())))


class Noisy:
    def __len__(self):
        return 9

    def __getitem__(self, index):
        return torch.rand(()) if index != 4 else 1 / 0


@pytest.mark.filterwarnings("ignore:skipped")
def test_python_in_workers_draws_the_same_after_resuming():
    def make():
        return Loader(Noisy(), batch_size=3, training=True, num_workers=2, on_error="skip")

    loader = make()
    loop = iter(loader)
    next(loop)
    (resumed := make()).load_state_dict(loader.state_dict())
    rest = list(loop)
    assert_same(list(resumed), rest)
    assert rest[0][1] == rest[0][2]  # the next good sample stands in
    assert [sample.source for sample in loader.skipped_samples()] == ["sample 4"]


@pytest.mark.filterwarnings("ignore:skipped")
def test_bad_samples():
    items = [*ITEMS[:2], (b"", 2), ITEMS[3]]
    loop = iter(Loader(items, batch_size=1, transform=RANDOM))
    next(loop), next(loop)
    with pytest.raises(OSError, match=r"sample 2: .*empty"):
        next(loop)
    assert next(loop)[1].tolist() == [3]

    def labels(**options):
        loader = Loader(items, transform=RANDOM, on_error="skip", **options)
        return [labels.tolist() for _, labels in loader]

    assert labels(batch_size=4) == [[0, 1, 3]]
    assert labels(batch_size=4, training=True) == [[0, 1, 3, 3]]
    assert labels(batch_size=1, rank=0, world_size=2) == [[0], []]


def test_arguments_of_the_other_kind_are_refused():
    pipe = pipeline_def(lambda: fn.readers.file(files=["a"])[1], batch_size=4, num_threads=1)
    with pytest.raises(TypeError, match="no argument `transform`"):
        Loader(pipe(), transform=RANDOM)
    with pytest.raises(ValueError, match="use `collate_fn`"):
        Loader(ITEMS, batch_size=1, framework="jax")


def test_each_loop_sees_the_data_set_as_it_is_then(tmp_path):
    dataset = ImageFolder(write_folder(tmp_path), RANDOM, target_transform=lambda _: dataset.epoch)
    loader = Loader(dataset, batch_size=7, num_workers=1)
    for dataset.epoch in (5, 6):
        dataset.transform = transforms.Compose(
            [RANDOM.transforms[0], transforms.Resize(dataset.epoch), RANDOM.transforms[1]]
        )
        assert {(images.shape[-1], int(labels[0])) for images, labels in loader} == {
            (dataset.epoch,) * 2
        }

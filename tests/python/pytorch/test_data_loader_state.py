"""Saving and resuming `headrace.DataLoader`."""

import copy
import io
import itertools
import random
from pathlib import Path

import pytest
from loader_data import PLAIN, RANDOM, Items, Stream, file_of
from torch_data import assert_same, scene, torch, write_folder
from torchvision.datasets import ImageFolder

import headrace
from helpers import interrupted_at

data = torch.utils.data
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


@pytest.fixture
def root(tmp_path):
    return write_folder(tmp_path / "images")


def through_a_file(state):
    torch.save(state, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


@pytest.mark.parametrize("done", range(9))
@pytest.mark.parametrize("sampling", ["global", "generator", "distributed", "iterable"])
def test_a_state_gives_the_rest_of_the_epoch(root, sampling, done):
    def make(seed):
        torch.manual_seed(seed)
        if sampling == "iterable":
            return headrace.DataLoader(Stream(file_of), 3, transform=RANDOM)
        options = {
            "global": {"shuffle": True},
            "generator": {"shuffle": True, "generator": torch.Generator().manual_seed(seed)},
            "distributed": {"sampler": data.DistributedSampler(range(14), 1, 0)},
        }
        return headrace.DataLoader(ImageFolder(root, RANDOM), 4, **options[sampling])

    def steps(loader, first_epoch):
        for epoch in itertools.count(first_epoch):
            if sampling == "distributed":
                loader.sampler.set_epoch(epoch)
            yield from loader

    unbroken = steps(loader := make(1), 0)
    list(itertools.islice(unbroken, done))
    resumed = make(2)
    resumed.load_state_dict(through_a_file(loader.state_dict()))
    # Later epochs draw from the global generator, which is not the loader's to restore.
    count = 7 if sampling == "generator" else -done % 4
    found = list(itertools.islice(steps(resumed, done // 4), count or 4))
    assert len(found[0][0]) == (4 if done % 4 < 3 else 2) or sampling == "iterable"
    assert_same(found[:count], list(itertools.islice(unbroken, count)))


def test_a_state_of_other_steps_is_refused(root):
    loader = headrace.DataLoader(ImageFolder(root, PLAIN), 4, shuffle=True)
    next(iter(loader))
    other = headrace.DataLoader(ImageFolder(root, PLAIN), 5, shuffle=True)
    other.load_state_dict(loader.state_dict())
    with pytest.raises(ValueError, match="cannot go on after step 1"):
        list(other)


def test_format_1_of_the_state_still_resumes():
    loader = headrace.DataLoader(
        [(scene(9, 9), i) for i in range(7)], 2, shuffle=True, transform=RANDOM
    )
    sample = torch.load(
        Path(__file__).parents[2] / "data/data_loader_state/format_1.pt", weights_only=True
    )
    loader.load_state_dict(sample["state"])
    assert_same(
        [[images.mean((1, 2, 3)), labels] for images, labels in loader], sample["steps"], 2e-3
    )


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupt_at_any_point_loses_no_step(root):
    loader = headrace.DataLoader(ImageFolder(root, RANDOM), 3, shuffle=True)
    torch.manual_seed(1)
    expected = list(loader)
    for count in itertools.count():
        torch.manual_seed(1)
        loop, returned = iter(loader), None
        next(loop)
        with interrupted_at(count):
            returned = next(loop)
        if returned is not None:
            break
        assert_same(list(loop), expected[1:])
    assert count > 20


class Shuffled(data.IterableDataset):
    def __iter__(self):
        return ((file_of(i), i) for i in random.sample(range(12), 12))


@pytest.mark.parametrize("workers", [0, 1])
def test_an_iterable_data_set_that_shuffles_itself_resumes(workers):
    loader, resumed = (
        headrace.DataLoader(Shuffled(), 2, num_workers=workers, transform=RANDOM) for _ in "ab"
    )
    loop = iter(loader)
    next(loop), next(loop)
    resumed.load_state_dict(through_a_file(loader.state_dict()))
    assert_same(list(resumed), list(loop))


def test_a_state_without_an_order_warns_when_it_is_loaded():
    loader = headrace.DataLoader(range(8), 2, num_workers=1, in_order=False)
    next(iter(loader))
    with pytest.warns(RuntimeWarning, match="may repeat or miss samples"):
        loader.load_state_dict(loader.state_dict())
    assert len(list(loader)) == 3


def test_a_copy_has_its_own_state():
    loader = headrace.DataLoader(range(8), 2)
    next(iter(loader))
    list(copy.copy(loader))
    assert loader.state_dict()["position"]["steps"] == 1


@pytest.mark.parametrize("settings", [{"dispatch_batches": True}, {"use_seedable_sampler": True}])
def test_accelerate_keeps_the_transform_and_resumes(settings):
    accelerate = pytest.importorskip("accelerate")
    accelerator = accelerate.Accelerator(
        cpu=True, dataloader_config=accelerate.DataLoaderConfiguration(**settings)
    )

    def make():
        torch.manual_seed(0)
        items = Items(lambda i: (file_of(i), i))
        return accelerator.prepare(headrace.DataLoader(items, 3, shuffle=True, transform=RANDOM))

    loader, resumed = make(), make()
    list(loader)
    loop = iter(loader)
    assert next(loop)[0].shape == (3, 3, 16, 16)
    resumed.load_state_dict(through_a_file(loader.state_dict()))
    assert_same(list(loop), list(resumed))

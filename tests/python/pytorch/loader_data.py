"""Data sets and transforms for the tests of the DataLoader."""

from torch_data import encoded, scene, torch
from torchvision import transforms as v1

data = torch.utils.data

PLAIN = v1.Compose([v1.Resize(20), v1.CenterCrop(16), v1.ToTensor()])
RANDOM = v1.Compose([v1.RandomResizedCrop(16), v1.RandAugment(), v1.ToTensor()])


class Items(data.Dataset):
    def __init__(self, make, count=10):
        self.make, self.count = make, count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.make(index)


class Stream(data.IterableDataset):
    first, step = 0, 1

    def __init__(self, make):
        self.make = make

    def __iter__(self):
        return map(self.make, range(self.first, 11, self.step))


def file_of(index):
    return encoded(scene(30, 25 + index, index))

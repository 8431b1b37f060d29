"""A pipeline as the transform of a PyTorch data set."""

import dataclasses
import pickle
from collections import deque, namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

from headrace import fn
from headrace.errors import Error
from helpers import pipeline_of
from numbered_images import write_numbered_images

torch = pytest.importorskip("torch")
proxy = pytest.importorskip("headrace.plugin.pytorch.experimental.proxy")
collate = torch.utils.data.default_collate
Pair = namedtuple("Pair", "first second")


def sum_and_difference(device="cpu", **options):
    def graph():
        a, b = (fn.external_source(name=name, device=device) for name in "ab")
        return a + b, a - b

    return proxy.DALIServer(pipeline_of(graph, batch_size=4, **options))


class Numbers:
    def __init__(self, transform, bad=()):
        self.transform, self.bad = transform, bad

    def __len__(self):
        return 14

    def __getitem__(self, n):
        assert n not in self.bad
        total, difference = self.transform(a=np.int64([n * n]), b=torch.tensor([n]))
        return {"n": n, "pair": (total, difference), "again": self.transform(a=n, b=1)[0]}


def checked(batch):
    n, (total, difference) = batch["n"], (each.cpu() for each in batch["pair"])
    assert torch.equal(total[:, 0], n * n + n) and torch.equal(difference[:, 0], n * n - n)
    assert batch["again"].tolist() == (n + 1).tolist()
    return n.tolist()


@pytest.mark.parametrize("workers, depth", [(0, 1), (2, 3)])
def test_outputs_stay_with_their_samples(workers, depth, device):
    with sum_and_difference(device, prefetch_queue_depth=depth) as server:
        loader = proxy.DataLoader(server, Numbers(server.proxy), 4, True, num_workers=workers)
        assert len(loader) == len(iter(loader)) == 4
        abandoned = iter(loader)
        assert next(abandoned)["again"].is_cuda == (device == "gpu")
        for _ in range(2):
            assert sorted(n for batch in list(loader) for n in checked(batch)) == list(range(14))
        assert len(checked(next(abandoned))) == 4


def test_with_pytorch_s_own_loader_and_a_pickled_proxy():
    server = sum_and_difference()
    loader = torch.utils.data.DataLoader(Numbers(pickle.loads(pickle.dumps(server.proxy))), 4)
    batches = [pickle.loads(pickle.dumps(batch)) for batch in loader]
    assert [checked(server.produce_data(each))[0] for each in batches[::-1]] == [12, 8, 4, 0]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_loader_that_makes_no_batches_gives_samples(workers, device):
    server = sum_and_difference(device)
    loader = proxy.DataLoader(server, Numbers(server.proxy), None, num_workers=workers)
    got = [(each["pair"][0].tolist(), each["again"].tolist()) for each in loader]
    assert got == [([n * n + n], n + 1) for n in range(14)]


def test_a_collate_function_may_keep_more_samples_than_a_batch_and_of_any_shapes(device):
    server = sum_and_difference(device)
    dataset = [server.proxy(a=np.arange(n), b=np.full(n, 10)) for n in range(11)]
    batches = list(proxy.DataLoader(server, dataset, 6, collate_fn=list))
    assert [len(batch) for batch in batches] == [6, 5]
    for n, (total, difference) in enumerate(batches[0] + batches[1]):
        assert total.tolist() == list(range(10, n + 10))
        assert difference.tolist() == list(range(-10, n - 10))


def test_collated_and_single_outputs_of_a_call_come_from_one_run():
    @dataclasses.dataclass(slots=True, frozen=True)
    class Batch:
        stacked: object
        apart: deque

    def graph():
        noise = fn.external_source(name="x") + fn.random.uniform()
        return noise, -noise

    server = proxy.DALIServer(pipeline_of(graph))
    plus, minus = zip(server.proxy(1.0), server.proxy(2.0), strict=True)
    batch = server.produce_data(Batch(collate(plus), deque(minus)))
    assert torch.equal(batch.stacked, -torch.stack(list(batch.apart)))


def test_references_are_found_at_any_depth_and_share_one_run():
    def graph():
        noise = fn.external_source(name="x") + fn.random.uniform()
        return noise, -noise

    server, other = proxy.DALIServer(pipeline_of(graph)), sum_and_difference()
    plus, minus = collate([server.proxy(1.0), server.proxy(x=2.0)])
    foreign = collate([other.proxy(a=1, b=2)[0]])
    data = SimpleNamespace(pair=Pair(plus, [{"minus": minus}]), foreign=foreign)
    data.cycle = data
    assert server.produce_data(data) is data and data.foreign is foreign
    assert torch.equal(data.pair.first, -data.pair.second[0]["minus"])
    assert other.produce_data(data).foreign.tolist() == [3]


def test_an_image_folder_is_augmented_alike_with_any_number_of_workers(tmp_path, backend):
    datasets = pytest.importorskip("torchvision.datasets")
    (tmp_path / "class").mkdir()
    write_numbered_images(tmp_path / "class")

    def graph():
        files = fn.io.file.read(fn.external_source(name="paths"))
        images = fn.resize(fn.decoders.image(files, device=backend), size=[8, 8])
        return images * fn.random.uniform()

    def epoch(workers):
        server = proxy.DALIServer(pipeline_of(graph, seed=1))
        photos = datasets.ImageFolder(tmp_path, server.proxy, loader=str)
        return torch.cat([x for x, _ in proxy.DataLoader(server, photos, 2, num_workers=workers)])

    assert epoch(0).shape == (20, 8, 8, 3) and torch.equal(epoch(0), epoch(2))


def test_errors_come_in_their_turn_and_the_loop_goes_on():
    server = sum_and_difference(prefetch_queue_depth=3)
    batches = iter(proxy.DataLoader(server, Numbers(server.proxy, bad=[5]), 4))
    assert checked(next(batches)) == [0, 1, 2, 3]
    with pytest.raises(AssertionError):
        next(batches)
    for bad in (
        [{"a": 1, "b": None}],
        [{"a": np.zeros(2), "b": np.zeros(3)}],
        [{"a": 1, "b": 1}] * 5,
    ):
        with pytest.raises(Error):
            server.produce_data(collate([server.proxy(**each) for each in bad]))
    assert server.produce_data(collate([server.proxy(a=5, b=3)]))[1].tolist() == [2]
    assert [checked(batch)[0] for batch in batches] == [8, 12]


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda server: server.proxy(1, 2), "by name"),
        (lambda server: server.proxy(a=1, c=2), r"takes \['a', 'b'\]"),
        (lambda server: collate(server.proxy(a=1, b=2)), "one output of one proxy"),
        (lambda server: proxy.DataLoader([1], 4), "must be a DALIServer"),
        (lambda server: proxy.DALIServer(server), "must be a Pipeline"),
        (lambda server: proxy.DALIServer(pipeline_of(fn.zeros)), "needs an external source"),
        (lambda server: sum_and_difference(on_error="skip"), "the bad one's label"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(Error, match=message):
        make(sum_and_difference())

"""`experimental.dynamic` with PyTorch's tensors and streams, and as torchdata's nodes."""

import json
from pathlib import Path

import numpy as np
import pytest
from torch_data import assert_same, torch, torch_device

import headrace.experimental.dynamic as ndd
from headrace import tfrecord
from headrace.plugin.pytorch.torch_utils import to_torch_tensor
from headrace.tensors import TensorListCPU, TensorListGPU
from numbered_images import COUNT, write_numbered_images

tn = pytest.importorskip("torchdata.nodes")
nodes = ndd.pytorch.nodes


def test_tensors_share_their_memory(device):
    original = torch.arange(6, device=torch_device(device)).reshape(2, 3)
    for data in (ndd.as_tensor(original), ndd.as_batch(original)):
        assert data.torch().data_ptr() == data.torch(copy=False).data_ptr() == original.data_ptr()
        copy = data.torch(copy=True)
        assert copy.data_ptr() != original.data_ptr() and torch.equal(copy, original)


def test_plain_tensors_and_lists_of_them(device):
    original = torch.arange(6, device=torch_device(device)).reshape(2, 3)
    kind = TensorListGPU if device == "gpu" else TensorListCPU
    batch = kind.from_dlpack_list(list(original))
    shared, copy = (to_torch_tensor(batch[1], copy) for copy in (False, True))
    assert shared.data_ptr() == original[1].data_ptr() != copy.data_ptr()
    assert torch.equal(copy, original[1])


def test_read_only_memory_is_copied():
    content = b"abc"
    ndd.as_tensor(np.frombuffer(content, np.uint8)).torch().zero_()
    assert list(content) == [97, 98, 99]


def test_ragged_batches(device):
    torch_device(device)
    batch = ndd.batch([[1], [2, 3]], device=device)
    assert_same(batch.torch(pad=True), torch.tensor([[1, 0], [2, 3]], dtype=torch.int32))
    assert batch.select([1, 1]).torch().tolist() == [[2, 3]] * 2
    with pytest.raises(RuntimeError, match="different shapes"):
        batch.torch()
    with pytest.raises(ValueError, match="not one block"):
        batch.select([1, 1]).torch(copy=False)


@pytest.mark.gpu
def test_inputs_are_awaited_on_the_chosen_stream():
    side = torch.cuda.Stream(torch_device("gpu"))
    data = torch.zeros(1 << 20, device="cuda")
    torch.cuda.synchronize()
    ndd.set_current_stream(side)
    try:
        assert ndd.get_current_stream() == side
        with torch.cuda.stream(side):
            for step in range(1, 4):
                torch.cuda._sleep(20_000_000)
                data += 1
                assert (ndd.as_tensor(data) * 2).torch().unique().tolist() == [2 * step]
    finally:
        ndd.set_current_stream(None)


@pytest.fixture
def files(tmp_path):
    return write_numbered_images(tmp_path)


def make_loader(files, device="cpu", **options):
    node = nodes.Reader(ndd.readers.File, batch_size=4, files=files, **options)
    node = nodes.DictMapper(node, lambda encoded: ndd.decoders.image(encoded, device=device))
    return tn.Loader(tn.Prefetcher(nodes.ToTorch(node), prefetch_factor=2))


def labels_of(batches):
    return [labels.flatten().tolist() for _, labels in batches]


def test_epochs_through_a_prefetcher(files, device):
    place = torch_device(device) or "cpu"
    loader = make_loader(files, device)
    for _ in range(2):
        images, labels = map(torch.cat, zip(*loader, strict=True))
        assert (images.device.type, labels.device.type) == (place, place)
        assert labels.flatten().tolist() == list(range(COUNT))
        assert (images.float().mean(dim=(1, 2, 3)) // 10).tolist() == list(range(COUNT))


@pytest.mark.parametrize("steps", [1, 3, 5])
def test_resuming_within_an_epoch(files, steps):
    loader, resumed = (make_loader(files, random_shuffle=True) for _ in range(2))
    batches = iter(loader)
    for _ in range(steps):
        next(batches)
    resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
    rest = labels_of(iter(batches.__next__, None))
    assert len(rest) == 5 - steps
    if rest:
        assert labels_of(resumed) == rest
    assert labels_of(resumed) == labels_of(loader)


def test_the_tfrecord_reader_names_its_outputs():
    path = Path(__file__).parents[2] / "data/index/records.tfrecord"
    features = dict.fromkeys(["cls", "bin"], tfrecord.FixedLenFeature((), tfrecord.string, ""))
    options = {"path": path, "index_path": path.with_suffix(".idx"), "features": features}
    item = next(nodes.Reader(ndd.readers.TFRecord, batch_size=None, **options))
    assert {k: np.asarray(v).tobytes() for k, v in item.items()} == {"cls": b"1", "bin": b"xxx"}


def test_a_second_reset_keeps_the_epoch(files):
    node = nodes.Reader(ndd.readers.File, batch_size=None, files=files, num_shards=3)
    node.reset()
    for shard in (range(6), range(6, 13), range(13, 20)):
        node.reset()
        assert [item["label"].item() for item in node] == list(shard)


def test_names_samples_and_metadata(files):
    node = nodes.Reader(ndd.readers.File, batch_size=None, output_names="xy", files=files)
    assert [item["y"].item() for item in node] == list(range(COUNT))
    assert node.get_metadata()["epoch_size"] == COUNT
    with pytest.raises(KeyError, match=r"'data', and the items have \['x', 'y'\]"):
        next(nodes.DictMapper(node, ndd.decoders.image))
    with pytest.raises(ValueError, match="batch size 2, not None"):
        node.reset({**node.state_dict(), "batch_size": 2})
    with pytest.raises(ValueError, match="has version 2"):
        node.reset({"version": 2})
    with pytest.raises(ValueError, match=r"each of the reader's 1 output"):
        nodes.Reader(ndd.readers.Numpy, batch_size=2, files=["a.npy"])

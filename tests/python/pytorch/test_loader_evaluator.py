"""`plugin.pytorch.loader_evaluator`, on a clock that the tests move."""

import json
from types import SimpleNamespace

import pytest
from torch_data import torch

from headrace.plugin.pytorch import loader_evaluator
from headrace.plugin.pytorch.loader_evaluator import LoaderEvaluator


class Slow:
    """Item i takes i seconds."""

    def __init__(self):
        self.now = 0.0

    def __len__(self):
        return 10

    def __getitem__(self, index):
        self.now += index
        return index


@pytest.fixture
def loader(monkeypatch):
    data = Slow()
    monkeypatch.setattr(loader_evaluator, "time", SimpleNamespace(perf_counter=lambda: data.now))
    return torch.utils.data.DataLoader(data, batch_size=2)


def train(evaluator):
    batches = []
    for batch in evaluator:
        evaluator.dataloader.dataset.now += 11
        batches.append(batch.tolist())
    return batches


def test_logging_times_only_the_waits(loader, tmp_path, capsys):
    evaluator = LoaderEvaluator(loader, metrics_file=tmp_path / "metrics.json")
    assert (evaluator.get_metrics(), len(evaluator)) == ({}, 5)
    assert train(evaluator) == train(evaluator) == [[i, i + 1] for i in range(0, 10, 2)]
    evaluator.save_metrics()
    assert json.loads((tmp_path / "metrics.json").read_text()) == {
        "mode": "log",
        "total_batches": 5,
        "total_time": 100,
        "avg_batch_time": 9,
        "min_batch_time": 1,
        "max_batch_time": 17,
        "batch_times": [1, 5, 9, 13, 17],
        "cached_batches": 0,
        "cache_ready": False,
    }
    evaluator.print_summary()
    assert "Time spent waiting: 45%" in capsys.readouterr().out


def test_replaying_loads_only_the_cached_batches(loader):
    evaluator = LoaderEvaluator(loader, "replay", num_cached_batches=2)
    assert loader.dataset.now == 0 + 1 + 2 + 3
    assert train(evaluator) == [[0, 1], [2, 3], [0, 1], [2, 3], [0, 1]]
    metrics = evaluator.get_metrics()
    assert (metrics["total_time"], metrics["max_batch_time"], metrics["cached_batches"]) == (
        55,
        0,
        2,
    )


def test_loaders_without_a_length_or_batches(capsys):
    evaluator = LoaderEvaluator(iter("abc"))
    assert next(iter(evaluator)) == "a"
    evaluator.print_summary()
    assert "1 batches" in capsys.readouterr().out
    with pytest.warns(UserWarning, match="nothing is saved"):
        evaluator.save_metrics()
    with pytest.raises(RuntimeError, match="nothing to replay"):
        iter(LoaderEvaluator([], "replay"))
    with pytest.warns(UserWarning, match="`mode` is 'repeat'"):
        LoaderEvaluator([], "repeat")

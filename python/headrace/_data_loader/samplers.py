"""A loader's index sampler, with the state of those that it wraps."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.utils.data import IterableDataset


class Samplers:
    def __init__(self, loader: Any) -> None:
        self._is_batched = loader.batch_sampler is not None
        self._is_iterable = isinstance(loader.dataset, IterableDataset)
        self._all: list[Any] = [loader]
        inner = loader.batch_sampler if self._is_batched else loader.sampler
        while inner is not None and not any(inner is each for each in self._all):
            self._all.append(inner)
            inner = getattr(inner, "batch_sampler", getattr(inner, "sampler", None))

    def batches(self) -> Iterator[Sequence[Any]]:
        """Each step's indices, if any. Workers keep the result, so it must not hold the loader."""
        if self._is_iterable:
            return itertools.repeat(())
        if self._is_batched:
            return (list(each) for each in self._all[1])
        return ([each] for each in self._all[1])

    def _with_epochs(self) -> list[Any]:
        counting = (each for each in self._all if hasattr(each, "set_epoch"))
        return [each for each in counting if isinstance(getattr(each, "epoch", None), int)]

    def epochs(self) -> list[int]:
        return [sampler.epoch for sampler in self._with_epochs()]

    def set_epochs(self, epochs: list[int]) -> None:
        for sampler, epoch in zip(self._with_epochs(), epochs, strict=False):
            sampler.set_epoch(epoch)

    def _generators(self) -> dict[str, torch.Generator]:
        """By their owners' classes, since frameworks wrap samplers and may add generators late."""
        owners = {"loader": self._all[0]} | {type(each).__name__: each for each in self._all[1:]}
        found = {name: getattr(owner, "generator", None) for name, owner in owners.items()}
        return {name: each for name, each in found.items() if isinstance(each, torch.Generator)}

    def generator_states(self) -> dict[str, torch.Tensor]:
        return {name: generator.get_state() for name, generator in self._generators().items()}

    def set_generator_states(self, states: dict[str, torch.Tensor]) -> None:
        for name, generator in self._generators().items():
            if name in states:
                generator.set_state(states[name].cpu())

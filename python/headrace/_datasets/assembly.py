"""Puts native results into the places that collating has left for them."""

from collections.abc import Mapping
from typing import Any

import torch
from torch.utils._pytree import tree_map

from .._transforms.items import with_values
from .._transforms.table import is_v2


def select_rows(collated: Any, rows: list[int]) -> Any:
    """What `default_collate` would have given for those of its items."""

    def is_texts(value: Any) -> bool:
        return isinstance(value, list | tuple) and any(
            isinstance(each, str | bytes) for each in value[:1]
        )

    def select(leaf: Any) -> Any:
        if isinstance(leaf, Mapping):
            return with_values(leaf, {key: select_rows(value, rows) for key, value in leaf.items()})
        return type(leaf)(leaf[row] for row in rows) if is_texts(leaf) else leaf[rows]

    return tree_map(select, collated, is_leaf=is_texts)


def to_device(batch: Any, device: torch.device) -> Any:
    def move(leaf: Any) -> Any:
        if isinstance(leaf, torch.Tensor):
            return leaf.to(device, non_blocking=device.type == "cuda")
        if isinstance(leaf, Mapping):  # of a class that PyTorch does not look into
            return with_values(leaf, {key: to_device(value, device) for key, value in leaf.items()})
        return leaf.to(device) if hasattr(leaf, "to") else leaf

    return tree_map(move, batch)


def mix(step: Any, batch: Any) -> Any:
    """MixUp and CutMix are a few operations on whole tensors, so they stay in PyTorch."""
    if is_v2(step):
        return step(batch)
    return with_values(batch, dict(enumerate(step(*batch[:2]))))

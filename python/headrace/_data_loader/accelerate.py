"""Keeps a DataLoader native through `Accelerator.prepare`.

Accelerate would make a plain PyTorch loader from ours, and offers no hook against that. But first
it asks whether the loader is prepared already. We answer by becoming what it would have made, with
a native loader inside.
"""

from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any, Generic, TypeVar

from torch.utils import data

from .._datasets.workers import worker_options
from ..errors import Error

_Item = TypeVar("_Item")


class _Prepared(Generic[_Item]):
    """Comes before Accelerate's class. It is generic only to have the layout of PyTorch's."""

    def state_dict(self: Any) -> dict[str, Any]:
        # Accelerate fetches a batch ahead, and keeps the state from before that.
        is_at_last_step = self.end_of_dataloader and self.gradient_state.active_dataloader is self
        return {**self.dl_state_dict, "iteration": self.iteration + is_at_last_step}

    def load_state_dict(self: Any, state: Mapping[str, Any]) -> None:
        self.base_dataloader.load_state_dict(state)
        self.dl_state_dict, self.iteration = dict(state), state.get("iteration", self.iteration)


def _arguments(loader: Any) -> dict[str, Any]:
    names = ["collate_fn", "pin_memory", "generator"]
    if isinstance(loader.dataset, data.IterableDataset):
        names += ["batch_size", "drop_last"]
    elif loader.batch_size is None and loader.batch_sampler is not None:
        names += ["batch_sampler"]
    else:
        names += ["sampler", "batch_size", "drop_last"]
    return worker_options(loader) | {name: getattr(loader, name) for name in names}


def _prepare(loader: Any, asked: dict[str, Any], make: Callable[..., Any]) -> Any:
    accelerator, twin = asked["self"], data.DataLoader(loader.dataset, **_arguments(loader))
    prepared = accelerator.prepare_data_loader(
        twin, asked.get("device_placement"), asked.get("slice_fn_for_dispatch")
    )
    accelerator._dataloaders.remove(prepared)
    plain, placed = prepared.base_dataloader, vars(prepared).get("device")
    device = loader.device or (placed if placed is not None and placed.type == "cuda" else None)
    prepared.base_dataloader = make(plain.dataset, device=device, **_arguments(plain))
    prepared.dl_state_dict = prepared.base_dataloader.state_dict()
    prepared._is_accelerate_prepared = True
    return prepared


def become_prepared(loader: Any, asker: FrameType, make: Callable[..., Any], state: Any) -> bool:
    """`make` takes PyTorch's arguments. Returns False if it was not Accelerate that asked."""
    asked = dict(asker.f_locals)
    if not any(
        kind.__module__ == "accelerate.accelerator" for kind in type(asked.get("self")).mro()
    ):
        return False
    try:
        prepared = _prepare(loader, asked, make)
    except AttributeError as error:  # which the asker would take for a "no"
        raise Error("this version of Accelerate cannot prepare a headrace.DataLoader") from error
    loader.__class__ = type(type(prepared).__name__, (_Prepared, type(prepared)), {})
    loader.__dict__ = vars(prepared)
    if state is not None:
        loader.load_state_dict(state)
    return True

"""Keeps a DataLoader native through `Accelerator.prepare`.

Accelerate would make a plain PyTorch loader from ours, and offers no hook against that. But first
it asks whether the loader is prepared already. We answer by becoming what it would have made, with
a native loader inside.
"""

from collections.abc import Callable
from types import FrameType
from typing import Any, Generic, TypeVar

from torch.utils import data

_SHARED = (
    *("num_workers", "collate_fn", "pin_memory", "timeout", "worker_init_fn", "generator"),
    *("multiprocessing_context", "prefetch_factor", "persistent_workers"),
)


_Item = TypeVar("_Item")


class _LikeALoader(Generic[_Item]):
    """An object can take only a class whose first base is like that of its own."""


def _arguments(loader: Any) -> dict[str, Any]:
    arguments = {name: getattr(loader, name) for name in _SHARED}
    if not getattr(loader, "in_order", True):
        arguments["in_order"] = False
    if isinstance(loader.dataset, data.IterableDataset):
        return arguments | {"batch_size": loader.batch_size, "drop_last": loader.drop_last}
    if loader.batch_size is None and loader.batch_sampler is not None:
        return arguments | {"batch_sampler": loader.batch_sampler}
    return arguments | {
        "sampler": loader.sampler,
        "batch_size": loader.batch_size,
        "drop_last": loader.drop_last,
    }


def become_prepared(loader: Any, asker: FrameType, make: Callable[..., Any]) -> bool:
    """`make` takes PyTorch's arguments. Returns False if it was not Accelerate that asked."""
    accelerator: Any = asker.f_locals.get("self")
    if not any(kind.__module__ == "accelerate.accelerator" for kind in type(accelerator).mro()):
        return False
    options = {
        name: asker.f_locals.get(name) for name in ("device_placement", "slice_fn_for_dispatch")
    }
    prepared = accelerator.prepare_data_loader(
        data.DataLoader(loader.dataset, **_arguments(loader)), **options
    )
    accelerator._dataloaders.remove(prepared)

    plain, device = prepared.base_dataloader, loader.device
    if device is None and prepared.device is not None and prepared.device.type == "cuda":
        device = prepared.device
    prepared.base_dataloader = make(plain.dataset, device=device, **_arguments(plain))
    prepared.dl_state_dict = prepared.base_dataloader.state_dict()
    prepared._is_accelerate_prepared = True
    loader.__class__ = type(type(prepared).__name__, (_LikeALoader, type(prepared)), {})
    loader.__dict__ = vars(prepared)
    return True

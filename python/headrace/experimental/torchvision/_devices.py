"""What a transform's `device` means."""

import re
from typing import Any

import torch

from ..._base.devices import cpu_is_forced
from ..._transforms.devices import resolve_device
from ...errors import BadValueError

CPU = torch.device("cpu")


def parse_device(device: Any) -> torch.device:
    """From DALI's name or PyTorch's. A GPU's number may stay open."""
    name = str(device).replace("gpu", "cuda")
    if not re.fullmatch(r"(cpu|cuda)(:\d+)?", name):
        raise BadValueError(f'`device` must be "cpu", "gpu" or "gpu:N", not {device!r}')
    return CPU if name.startswith("cpu") else torch.device(name)


def device_for(asked: torch.device, image: Any) -> torch.device:
    """A GPU with no number is that of the image, or else the current one."""
    if asked.type == "cpu" or cpu_is_forced():
        return CPU
    if asked.index is None and getattr(image, "is_cuda", False):
        return image.device
    return resolve_device(str(asked))


def moved(value: Any, device: torch.device) -> Any:
    return value.to(device) if isinstance(value, torch.Tensor) else value

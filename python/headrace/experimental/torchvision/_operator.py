"""The base of the classes in `v2`. Each holds the torchvision transforms that it stands for."""

import functools
from collections.abc import Iterable
from typing import Any

from ... import _native
from ..._base.checks import optional_integer
from ...errors import BadTypeError
from ._chain import Chain
from ._devices import CPU, parse_device


class Operator:
    """Takes a Pillow image, or a tensor of shape (..., C, H, W), alone or in a `Compose`."""

    def __init__(self, device: Any, *steps: Any, seed: int | None = None) -> None:
        self.device = device
        self._device = parse_device(device)
        self._steps = list(steps)
        seed = optional_integer("seed", seed, 64)
        self._seeds = [] if seed is None else [seed]
        self._num_threads: int | None = None

    def _include(self, op_list: Iterable[Any]) -> list[Any]:
        """Returns their steps, and takes over their seeds and their GPU."""
        steps = []
        for op in op_list:
            if not callable(op):
                raise BadTypeError(f"`op_list` must have transforms, and has {op!r:.80}")
            if not isinstance(op, Operator):
                steps.append(op)
                continue
            steps += op._steps
            self._seeds += op._seeds
            if self._device == CPU:
                self.device, self._device = op.device, op._device
        return steps

    @functools.cached_property
    def _chain(self) -> Chain:
        seed = functools.reduce(_native.mix_seed, self._seeds, 0) if self._seeds else None
        return Chain(self._steps, self._device, seed, self._num_threads)

    def __call__(self, data_input: Any) -> Any:
        return self._chain(data_input)

    def __repr__(self) -> str:
        return f"{type(self).__name__}[{self.device}]({', '.join(map(repr, self._steps))})"

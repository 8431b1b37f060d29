"""A DataLoader's state, which its latest loop keeps current."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from .. import _native
from .._base.origin import warn
from ..errors import BadValueError
from .position import Position, Seeds
from .samplers import Samplers

_VERSION = 1


@dataclass
class Progress:
    position: Position | None = None
    is_loaded: bool = False  # the next loop goes on from there
    loops: int = 0  # the latest has this number
    last_seed: int | None = None

    def next_seeds(self, generator: torch.Generator | None, keeps_workers: bool) -> Seeds:
        """PyTorch draws no new seed for workers that it keeps."""
        if keeps_workers and self.last_seed is not None:
            seed = _native.mix_seed(self.last_seed, 0) >> 1
            seeds = Seeds(seed, torch.Generator().manual_seed(seed).get_state())
        else:
            seeds = Seeds.draw(generator)
        self.last_seed = seeds.native
        return seeds

    def save(self, samplers: Samplers) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "position": self.position and self.position._asdict(),
            "generators": samplers.generator_states(),
            "seed": self.last_seed,
        }

    def load(self, state: Mapping[str, Any], samplers: Samplers) -> None:
        try:
            if state["version"] > _VERSION:
                raise BadValueError("this state is from a newer Headrace; upgrade to load it")
            position = state["position"] and Position(**state["position"])
            generators, seed = state["generators"], state["seed"]
        except (KeyError, TypeError) as error:
            raise BadValueError(f"this is not a DataLoader's state: {error!r}") from None
        samplers.set_generator_states(generators)
        if position is not None:
            samplers.set_epochs(position.epochs)
            if position.doubt:
                warn(f"the rest of the epoch may repeat or miss samples, since {position.doubt}")
        self.position, self.is_loaded, self.last_seed = position, True, seed
        self.loops += 1

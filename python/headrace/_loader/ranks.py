"""Finds this process's place among those that train together."""

import os
import sys
from typing import NamedTuple

from ..errors import BadValueError

# As torchrun, Open MPI, MPICH and srun set them. A launcher comes before those that may start it.
_VARIABLES = (
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)


class Place(NamedTuple):
    rank: int
    world_size: int
    doubt: str = ""  # why the launcher's variables may have been misread


def _from_frameworks() -> Place | None:
    torch = sys.modules.get("torch.distributed")
    if torch is not None and torch.is_available() and torch.is_initialized():
        return Place(torch.get_rank(), torch.get_world_size())
    jax = sys.modules.get("jax")
    # Releases of JAX before 0.5 cannot say.
    if jax is not None and getattr(jax.distributed, "is_initialized", bool)():
        return Place(jax.process_index(), jax.process_count())
    return None


def _number(name: str) -> int | None:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else None


def _from_variables() -> Place | None:
    found: list[tuple[str, Place]] = []
    halves = []
    for names in _VARIABLES:
        texts = [os.environ.get(name, "") for name in names]
        rank, size = map(_number, names)
        if rank is not None and size is not None:
            found.append((names[1], Place(rank, size)))
        elif all(texts) and not found:
            raise BadValueError(
                f"{' and '.join(names)} must be numbers, not {texts[0]!r} and {texts[1]!r}"
            )
        elif rank or (size or 0) > 1:
            halves.append(names if rank else names[::-1])
    if not found:
        if _number("PMIX_RANK") is not None:
            return Place(0, 1, "PMIX_RANK is set, but nothing gives the number of ranks")
        return Place(0, 1, "{} is set, but {} is not".format(*halves[0])) if halves else None

    name, place = found[0]
    if name == "SLURM_STEP_NUM_TASKS" and place.rank == 0 and "SLURM_PTY_PORT" in os.environ:
        doubt = f"{name} is {place.world_size}, but this is in the shell of `srun --pty`"
        return Place(0, 1, doubt if place.world_size > 1 else "")
    for outer, other in found[1:]:
        if other.world_size > place.world_size:
            doubt = f"{name} is {place.world_size}, but {outer} is {other.world_size}"
            return place._replace(doubt=doubt)
    return place


ALONE = Place(0, 1)


def find_place(rank: int | None, world_size: int | None, last: Place = ALONE) -> Place:
    """The given one, or the one that holds now, or else the last that did."""
    if rank is None and world_size is None:
        place = _from_frameworks() or _from_variables() or last
    elif rank is None or world_size is None:
        raise BadValueError("give both `rank` and `world_size`, or neither")
    else:
        place = Place(rank, world_size)
    if not 0 <= place.rank < place.world_size:
        raise BadValueError(f"there is no rank {place.rank} in a world of size {place.world_size}")
    return place

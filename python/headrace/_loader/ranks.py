"""Finds this process's place among those that train together."""

import os
import sys

from ..errors import BadValueError

# As torchrun, srun and mpirun set them.
_VARIABLES = (
    ("RANK", "WORLD_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
)


def _discover() -> tuple[int, int]:
    distributed = sys.modules.get("torch.distributed")
    if distributed is not None and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    for names in _VARIABLES:
        rank, world_size = (os.environ.get(name, "") for name in names)
        if rank and world_size:
            if not (rank.isdecimal() and world_size.isdecimal()):
                raise BadValueError(
                    f"{' and '.join(names)} must be numbers, not {rank!r} and {world_size!r}"
                )
            return int(rank), int(world_size)
    return 0, 1


def rank_and_world_size(rank: int | None, world_size: int | None) -> tuple[int, int]:
    if rank is None and world_size is None:
        rank, world_size = _discover()
    if rank is None or world_size is None:
        raise BadValueError("give both `rank` and `world_size`, or neither")
    if not 0 <= rank < world_size:
        raise BadValueError(f"there is no rank {rank} in a world of size {world_size}")
    return rank, world_size

"""`data_iterator`, which makes the pipelines too."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
from jax.sharding import Sharding

from ...errors import BadValueError
from ...pipeline import pipeline_def
from ..base_iterator import LastBatchPolicy
from ._arrays import pieces_of
from ._iterator import DALIGenericIterator

_DEFAULT_THREADS = 4


class _Placement(NamedTuple):
    num_shards: int
    local: dict[int, Any]  # the device of each shard that this process loads

    def arguments(self, given: dict[str, Any]) -> list[dict[str, Any]]:
        """For each local pipeline."""
        if taken := sorted(given.keys() & {"device_id", "num_shards", "shard_id"}):
            raise BadValueError(f"`{taken[0]}` follows from `sharding` or `devices`; leave it out")
        size = given.get("batch_size")
        if not size or size % self.num_shards:
            raise BadValueError(
                f"`batch_size` counts all {self.num_shards} shards and must be a multiple of "
                f"that, not {size}"
            )
        return [
            {
                **given,
                "batch_size": size // self.num_shards,
                "device_id": device.local_hardware_id if device.platform == "gpu" else None,
                "num_shards": self.num_shards,
                "shard_id": shard,
            }
            for shard, device in self.local.items()
        ]


def _placement(sharding: Sharding | None, devices: Sequence[Any] | None) -> _Placement | None:
    if sharding is not None and devices is not None:
        raise BadValueError("give `sharding` or `devices`, not both")
    if sharding is not None:
        pieces = pieces_of(sharding)
        return _Placement(pieces.count, pieces.local)
    if devices is None:
        return None
    here = jax.process_index()
    local = {i: device for i, device in enumerate(devices) if device.process_index == here}
    return _Placement(len(devices), local)


def data_iterator(
    pipeline_fn: Callable[..., Any] | None = None,
    output_map: Sequence[str] = (),
    size: int = -1,
    reader_name: str | None = None,
    auto_reset: bool | str | None = False,
    last_batch_padded: bool = False,
    last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
    prepare_first_batch: bool = True,
    sharding: Sharding | None = None,
    devices: Sequence[Any] | None = None,
    pmap_compatible: bool | None = None,
) -> Any:
    """Turns a function that defines a graph into one that returns a `DALIGenericIterator`.

    That takes the arguments of the function and of Pipeline, and `checkpoints`, a list from the
    iterator's method of that name.

    With `sharding`, or with the `devices` of a `jax.pmap`, each shard gets a pipeline. The
    function must then take `num_shards` and `shard_id`, and `batch_size` counts all shards.
    """
    return iterator_factory(
        DALIGenericIterator,
        pipeline_fn,
        sharding,
        devices,
        output_map=output_map,
        size=size,
        reader_name=reader_name,
        auto_reset=auto_reset,
        last_batch_padded=last_batch_padded,
        last_batch_policy=last_batch_policy,
        prepare_first_batch=prepare_first_batch,
        pmap_compatible=pmap_compatible,
    )


def iterator_factory(
    kind: type[DALIGenericIterator],
    pipeline_fn: Callable[..., Any] | None,
    sharding: Sharding | None,
    devices: Sequence[Any] | None,
    **options: Any,
) -> Any:
    placement = _placement(sharding, devices)

    def decorate(function: Callable[..., Any]) -> Callable[..., DALIGenericIterator]:
        @functools.wraps(function)
        def create_iterator(
            *args: Any, checkpoints: Sequence[bytes] | None = None, **kwargs: Any
        ) -> DALIGenericIterator:
            kwargs.setdefault("num_threads", _DEFAULT_THREADS)
            each = placement.arguments(kwargs) if placement else [kwargs]
            if checkpoints is not None:
                if len(checkpoints) != len(each):
                    raise BadValueError(
                        f"there are {len(checkpoints)} `checkpoints` for {len(each)} pipeline(s)"
                    )
                for arguments, checkpoint in zip(each, checkpoints, strict=True):
                    arguments["checkpoint"] = checkpoint
            pipelines = [pipeline_def(function)(*args, **arguments) for arguments in each]
            iterator = kind(pipelines, sharding=sharding, **options)
            if placement:
                iterator._devices = list(placement.local.values())
            return iterator

        return create_iterator

    return decorate if pipeline_fn is None else decorate(pipeline_fn)

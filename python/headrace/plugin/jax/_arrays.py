"""Makes JAX arrays of batches, on one device or several."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec, Sharding

from ...errors import AssertedTypeError, AssertedValueError
from ...tensors._batch import TensorList


def to_jax(batch: TensorList[Any], device: Any = None) -> jax.Array:
    """Shares the batch's memory if it is on `device`, which by default it is."""
    array = jax.dlpack.from_dlpack(batch.as_tensor())
    return array if device is None else jax.device_put(array, device)  # type: ignore[no-any-return]


def stack(batches: Sequence[TensorList[Any]], devices: Sequence[Any] | None) -> jax.Array:
    """For `jax.pmap`: a new first axis counts the batches, each of which has its own device."""
    arrays = [
        to_jax(b, device)
        for b, device in zip(batches, devices or [None] * len(batches), strict=True)
    ]
    devices = [next(iter(array.devices())) for array in arrays]
    if len(set(devices)) < len(devices):
        return jax.numpy.stack([jax.device_put(array, devices[0]) for array in arrays])
    first_axis = PartitionSpec("device")  # type: ignore[no-untyped-call, unused-ignore]
    return jax.make_array_from_single_device_arrays(
        (len(arrays), *arrays[0].shape),
        NamedSharding(Mesh(np.array(devices), ("device",)), first_axis),
        [array[None] for array in arrays],
    )


class Pieces:
    """How a sharding cuts the batch axis. Devices that hold the same piece share a pipeline."""

    def __init__(self, sharding: Sharding) -> None:
        self._sharding = sharding
        self._piece_of = _piece_of_each_device(sharding)
        self.count = len(set(self._piece_of.values()))
        self.local: dict[int, Any] = {}  # this process's pieces in order, with a device of each
        devices: set[Any] = sharding.addressable_devices
        for device in sorted(devices, key=lambda d: (self._piece_of[d], d.id)):
            self.local.setdefault(self._piece_of[device], device)

    def join(self, batches: Sequence[TensorList[Any]]) -> jax.Array:
        """From a batch for each local piece."""
        arrays = dict(zip(self.local, map(to_jax, batches), strict=True))
        if len(shapes := {array.shape for array in arrays.values()}) > 1:
            raise AssertedValueError(
                f"the pipelines' batches must have one shape, not {sorted(shapes)}"
            )
        size, *sample_shape = shapes.pop()
        shape = (size * self.count, *sample_shape)
        shards = []
        for device, index in self._sharding.addressable_devices_indices_map(shape).items():
            array, rest = arrays[self._piece_of[device]], (index or ())[1:]
            if any(axis != slice(None) for axis in rest):
                array = array[(slice(None), *rest)]
            shards.append(jax.device_put(array, device))
        return jax.make_array_from_single_device_arrays(shape, self._sharding, shards)


def pieces_of(sharding: Any) -> Pieces:
    if not isinstance(sharding, Sharding):
        raise AssertedTypeError(f"`sharding` must be a jax.sharding.Sharding, not {sharding!r:.80}")
    return Pieces(sharding)


def _piece_of_each_device(sharding: Sharding) -> dict[Any, int]:
    # Every axis of this shape can be cut in whatever way the sharding asks.
    extent = len(sharding.device_set)
    rank = (
        len(sharding.spec)
        if isinstance(sharding, NamedSharding)
        else len(getattr(sharding, "shape", ()))
    )
    indices = sharding.devices_indices_map((extent,) * max(rank, 1))
    starts = {device: index[0].start or 0 for device, index in indices.items()}
    order = sorted(set(starts.values()))
    return {device: order.index(start) for device, start in starts.items()}

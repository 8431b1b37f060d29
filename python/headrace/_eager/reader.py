"""A reader that is asked for one batch at a time."""

from typing import Any

from .. import _native
from .call import Call, Resources, build, execute


class Reader:
    def __init__(self, call: Call, resources: Resources) -> None:
        """`call.size` is the full batch size, to which `pad_last_batch` pads."""
        self.call = call
        self._pipeline = build(call, resources, call.size)
        self.meta: dict[str, Any] = self._pipeline.readers()["operator"]

    def classes(self) -> dict[int, str]:
        return self._pipeline.classes().get("operator", {})

    def read(self, size: int) -> list[_native.Batch]:
        return execute(self._pipeline, self.call._replace(size=size))

    def checkpoint(self) -> bytes:
        return self._pipeline.checkpoint()

    def restore(self, checkpoint: bytes) -> None:
        self._pipeline.restore(checkpoint)

    def epoch_length(self, epoch: int) -> int:
        """The number of samples in that pass over a shard, padding included."""
        meta, batch_size = self.meta, self.call.size
        total, num_shards = int(meta["epoch_size_padded"]), int(meta["number_of_shards"])
        if meta["pad_last_batch"]:
            return -(-total // num_shards // batch_size) * batch_size
        shard = int(meta["shard_id"] + (0 if meta["stick_to_shard"] else epoch)) % num_shards
        return (shard + 1) * total // num_shards - shard * total // num_shards

"""What an iterator knows of the readers that it follows from epoch to epoch."""

from collections.abc import Sequence
from itertools import pairwise

from ..errors import AssertedValueError
from ..pipeline import Pipeline

_SHARED_FIELDS = ("epoch_size", "number_of_shards", "pad_last_batch", "stick_to_shard")


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


class Shards:
    """Follows the readers of all ranks, not only its own, so that all take the same steps."""

    def __init__(self, pipelines: Sequence[Pipeline], reader_name: str) -> None:
        metas = [pipeline.reader_meta(reader_name) for pipeline in pipelines]
        for field in _SHARED_FIELDS:
            if len(values := {meta[field] for meta in metas}) > 1:
                raise AssertedValueError(
                    f'reader "{reader_name}" must have one `{field}` in all pipelines, '
                    f"not {sorted(values)}"
                )
        self.num_samples: int = metas[0]["epoch_size"]
        self.count: int = metas[0]["number_of_shards"]
        self.is_padded: bool = metas[0]["pad_last_batch"]
        self.is_sticky: bool = metas[0]["stick_to_shard"]
        self.smallest = self.num_samples // self.count
        self.largest = -(-self.num_samples // self.count)
        self._first_ids: list[int] = [meta["shard_id"] for meta in metas]

        starts = [shard * self.num_samples // self.count for shard in range(self.count + 1)]
        self.sizes = [end - start for start, end in pairwise(starts)]

        self.ahead = [0] * self.count  # what each rank read of this epoch to fill the last one
        self.go_to(0)

    def go_to(self, epoch: int) -> None:
        turns = 0 if self.is_sticky else epoch
        self.ids = [(first + turns) % self.count for first in self._first_ids]  # by pipeline
        # DALI counts the shards as turning this way, and the lengths of epochs follow from that.
        self.sizes_by_rank = [self.sizes[(rank - turns) % self.count] for rank in range(self.count)]

    @property
    def epoch(self) -> int:
        """The first with these `ids`, which a subclass's own `reset` may have moved on."""
        return (self.ids[0] - self._first_ids[0]) % self.count

    def most_left(self) -> int:
        """The samples that the rank with the most of them has still to read in this epoch."""
        return max(map(int.__sub__, self.sizes_by_rank, self.ahead))

    def next_epoch(self, samples_read: int | None) -> None:
        """With `samples_read`, those past the end of a shard count towards the next epoch."""
        if samples_read is not None:
            sizes = self.sizes_by_rank
            self.ahead = [
                n + samples_read - size for n, size in zip(self.ahead, sizes, strict=True)
            ]
        self.go_to(self.epoch + 1)
        if self.most_left() <= 0:  # an epoch is never left empty
            self.ahead = [0] * self.count

"""The iterator whose steps are JAX arrays."""

from collections.abc import Sequence
from typing import Any

import jax
from jax.sharding import Sharding

from ...errors import AssertedValueError, BadTypeError, BadValueError
from ...pipeline import Pipeline
from ...pipeline._runner import Outputs
from .._output_map import by_name, checked_names
from ..base_iterator import LastBatchPolicy, _DaliBaseIterator
from ._arrays import pieces_of, stack, to_jax


class DALIGenericIterator(_DaliBaseIterator):
    """Each step is a dict with an array for each name in `output_map`.

    With `sharding`, there is one pipeline for each piece of the batch axis that this process
    holds, in order, and the arrays are global. Without it, several pipelines' batches are stacked
    for `jax.pmap`, and with `pmap_compatible` a single one's get that axis too. The other arguments
    are as for PyTorch's iterator, but there is no PARTIAL.
    """

    _devices: Sequence[Any] | None = None  # where `data_iterator` wants the batches

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
        sharding: Sharding | None = None,
        pmap_compatible: bool | None = None,
    ) -> None:
        if last_batch_policy is LastBatchPolicy.PARTIAL:
            raise AssertedValueError(
                "the JAX iterator keeps shapes fixed, so it has no PARTIAL policy"
            )
        self.output_map = checked_names(output_map)
        self._sharding = sharding
        self._pmap_compatible = bool(pmap_compatible)
        self.__pieces = None if sharding is None else pieces_of(sharding)
        _DaliBaseIterator.__init__(
            self,
            pipelines,
            size,
            reader_name,
            auto_reset,
            None,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )
        if self.__pieces and len(self.__pieces.local) != len(self._pipes):
            raise BadValueError(
                f"`sharding` gives this process {len(self.__pieces.local)} piece(s) of each batch, "
                f"but there are {len(self._pipes)} pipeline(s)"
            )

    def __next__(self) -> dict[str, jax.Array]:
        return self._next_step(lambda steps: self.__convert([outputs for outputs, _ in steps]))

    def __convert(self, by_pipeline: list[Outputs]) -> dict[str, jax.Array]:
        def convert(i: int) -> jax.Array:
            batches = [outputs[i] for outputs in by_pipeline]
            if batches[0]._handle.is_text:
                raise BadTypeError("a JAX array cannot hold text; the Loader gives it as a list")
            if self.__pieces:
                return self.__pieces.join(batches)
            if len(batches) > 1 or self._pmap_compatible:
                return stack(batches, self._devices)
            return to_jax(batches[0], self._devices[0] if self._devices else None)

        return by_name(self.output_map, by_pipeline[0], convert)

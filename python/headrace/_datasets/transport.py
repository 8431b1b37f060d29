"""How a prepared batch gets from a worker to the main process.

PyTorch would make a shared file for each tensor. That costs both processes a page fault for every
4 KB, and the main process a round trip to the busy worker. So blocks are reused and sent only once.
"""

import io
import os
import pickle
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves

from .preparer import Prepared

# A block's header, in which the main process clears the first flag and sets the second.
_IS_IN_USE, _HAS_ARRIVED, _HEADER = 0, 1, 64
_MOST_BLOCKS = 12  # for each worker
_MOST_PICKLED_BYTES = 1 << 18


class _Block(NamedTuple):
    process: int
    number: int
    size: int
    memory: torch.Tensor | None  # unless it has arrived before
    kept: list[int]  # the numbers that the worker may still use


class _Pickled(NamedTuple):
    data: bytes


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A view, such as one label of many, would bring all that it is a view of."""
        if isinstance(value, torch.Tensor) and value.layout == torch.strided:
            is_view = value.untyped_storage().nbytes() > value.nbytes
            return (
                value.clone().__reduce_ex__(pickle.DEFAULT_PROTOCOL) if is_view else NotImplemented
            )
        return NotImplemented


def _dumps(value: Any) -> bytes:
    _Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def _is_small(value: Any) -> bool:
    sizes = (leaf.nbytes for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor))
    return sum(sizes) <= _MOST_PICKLED_BYTES


def _with_data(prepared: Prepared, change: Any) -> Prepared:
    pending = {
        key: (number, work._replace(packed=work.packed._replace(data=change(work.packed.data))))
        for key, (number, work) in prepared.pending.items()
    }
    return prepared._replace(pending=pending)


class Sender:
    def __init__(self) -> None:
        self._blocks: dict[int, torch.Tensor] = {}
        self._count = 0
        self._unsent: dict[int, tuple[int, torch.Tensor]] = {}  # by the identity of what was given

    def allocate(self, size: int) -> Any:
        free = [number for number, block in self._blocks.items() if not block.numpy()[_IS_IN_USE]]
        number = next((each for each in free if len(self._blocks[each]) >= _HEADER + size), None)
        if number is None:
            if free or len(self._blocks) >= _MOST_BLOCKS:
                del self._blocks[(free or list(self._blocks))[0]]
            number = self._count = self._count + 1
            self._blocks[number] = torch.zeros(
                _HEADER + size + size // 4, dtype=torch.uint8
            ).share_memory_()
        block = self._blocks[number]
        block.numpy()[_IS_IN_USE] = 1
        given = block.numpy()[_HEADER : _HEADER + size]
        self._unsent[id(given)] = number, block
        return given

    def send(self, prepared: Prepared) -> Prepared:
        def refer(data: Any) -> Any:
            if id(data) not in self._unsent:
                return data
            number, block = self._unsent.pop(id(data))
            memory = None if block.numpy()[_HAS_ARRIVED] else block
            return _Block(os.getpid(), number, len(data), memory, list(self._blocks))

        if prepared.items is not None:
            prepared = prepared._replace(items=_Pickled(_dumps(prepared.items)))
        elif prepared.pending and _is_small(prepared.collated):
            prepared = prepared._replace(collated=_Pickled(_dumps(prepared.collated)))
        return _with_data(prepared, refer)


class Receiver:
    """For one set of workers."""

    def __init__(self) -> None:
        self._blocks: dict[int, dict[int, torch.Tensor]] = {}  # by process, and by number

    def receive(self, prepared: Prepared) -> Prepared:
        items, collated = (
            pickle.loads(each.data) if isinstance(each, _Pickled) else each
            for each in (prepared.items, prepared.collated)
        )
        kept = {
            data.process: data.kept
            for _, work in prepared.pending.values()
            if isinstance(data := work.packed.data, _Block)
        }
        prepared = _with_data(prepared._replace(items=items, collated=collated), self._resolve)
        for process, numbers in kept.items():
            self._blocks[process] = {
                n: block for n, block in self._blocks[process].items() if n in numbers
            }
        return prepared

    def _resolve(self, data: Any) -> Any:
        if not isinstance(data, _Block):
            return data
        block = self._blocks.setdefault(data.process, {}).setdefault(data.number, data.memory)
        block.numpy()[_HAS_ARRIVED] = 1
        return block[_HEADER : _HEADER + data.size]


def release(prepared: Prepared) -> None:
    """Lets the worker write to its blocks again."""
    for _, work in prepared.pending.values():
        if isinstance(work.packed.data, torch.Tensor):
            work.packed.data.as_strided((1,), (1,), _IS_IN_USE).zero_()

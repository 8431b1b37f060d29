"""`numba_function`: checks the inputs, makes the outputs, and has a kernel fill them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from ..._base.arrays import import_array
from ..._base.checks import natural_number, positive_integer
from ..._base.enums import TYPESTR, DALIDataType, to_dali_type
from ..._callbacks.function import current
from ..._callbacks.operators import add_function
from ..._graph import scope
from ..._graph.call import infer_device
from ...errors import BadTypeError, BadValueError, Error
from ...tensors._batch import TensorList, wrap_output
from ._kernels import BatchKernel, CudaKernel, Kernel, SampleKernel, compile_for_cpu

_DISPLAY_NAME = "plugin.numba.fn.numba_function"


class _Array(NamedTuple):
    dtype: DALIDataType
    ndim: int

    def numba_type(self) -> Any:
        return numba.types.Array(numba.from_dtype(np.dtype(TYPESTR[self.dtype])), self.ndim, "C")


def _arrays(side: str, dtypes: Any, ranks: Any) -> list[_Array]:
    dtypes, ranks = (each if isinstance(each, list | tuple) else [each] for each in (dtypes, ranks))
    if not dtypes or len(dtypes) != len(ranks):
        raise BadValueError(
            f"`{side}_types` and `{side}s_ndim` need an entry for each {side}put, "
            f"but have {len(dtypes)} and {len(ranks)}"
        )
    return [
        _Array(to_dali_type(dtype), natural_number(f"{side}s_ndim", rank))
        for dtype, rank in zip(dtypes, ranks, strict=True)
    ]


def _extents(name: str, given: Any) -> list[int]:
    if not isinstance(given, list | tuple) or len(given) != 3:
        raise BadValueError(f"on the GPU, `{name}` must be three numbers, not {given!r:.80}")
    return [positive_integer(name, extent) for extent in given]


def _shape_table(batch: TensorList[Any]) -> NDArray[np.int64]:
    return np.array(batch.shape(), np.int64)


class _Function:
    def __init__(self, kernel: Kernel, setup_fn: Any, outs: list[_Array], ins: list[_Array]):
        self._kernel, self._outs, self._ins = kernel, outs, ins
        self._setup = None
        if setup_fn is not None:
            table = numba.types.Array(numba.int64, 2, "C")
            tables = (numba.types.UniTuple(table, len(arrays)) for arrays in (outs, ins))
            self._setup = compile_for_cpu(setup_fn, *tables)
        elif [array.ndim for array in outs] != [array.ndim for array in ins[: len(outs)]]:
            raise BadValueError(
                "without a `setup_fn`, each output has the shape of its input, so `outs_ndim` "
                "must agree with `ins_ndim`"
            )

    def __call__(self, *inputs: TensorList[Any]) -> tuple[TensorList[Any], ...]:
        for i, (batch, wanted) in enumerate(zip(inputs, self._ins, strict=True)):
            if (batch.dtype, batch.ndim()) != wanted:
                raise BadTypeError(
                    f"`in_types` and `ins_ndim` declare input {i} as {wanted.ndim}-D "
                    f"{wanted.dtype.name}, but it is {batch.ndim()}-D {batch.dtype.name}"
                )
        outputs = tuple(
            self._allocate(shapes, array, inputs[0].device_id())
            for shapes, array in zip(self._output_shapes(inputs), self._outs, strict=True)
        )
        self._kernel.run([*outputs, *inputs])
        return outputs

    def _output_shapes(self, inputs: Sequence[TensorList[Any]]) -> Sequence[NDArray[np.int64]]:
        ins = tuple(map(_shape_table, inputs))
        if self._setup is None:
            return ins[: len(self._outs)]
        outs = tuple(np.zeros((len(inputs[0]), array.ndim), np.int64) for array in self._outs)
        self._setup(outs, ins)
        for i, shapes in enumerate(outs):
            if (shapes < 0).any():
                raise BadValueError(f"`setup_fn` gave output {i} an extent of {shapes.min()}")
        return outs

    def _allocate(
        self, shapes: NDArray[np.int64], array: _Array, gpu_id: int | None
    ) -> TensorList[Any]:
        size = max(sum(map(math.prod, shapes.tolist())), 1)
        block = self._kernel.allocate(size, TYPESTR[array.dtype], gpu_id)
        stream = current.stream
        batch = import_array(block, stream).cut(import_array(shapes, stream), "")
        return wrap_output(batch, gpu_id is not None)


def numba_function(
    *inputs: Any,
    run_fn: Callable[..., None],
    out_types: Sequence[DALIDataType],
    in_types: Sequence[DALIDataType],
    outs_ndim: Sequence[int],
    ins_ndim: Sequence[int],
    setup_fn: Callable[..., None] | None = None,
    batch_processing: bool = False,
    blocks: Sequence[int] | None = None,
    threads_per_block: Sequence[int] | None = None,
    device: str | None = None,
    **kwargs: Any,
) -> Any:
    """Compiles a function with Numba, and calls it for each sample without the GIL.

    As with `fn.python_function`, the pipeline cannot be serialized.

    Parameters
    ----------
    run_fn : callable
        Takes an array for each output and then for each input, and writes all of the outputs. On
        the GPU it is a CUDA kernel.
    out_types, in_types : list of DALIDataType
    outs_ndim, ins_ndim : list of int
    setup_fn : callable, optional
        Takes `outs` and `ins` for each batch, where `ins[i][j]` is the shape of input i of sample
        j, and writes the shapes in `outs`. Without it, each output has the shape of its input.
    batch_processing : bool
        On the CPU, `run_fn` is called once for each batch, with lists of samples.
    blocks, threads_per_block : list of three int
        On the GPU, how the kernel is launched for each sample.
    """
    device = device or infer_device(inputs)
    try:
        outs, ins = _arrays("out", out_types, outs_ndim), _arrays("in", in_types, ins_ndim)
        if len(inputs) != len(ins):
            raise BadValueError(f"`in_types` has {len(ins)} type(s) for {len(inputs)} input(s)")
        kernel: Kernel
        if device == "gpu":
            if batch_processing:
                raise BadValueError("`batch_processing` is only for the CPU")
            grid = _extents("blocks", blocks), _extents("threads_per_block", threads_per_block)
            kernel = CudaKernel(run_fn, *grid)
        elif batch_processing:
            kernel = BatchKernel(run_fn, [array.numba_type() for array in outs + ins])
        else:
            pipeline = scope.current_pipeline()
            threads = 1 if pipeline is None else pipeline._headrace.options.threads
            kernel = SampleKernel(run_fn, [array.numba_type() for array in outs + ins], threads)
        function = _Function(kernel, setup_fn, outs, ins)
    except Error as error:
        raise type(error)(f"{_DISPLAY_NAME}: {error}") from None
    return add_function(
        _DISPLAY_NAME,
        kernel,
        inputs,
        function=function,
        batch_processing=True,
        num_outputs=len(outs),
        device=device,
        **kwargs,
    )


class NumbaFunction:
    """`fn.numba_function` as a class. Each call adds an operator to the current pipeline."""

    def __init__(
        self,
        run_fn: Callable[..., None],
        out_types: Sequence[DALIDataType],
        in_types: Sequence[DALIDataType],
        outs_ndim: Sequence[int],
        ins_ndim: Sequence[int],
        setup_fn: Callable[..., None] | None = None,
        device: str = "cpu",
        batch_processing: bool = False,
        blocks: Sequence[int] | None = None,
        threads_per_block: Sequence[int] | None = None,
        **kwargs: Any,
    ) -> None:
        self.device = device
        self._arguments = {
            "run_fn": run_fn,
            "out_types": out_types,
            "in_types": in_types,
            "outs_ndim": outs_ndim,
            "ins_ndim": ins_ndim,
            "setup_fn": setup_fn,
            "device": device,
            "batch_processing": batch_processing,
            "blocks": blocks,
            "threads_per_block": threads_per_block,
            **kwargs,
        }

    def __call__(self, *inputs: Any, **kwargs: Any) -> Any:
        return numba_function(*inputs, **{**self._arguments, **kwargs})

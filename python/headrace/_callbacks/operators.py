"""`python_function` and its relatives, as functions and as classes."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar

from .. import _native
from .._base.streams import CUDAStream
from .._graph import scope
from .._graph.arguments import convert_arguments
from .._graph.call import call_operator, infer_device
from .._graph.catalog import get_schema
from ..errors import BadTypeError, BadValueError
from ..tensors._sample import TensorCPU
from .function import Arrays, Function, current

_function_ids = itertools.count()


class _NumPyOrCuPy(Arrays):
    def __init__(self) -> None:
        self._streams: dict[int, Any] = {}

    def wrap(self, sample: _native.Tensor) -> Any:
        if sample.gpu_id is None:
            return TensorCPU._wrap(sample).__array__()
        return _cupy().from_dlpack(sample.to_dlpack(False, False))

    def use_stream(self, gpu_id: int) -> tuple[int, AbstractContextManager[Any]]:
        if gpu_id not in self._streams:
            self._streams[gpu_id] = _cupy().cuda.Stream(non_blocking=True)
        return self._streams[gpu_id].ptr, self._streams[gpu_id]


def _cupy() -> Any:
    import importlib

    try:
        return importlib.import_module("cupy")
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "on the GPU, python_function passes CuPy arrays, and CuPy is not installed; "
            "dl_tensor_python_function and torch_python_function do without it"
        ) from None


def _layouts(display_name: str, given: Any, count: int) -> list[str | None]:
    if given is None or isinstance(given, str):
        return [given] * count
    if len(given) > count or not all(isinstance(layout, str | None) for layout in given):
        raise BadValueError(
            f"{display_name}: `output_layouts` must be a str, or a list of at most {count}, "
            f"not {given!r}"
        )
    return [*given, *[None] * (count - len(given))]


def add_function(
    display_name: str,
    arrays: Arrays,
    inputs: Sequence[Any],
    *,
    function: Callable[..., Any],
    batch_processing: bool,
    num_outputs: int = 1,
    output_layouts: str | Sequence[str] | None = None,
    device: str | None = None,
    name: str | None = None,
    preserve: bool = False,
    **kwargs: Any,
) -> Any:
    if not callable(function):
        raise BadTypeError(f"{display_name}: `function` must be callable, not {function!r:.80}")
    schema, number = get_schema("PythonFunction"), next(_function_ids)
    given = {**kwargs, "num_outputs": num_outputs, "function_id": number}
    arguments = convert_arguments(schema, display_name, given)
    layouts = _layouts(display_name, output_layouts, int(num_outputs))
    scope.current_graph().functions[number] = Function(
        function, arrays, bool(batch_processing), layouts
    )
    outputs = call_operator(
        schema,
        display_name,
        inputs,
        arguments,
        device=device or infer_device(inputs),
        name=name,
        preserve=preserve,
    )
    return [] if outputs is None else outputs


def python_function(
    *inputs: Any,
    function: Callable[..., Any],
    num_outputs: int = 1,
    batch_processing: bool = False,
    output_layouts: str | Sequence[str] | None = None,
    device: str | None = None,
    name: str | None = None,
    preserve: bool = False,
    **kwargs: Any,
) -> Any:
    """Calls a Python function with NumPy arrays or, on the GPU, CuPy arrays.

    A pipeline's functions share one thread, and each sees the iterations in order. The operator
    runs even if no output needs it. Its pipeline cannot be serialized.

    Parameters
    ----------
    function : callable
        Takes an array for each input, which it may keep or change, and returns an array or a
        tuple of them. Text comes as a str, and a str that it returns is text.
    num_outputs : int
        The number of results, which may be 0.
    batch_processing : bool
        The function is called once for each batch, with and for lists of samples.
    output_layouts : str or list of str, optional
        One for all outputs, or those of the first ones. The inputs' layouts are not passed on.
    """
    return add_function(
        "fn.python_function",
        _NumPyOrCuPy(),
        inputs,
        function=function,
        num_outputs=num_outputs,
        batch_processing=batch_processing,
        output_layouts=output_layouts,
        device=device,
        name=name,
        preserve=preserve,
        **kwargs,
    )


vars(python_function)["_schema_name"] = "PythonFunction"


def dl_tensor_python_function(
    *inputs: Any,
    function: Callable[..., Any],
    batch_processing: bool = True,
    synchronize_stream: bool = True,
    **kwargs: Any,
) -> Any:
    """`python_function` with DLPack capsules, and by default a batch at a time.

    GPU work must be done on return, or queued on the default stream. The inputs are always
    complete, so `synchronize_stream` changes nothing.
    """
    return add_function(
        "fn.dl_tensor_python_function",
        Arrays(),
        inputs,
        function=function,
        batch_processing=batch_processing,
        **kwargs,
    )


class PythonFunction:
    """`fn.python_function` as a class. Each call adds an operator to the current pipeline."""

    _add: ClassVar[Callable[..., Any]] = python_function

    def __init__(
        self,
        function: Callable[..., Any],
        num_outputs: int = 1,
        device: str | None = None,
        batch_processing: bool = False,
        **kwargs: Any,
    ) -> None:
        self._arguments = {
            "function": function,
            "num_outputs": num_outputs,
            "device": device,
            "batch_processing": batch_processing,
            **kwargs,
        }

    @property
    def device(self) -> str:
        return str(self._arguments["device"] or "cpu")

    @staticmethod
    def current_stream() -> CUDAStream:
        """Within a function on the GPU, the stream whose work the operator waits for."""
        return CUDAStream(current.stream)

    def __call__(self, *inputs: Any, **kwargs: Any) -> Any:
        return type(self)._add(*inputs, **{**self._arguments, **kwargs})


class DLTensorPythonFunction(PythonFunction):
    """`fn.dl_tensor_python_function` as a class."""

    _add = dl_tensor_python_function

    def __init__(
        self,
        function: Callable[..., Any],
        num_outputs: int = 1,
        device: str | None = None,
        synchronize_stream: bool = True,
        batch_processing: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(function, num_outputs, device, batch_processing, **kwargs)

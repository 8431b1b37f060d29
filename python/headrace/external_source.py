"""Inputs whose data comes from Python."""

from typing import Any

from ._callbacks.callback import Callback
from ._callbacks.feeder import Feeder
from ._graph import scope
from ._graph.arguments import convert_arguments
from ._graph.catalog import get_schema
from ._graph.introspection import OpSchema
from ._graph.node import wrap
from ._graph.op_node import OpNode
from .errors import BadValueError, Error

__all__ = ["ExternalSource", "external_source"]

_DISPLAY_NAME = "fn.external_source"


def _per_output(argument: str, value: Any, count: int) -> list[Any]:
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) > count:
        raise BadValueError(
            f"{_DISPLAY_NAME}: `{argument}` has {len(value)} entries for {count} output(s)"
        )
    return [*value, *[None] * (count - len(value))]


def external_source(
    source: Any = None,
    num_outputs: int | None = None,
    *,
    cycle: bool | str | None = None,
    name: str | None = None,
    device: str | None = "cpu",
    layout: Any = None,
    dtype: Any = None,
    ndim: Any = None,
    cuda_stream: Any = None,
    use_copy_kernel: bool | None = None,
    blocking: bool | None = None,
    batch: bool | None = True,
    repeat_last: bool = False,
    parallel: bool | None = None,
    no_copy: bool | None = None,
    prefetch_queue_depth: int | None = None,
    bytes_per_sample_hint: Any = None,
    batch_info: bool | None = None,
    preserve: bool = False,
    **kwargs: Any,
) -> Any:
    """A node whose data comes from `source` or, without one, from `Pipeline.feed_input`.

    A batch is a TensorList, a list of arrays, or one array whose first axis counts the samples.
    It may be shorter than the pipeline's batch size, and on either device. A sample that is a
    str becomes text.

    Parameters
    ----------
    source : callable, iterable or generator function, optional
        Called on the thread that runs the pipeline, ahead by the prefetch depth. A callable takes
        nothing, or the iteration's number in the epoch, a `types.BatchInfo` (with `batch_info`)
        or a `types.SampleInfo` (with `batch=False`). `StopIteration` ends the epoch.
    num_outputs : int, optional
        The source gives tuples of this length, and a list of nodes is returned.
    cycle : "no", "quiet" (or True) or "raise", optional
        Whether an iterable starts over at its end, and whether that ends the epoch.
    name : str, optional
        The name for `feed_input` and `run`.
    device : "cpu" or "gpu"
        Where the node's data is put.
    layout, dtype, ndim : optional
        What the data must have; for several outputs, one value or a list.
    cuda_stream : optional
        The stream that produces GPU data, for arrays that do not say.
    blocking : bool, optional
        An iteration waits to be fed from another thread, instead of failing.
    batch : bool
        If False, the source gives one sample at a time.
    repeat_last : bool
        An iteration that has not been fed takes the last batch again.
    parallel : bool, optional
        Calls `source` in the pipeline's `py_num_workers` processes. They share out the samples of
        a batch, or take whole batches in turn; an iterable stays in one of them.
    prefetch_queue_depth : int, optional
        How many batches those processes make beyond the pipeline's own prefetching. By default
        one or, if they take whole batches, one each.
    no_copy : bool, optional
        Uses the arrays in place. They must not change until their iteration has been returned.
    use_copy_kernel, bytes_per_sample_hint : optional
        Tuning hints of DALI's, which change nothing.
    """
    if parallel and source is None:
        raise BadValueError(f"{_DISPLAY_NAME}: `parallel` needs a `source`")
    if num_outputs is not None and name is not None:
        raise BadValueError(f"{_DISPLAY_NAME}: one `name` cannot serve `num_outputs` inputs")
    if num_outputs is not None and num_outputs < 1:
        raise BadValueError(f"{_DISPLAY_NAME}: `num_outputs` must be positive, not {num_outputs}")
    if source is None and cycle not in (None, False, "no"):
        raise BadValueError(f"{_DISPLAY_NAME}: `cycle` needs a `source`")
    if source is not None and repeat_last:
        raise BadValueError(f"{_DISPLAY_NAME}: `repeat_last` is for inputs without a `source`")
    try:
        batched = batch is None or bool(batch)
        callback = None if source is None else Callback(source, cycle, batched, bool(batch_info))
        if parallel and callback is not None:
            callback.make_parallel(prefetch_queue_depth)
    except Error as error:
        raise type(error)(f"{_DISPLAY_NAME}: {error}") from None

    schema = get_schema("ExternalSource")
    count = num_outputs or 1
    shared = {
        "no_copy": True if parallel and no_copy is None else no_copy,
        "blocking": blocking,
        "repeat_last": repeat_last or None,
        **kwargs,
    }
    layouts = _per_output("layout", layout, count)
    dtypes = _per_output("dtype", dtype, count)
    ranks = _per_output("ndim", ndim, count)
    ops = []
    for i in range(count):
        given = {"layout": layouts[i] or None, "dtype": dtypes[i], "ndim": ranks[i], **shared}
        arguments = convert_arguments(schema, _DISPLAY_NAME, given)
        ops.append(
            OpNode(
                schema,
                _DISPLAY_NAME,
                [],
                arguments,
                device=device or "cpu",
                name=name,
                preserve=preserve,
            )
        )

    names = [op.name for op in ops]
    scope.current_graph().input_names.update(names)
    feeder = Feeder(names, num_outputs is not None, callback, cuda_stream, layouts, batched)
    for op in ops:
        op.feeder = feeder
    scope.current_graph().evaluator.inputs_added(ops)
    nodes = [wrap(op.outputs[0]) for op in ops]
    return nodes[0] if num_outputs is None else nodes


vars(external_source)["_schema_name"] = "ExternalSource"


class ExternalSource:
    """`fn.external_source` as a class. Each argument goes to the constructor or to the call."""

    def __init__(self, source: Any = None, num_outputs: int | None = None, **kwargs: Any) -> None:
        given = {"source": source, "num_outputs": num_outputs, **kwargs}
        self._arguments = {name: value for name, value in given.items() if value is not None}

    @property
    def device(self) -> str:
        return str(self._arguments.get("device", "cpu"))

    @property
    def preserve(self) -> bool:
        return bool(self._arguments.get("preserve"))

    @property
    def schema(self) -> OpSchema:
        return OpSchema("ExternalSource")

    def __call__(self, **kwargs: Any) -> Any:
        given = {name: value for name, value in kwargs.items() if value is not None}
        if repeated := sorted((given.keys() & self._arguments.keys()) - {"name"}):
            raise BadValueError(
                f"ops.ExternalSource: argument `{repeated[0]}` was given to the constructor too"
            )
        return external_source(**{**self._arguments, **given})

"""A pipeline as a `tf.data.Dataset`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from ..._base.checks import optional_integer, positive_integer
from ..._base.devices import cpu_is_forced
from ..._base.origin import warn
from ...errors import BadTypeError, BadValueError
from ...pipeline import Pipeline
from ...pipeline._definition import Parts
from ._arrays import Declared
from ._elements import resumable, streamed
from ._inputs import make_feeds


def dataset_compatible_tensorflow() -> bool:
    """Whether the TensorFlow that is installed can run the data sets."""
    return tuple(map(int, tf.__version__.split(".")[:2])) >= (2, 9)


dataset_inputs_compatible_tensorflow = dataset_compatible_tensorflow
dataset_distributed_compatible_tensorflow = dataset_compatible_tensorflow


def dataset_options() -> Any:
    """The `tf.data.Options` of the data sets. A pipeline prefetches by itself."""
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    options.autotune.enabled = False
    return options


def _either(name: str, value: Any, old: Any) -> Any:
    if old is None:
        return value
    if value is not None:
        raise BadValueError(f"`{name}` is an old name of `output_{name}`; give only one")
    warn(f"`{name}` is an old name of `output_{name}`")
    return old


def _declared(dtypes: Any, shapes: Any) -> list[Declared]:
    if isinstance(dtypes, tf.DType):
        dtypes, shapes = [dtypes], [shapes]
    if not isinstance(dtypes, tuple | list) or not all(isinstance(t, tf.DType) for t in dtypes):
        raise BadTypeError(f"`output_dtypes` must be a tf.DType or a tuple of them, not {dtypes!r}")
    if shapes is None:
        shapes = [None] * len(dtypes)
    if not isinstance(shapes, tuple | list) or len(shapes) != len(dtypes):
        raise BadValueError(f"`output_shapes` needs {len(dtypes)} shape(s), got {shapes!r}")
    return list(map(Declared, dtypes, map(tf.TensorShape, shapes)))


def _refuse_hidden_copies(parts: Parts) -> None:
    """In a graph, TensorFlow's device is known only if a `tf.device` names it."""
    is_on_cpu = tf.DeviceSpec.from_string(tf.add(0.0, 0.0).device).device_type == "CPU"
    on_gpu = [i for i, node in enumerate(parts.outputs) if node.device == "gpu"]
    if is_on_cpu and on_gpu and not cpu_is_forced():
        raise BadValueError(
            f"output {on_gpu[0]} is on the GPU, but TensorFlow places the data set on the CPU; "
            "`fail_on_device_mismatch=False` allows that"
        )


class DALIDatasetWithInputs(tf.data.Dataset):  # type: ignore[misc]
    """A `DALIDataset` whose pipeline may have external sources. It ends when one of them does.

    `input_datasets` has a `tf.data.Dataset` of samples, or an `Input`, under the name of each
    external source that has no `source`. Iterators over a pipeline with inputs cannot be saved.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        output_dtypes: Any = None,
        output_shapes: Any = None,
        fail_on_device_mismatch: bool = True,
        *,
        input_datasets: Mapping[str, Any] | None = None,
        batch_size: int = 1,
        num_threads: int = 4,
        device_id: int | None = 0,
        exec_separated: bool = False,
        exec_dynamic: bool = False,
        prefetch_queue_depth: int = 2,
        cpu_prefetch_queue_depth: int = 2,
        gpu_prefetch_queue_depth: int = 2,
        dtypes: Any = None,
        shapes: Any = None,
    ) -> None:
        if not isinstance(pipeline, Pipeline):
            raise BadTypeError(f"`pipeline` must be a Pipeline, not {pipeline!r:.80}")
        parts = pipeline._headrace_parts()
        declared = _declared(
            _either("dtypes", output_dtypes, dtypes), _either("shapes", output_shapes, shapes)
        )
        if fail_on_device_mismatch:
            _refuse_hidden_copies(parts)
        if exec_separated:
            prefetch_queue_depth = max(cpu_prefetch_queue_depth, gpu_prefetch_queue_depth)
        depth = positive_integer("prefetch_queue_depth", prefetch_queue_depth)
        options = pipeline._headrace.options._replace(
            max_batch_size=positive_integer("batch_size", batch_size),
            num_threads=positive_integer("num_threads", num_threads),
            device_id=optional_integer("device_id", device_id),
            cpu_queue_size=depth,
            gpu_queue_size=depth,
        )
        first = pipeline._headrace.checkpoint

        def start(checkpoint: bytes | None) -> Pipeline:
            return Pipeline._headrace_from(parts.with_new_sources(), options, checkpoint or first)

        with tf.device("/cpu:0"):
            feeds = make_feeds({} if input_datasets is None else input_datasets, parts, batch_size)
            if len(declared) != len(parts.outputs):
                raise BadValueError(
                    f"`output_dtypes` has {len(declared)} type(s) "
                    f"for {len(parts.outputs)} output(s)"
                )
            if options.enable_checkpointing and not parts.feeders:
                elements = resumable(start, declared)
            else:
                elements = streamed(start, feeds, declared)
            self._elements = elements.with_options(dataset_options())
            super().__init__(self._elements._variant_tensor)

    def _inputs(self) -> list[Any]:
        return [self._elements]

    @property
    def element_spec(self) -> Any:
        return self._elements.element_spec


class DALIDataset(DALIDatasetWithInputs):
    """An endless data set whose elements are tuples, with a tensor for each output of a pipeline.

    Each iterator runs a copy of the pipeline from its start. With `enable_checkpointing` on the
    pipeline, a `tf.train.Checkpoint` saves an iterator's place.

    Parameters
    ----------
    pipeline : Pipeline
    output_dtypes : tf.DType or tuple of them
    output_shapes : shape or tuple of them, optional
        With the batch axis, and None for what may vary. Axes of extent 1 may be left out.
    batch_size, num_threads, device_id, prefetch_queue_depth
        These replace the pipeline's own, also when they are not given.
    exec_separated, cpu_prefetch_queue_depth, gpu_prefetch_queue_depth
        With the first, the larger of the others is the depth.
    fail_on_device_mismatch : bool
        Refuses outputs on the GPU if TensorFlow places the data set on the CPU.
    exec_dynamic : bool
        A tuning hint of DALI's.
    dtypes, shapes
        Old names of `output_dtypes` and `output_shapes`.
    """

    def __init__(self, pipeline: Pipeline, *args: Any, **kwargs: Any) -> None:
        hint = "use `experimental.DALIDatasetWithInputs`"
        if "input_datasets" in kwargs:
            raise BadTypeError(f"a DALIDataset takes no `input_datasets`; {hint}")
        if isinstance(pipeline, Pipeline) and pipeline._headrace_parts().feeders:
            raise BadValueError(f"the pipeline of a DALIDataset has no external sources; {hint}")
        super().__init__(pipeline, *args, **kwargs)

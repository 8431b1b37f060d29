"""Runs a pipeline as a stage of a Ray Data job."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import BadValueError
from ..pipeline import Pipeline
from ._output_map import check_order

__all__ = ["map_pipeline"]


def _as_sample(value: Any) -> Any:
    if isinstance(value, str):
        return value
    return np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)


def _as_column(batch: Any) -> Any:
    batch = batch.as_cpu()
    if batch._handle.is_text:
        return np.array(batch.as_strings(), object)
    if batch.is_dense_tensor():
        return np.asarray(batch.as_tensor())
    column = np.empty(len(batch), object)
    for i, sample in enumerate(batch):
        column[i] = np.asarray(sample)
    return column


class _Stage:
    """Lives in an actor, with one pipeline for all of that actor's batches."""

    def __init__(
        self,
        make_pipeline: Callable[..., Pipeline],
        options: Mapping[str, Any],
        inputs: Mapping[str, str],
        outputs: Sequence[str],
    ) -> None:
        self._pipeline = make_pipeline(**options)
        self._inputs, self._outputs = inputs, outputs

    def __call__(self, rows: dict[str, Any]) -> dict[str, Any]:
        if missing := [column for column in self._inputs.values() if column not in rows]:
            raise BadValueError(f'there is no column "{missing[0]}" among {", ".join(rows)}')
        fed = {name: list(map(_as_sample, rows[column])) for name, column in self._inputs.items()}
        columns = dict(zip(self._outputs, map(_as_column, self._pipeline.run(**fed)), strict=True))
        kept = {name: rows[name] for name in rows if name not in self._inputs.values()}
        return kept | columns


def map_pipeline(
    dataset: Any,
    make_pipeline: Callable[..., Pipeline],
    *,
    inputs: Mapping[str, str],
    outputs: Sequence[str],
    batch_size: int = 64,
    num_threads: int = 1,
    actors: int = 1,
    **ray_options: Any,
) -> Any:
    """Returns `dataset` with its input columns replaced by the pipeline's outputs.

    Parameters
    ----------
    dataset : ray.data.Dataset
    make_pipeline : callable
        A `pipeline_def` function; each actor calls it with `batch_size` and `num_threads`. Give it
        no seed, or all actors will draw the same numbers.
    inputs : dict
        For each external source's name, the column that feeds it. Bytes arrive as uint8,
        and strings as text.
    outputs : list of str
        A column name for each output.
    actors : int
        How many pipelines run side by side. Each reserves `num_threads` CPUs.
    **ray_options
        For `Dataset.map_batches`, such as `num_gpus=1`.
    """
    import ray.data

    options = {"batch_size": batch_size, "num_threads": num_threads}
    trial = make_pipeline(**options)  # so that mistakes show here and not in an actor
    if trial.num_outputs != len(outputs):
        raise BadValueError(f"`outputs` has {len(outputs)} names for {trial.num_outputs} outputs")
    check_order("outputs", outputs, trial._headrace.output_names)
    if trial._headrace.options.on_error == "skip":
        raise BadValueError('on_error="skip" would part the outputs from the other columns')
    return dataset.map_batches(
        _Stage,
        fn_constructor_args=(make_pipeline, options, dict(inputs), list(outputs)),
        batch_size=batch_size,
        batch_format="numpy",
        compute=ray.data.ActorPoolStrategy(size=actors),
        **{"num_cpus": num_threads, **ray_options},
    )

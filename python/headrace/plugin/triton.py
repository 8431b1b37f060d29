"""For model repositories of the Triton inference server."""

from collections.abc import Callable
from typing import Any, TypeVar

from ..errors import BadTypeError

__all__ = ["autoserialize"]

_Factory = TypeVar("_Factory", bound=Callable[..., Any])


def autoserialize(dali_pipeline: _Factory) -> _Factory:
    """Marks the `pipeline_def` of a model's `dali.py` that the server is to serialize and load."""
    if not getattr(dali_pipeline, "_is_pipeline_def", False):
        raise BadTypeError("`autoserialize` must be placed above a `pipeline_def` decorator")
    dali_pipeline._is_autoserialize = True  # type: ignore[attr-defined]
    return dali_pipeline

"""Makes augmentations of functions."""

import functools
from collections.abc import Callable
from typing import Any, overload

from numpy.typing import ArrayLike

from ..._graph.node import DataNode
from ...errors import BadTypeError
from ._augmentation import Augmentation, MagnitudeRange

__all__ = ["augmentation"]

Function = Callable[..., DataNode]


@overload
def augmentation(function: Function, **settings: Any) -> Augmentation: ...
@overload
def augmentation(function: None = None, **settings: Any) -> Callable[[Function], Augmentation]: ...


def augmentation(  # type: ignore[misc]
    function: Function | None = None,
    *,
    mag_range: MagnitudeRange | None = None,
    randomly_negate: bool | None = None,
    mag_to_param: Callable[[float], ArrayLike] | None = None,
    param_device: str | None = None,
    name: str | None = None,
    augmentation_cls: type[Augmentation] | None = None,
) -> Any:
    """A decorator for `function(data, parameter, **options)`, so that policies can use it.

    Parameters
    ----------
    mag_range : pair of numbers or NumPy array, optional
        The first and last magnitude, or all of them. Without it, the parameter is None.
    randomly_negate : bool
        Half of the samples get the negative of the magnitude.
    mag_to_param : callable, optional
        Turns a magnitude into the parameter, a number or an array. It runs while the graph is
        defined, once for each magnitude.
    param_device : str
        Where the parameter is put: "cpu", "gpu", or "auto" for where the data is.
    name : str, optional
        By default the function's.
    augmentation_cls : type, optional
        A subclass of `Augmentation` to make.
    """
    settings: dict[str, Any] = {
        "mag_range": mag_range,
        "randomly_negate": randomly_negate,
        "mag_to_param": mag_to_param,
        "param_device": param_device,
        "name": name,
    }
    if function is None:
        return functools.partial(augmentation, augmentation_cls=augmentation_cls, **settings)
    if isinstance(function, Augmentation):
        raise BadTypeError(
            f"{function.name} is an augmentation already; use its method `augmentation`"
        )
    return (augmentation_cls or Augmentation)(function, **settings)

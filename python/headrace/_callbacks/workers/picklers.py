"""Carries sources to workers that were not forked."""

import importlib
import pickle
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from ...errors import BadTypeError
from ..callback import Callback


def _dump_by_name_or_value(value: Any) -> bytes:
    """By name where that works: by value, a function takes copies of the globals that it uses."""
    main = sys.modules["__main__"]
    if hasattr(main, "__file__"):  # or else a worker could not import it, as in a notebook
        try:
            return pickle.dumps(value)
        except (pickle.PicklingError, AttributeError):
            pass
    return importlib.import_module("cloudpickle").dumps(value)  # type: ignore[no-any-return]


class Pickler:
    """From `py_callback_pickler`: None, or a module, perhaps with options for its functions."""

    def __init__(self, given: Any) -> None:
        parts = list(given) if isinstance(given, tuple | list) else [given]
        module: Any = parts[0] if parts else None
        dump_options, load_options = [*parts[1:], None, None][:2]
        self._dump_options, self._load_options = dump_options or {}, load_options or {}
        self._dumps: Callable[..., bytes] = _dump_by_name_or_value
        self._loader: Any = "pickle"
        if given is None:
            return
        if len(parts) > 3 or not (hasattr(module, "dumps") and hasattr(module, "loads")):
            raise BadTypeError(
                "`py_callback_pickler` must have `dumps` and `loads`, or be a tuple of such a "
                f"module and the keyword arguments for those two, not {given!r}"
            )
        self._dumps = module.dumps
        self._loader = module.__name__ if isinstance(module, ModuleType) else module

    def pickle(self, callbacks: Sequence[Callback]) -> bytes:
        try:
            data = self._dumps([callback.arguments for callback in callbacks], **self._dump_options)
        except Exception as error:
            raise BadTypeError(
                f"a parallel external source cannot be pickled for its workers: {error}; "
                'py_start_method="fork" needs no pickling'
            ) from error
        return pickle.dumps((self._loader, self._load_options, data))


def unpickle(pickled: Any) -> list[Callback]:
    loader, options, data = pickle.loads(pickled)
    module = importlib.import_module(loader) if isinstance(loader, str) else loader
    return [Callback(*arguments) for arguments in module.loads(data, **options)]

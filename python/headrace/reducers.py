"""Pickling of functions that cannot be imported by their names."""

import cloudpickle

__all__ = ["DaliCallbackPickler"]


class DaliCallbackPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Stores the code of lambdas, of local functions and of those under `pickle_by_value`."""

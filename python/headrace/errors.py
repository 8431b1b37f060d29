"""The exceptions that Headrace raises.

Each is a `RuntimeError`, which is what DALI raises for most failures, and also the built-in
exception that says more.
"""

__all__ = [
    "BadTypeError",
    "BadValueError",
    "CudaError",
    "Error",
    "InternalError",
    "MissingFileError",
    "OutOfMemoryError",
    "OutOfRangeError",
    "ReadError",
    "UnknownNameError",
]


class Error(RuntimeError):
    """A request that cannot be met, such as decoding a damaged file."""


class BadValueError(Error, ValueError):
    """An argument has the right type and a bad value."""


class BadTypeError(Error, TypeError):
    """An argument has the wrong type."""


class BadTypeOrValueError(BadTypeError, BadValueError):
    """For faults that DALI, or an earlier release, reports as the other of the two."""


class AssertedValueError(BadValueError, AssertionError):
    """For bad values that DALI checks with `assert`."""


class AssertedTypeError(BadTypeError, AssertionError):
    """For bad types that DALI checks with `assert`."""


class UnknownNameError(Error, KeyError):
    """No argument, input or reader has that name."""

    __str__ = Exception.__str__  # KeyError would quote the message


class OutOfRangeError(Error, IndexError):
    """An index is past the end, or an input has not been fed."""


class MissingFileError(FileNotFoundError, Error):
    """There is no such file or folder."""


class ReadError(OSError, Error):
    """The file is there but cannot be read."""


class OutOfMemoryError(Error, MemoryError):
    """Host or GPU memory has run out."""


class CudaError(Error):
    """There is no driver or no such GPU, or a CUDA call failed."""


class InternalError(Error):
    """A bug in Headrace."""


# The native module indexes this with an ErrorKind.
_BY_KIND = (
    Error,
    BadValueError,
    BadTypeError,
    UnknownNameError,
    OutOfRangeError,
    MissingFileError,
    ReadError,
    OutOfMemoryError,
    CudaError,
    InternalError,
    ReadError,
)

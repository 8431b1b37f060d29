"""Why a sample could not be loaded, in a form that crosses between processes."""

import errno
import pickle
from contextlib import suppress
from typing import NamedTuple

from .._base.origin import describe_exception
from ..errors import Error, UnknownNameError

# The system's faults, which would not make a sample bad. Unlike a reader's, they leave out the
# network's: a data set of links has dead ones.
_SYSTEM_ERRORS = {errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO, errno.ESTALE, errno.ENOSPC}


class Failure(NamedTuple):
    kind: type[Exception]
    cause: str  # perhaps with a traceback after its first line
    can_be_skipped: bool = True

    @staticmethod
    def of(error: Exception) -> "Failure":
        kind: type[Exception] = Error
        with suppress(Exception):
            if not isinstance(error, StopIteration):  # which would end the caller's loop
                kind = pickle.loads(pickle.dumps(type(error)))
        is_systems_fault = (
            isinstance(error, MemoryError) or getattr(error, "errno", 0) in _SYSTEM_ERRORS
        )
        cause = str(error) if isinstance(error, Error) else describe_exception(error)
        return Failure(kind, cause, not is_systems_fault)

    def error(self, subject: str) -> Exception:
        message = f"{subject}: {self.cause}"
        with suppress(Exception):  # its class may need other arguments, or show none
            if message in str(error := self.kind(message)):
                return error
        return (UnknownNameError if issubclass(self.kind, KeyError) else Error)(message)

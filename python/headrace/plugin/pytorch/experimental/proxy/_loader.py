"""A DataLoader that keeps the server's pipeline busy ahead of the training loop."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

import torch.utils.data

from .....errors import BadTypeError
from ._server import DALIServer


class _Iterator:
    def __init__(self, batches: Any, server: DALIServer) -> None:
        self._batches, self._server = batches, server
        self._ahead: deque[Callable[[], Any] | Exception] = deque()
        self._has_ended = False

    def __iter__(self) -> _Iterator:
        return self

    def __len__(self) -> int:
        return len(self._batches)

    def __next__(self) -> Any:
        while not self._has_ended and len(self._ahead) < self._server._pipe._headrace.options.depth:
            try:
                self._ahead.append(self._server._submit(next(self._batches)))
            except StopIteration:
                self._has_ended = True
            except Exception as error:  # it is raised in its turn
                self._ahead.append(error)
                break
        if not self._ahead:
            raise StopIteration
        oldest = self._ahead.popleft()
        if isinstance(oldest, Exception):
            raise oldest
        return oldest()


class DataLoader(torch.utils.data.DataLoader):  # type: ignore[misc]
    """PyTorch's DataLoader with a `DALIServer` before its arguments. Its batches hold tensors."""

    def __init__(self, dali_server: DALIServer, *args: Any, **kwargs: Any) -> None:
        if not isinstance(dali_server, DALIServer):
            raise BadTypeError(f"`dali_server` must be a DALIServer, not {dali_server!r:.80}")
        super().__init__(*args, **kwargs)
        self.dali_server = dali_server

    def __iter__(self) -> _Iterator:
        return _Iterator(super().__iter__(), self.dali_server)

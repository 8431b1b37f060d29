"""Shows how much of a training loop's time goes to loading data."""

import itertools
import json
import os
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ... import _native
from ..._base.checks import positive_integer
from ...errors import Error

__all__ = ["LoaderEvaluator"]

_Path = str | os.PathLike[str]


class LoaderEvaluator:
    """Wraps any data loader. Time an epoch in each mode: the difference is what loading costs.

    Args:
        dataloader: An iterable of batches. For "replay" it must have a length.
        mode: "log" passes the batches on and times the wait for each. "replay" repeats a few
            batches for as many steps as the loader has, and so takes no time to load.
        num_cached_batches: How many batches "replay" loads, which it does at once.
        metrics_file: Where `save_metrics` writes by default.
    """

    def __init__(
        self,
        dataloader: Any,
        mode: str = "log",
        num_cached_batches: int = 20,
        metrics_file: _Path | None = None,
    ) -> None:
        if mode not in ("log", "replay"):  # DALI takes any other word for "log"
            warnings.warn(f'`mode` is {mode!r}, not "log" or "replay"; it will log', stacklevel=2)
        self.dataloader, self.mode, self.metrics_file = dataloader, mode, metrics_file
        self.num_cached_batches = positive_integer("num_cached_batches", num_cached_batches)
        self.cached_batches: list[Any] = []
        self.batch_times: list[float] = []
        self._total_time = 0.0
        if mode == "replay":
            self.cached_batches += itertools.islice(dataloader, self.num_cached_batches)

    @property
    def cache_ready(self) -> bool:
        return bool(self.cached_batches)

    def __len__(self) -> int:
        return len(self.dataloader)

    def __iter__(self) -> Iterator[Any]:
        if self.mode != "replay":
            return self._timed(self.dataloader)
        if not self.cache_ready:
            raise Error("there is nothing to replay: the loader gave no batches")
        return self._timed(itertools.islice(itertools.cycle(self.cached_batches), len(self)))

    def _timed(self, batches: Iterable[Any]) -> Iterator[Any]:
        self.batch_times = []
        asked = began = time.perf_counter()
        for batch in batches:
            now = time.perf_counter()
            self.batch_times.append(now - asked)
            self._total_time = now - began  # for a loop that ends early
            yield batch
            asked = time.perf_counter()
        self._total_time = time.perf_counter() - began

    def get_metrics(self) -> dict[str, Any]:
        """Those of the latest loop, in seconds. They are empty before its first batch.

        A batch's time is the wait for it. "total_time" also has the loop's own work.
        """
        times = self.batch_times
        if not times:
            return {}
        return {
            "mode": self.mode,
            "total_batches": len(times),
            "total_time": self._total_time,
            "avg_batch_time": sum(times) / len(times),
            "min_batch_time": min(times),
            "max_batch_time": max(times),
            "batch_times": list(times),
            "cached_batches": len(self.cached_batches),
            "cache_ready": self.cache_ready,
        }

    def save_metrics(self, filename: _Path | None = None) -> None:
        """Writes `get_metrics()` as JSON, to `filename` or else to `metrics_file`."""
        path = self.metrics_file if filename is None else filename
        if path is None:
            warnings.warn("nothing is saved without a `filename` or `metrics_file`", stacklevel=2)
            return
        _native.write_file_atomically(path, json.dumps(self.get_metrics(), indent=2).encode())

    def print_summary(self) -> None:
        """Prints the loader's size, and the times of the latest loop."""
        rows: dict[str, Any] = {"Mode": self.mode}
        parts: Any = {
            "Samples": getattr(self.dataloader, "dataset", None),
            "Batches": self.dataloader,
        }
        for label, part in parts.items():
            with suppress(TypeError):  # it has no length
                rows[label] = len(part)
        if self.cache_ready:
            rows["Cached batches"] = len(self.cached_batches)
        if metrics := self.get_metrics():
            rows["Latest loop"] = f"{metrics['total_batches']} batches in {self._total_time:.2f} s"
            low, mean, high = (metrics[f"{key}_batch_time"] * 1000 for key in ("min", "avg", "max"))
            rows["Wait for a batch"] = f"{mean:.1f} ms on average, from {low:.1f} to {high:.1f}"
            rows["Time spent waiting"] = f"{sum(self.batch_times) / self._total_time:.0%}"
        print(*(f"{label}: {value}" for label, value in rows.items()), sep="\n")

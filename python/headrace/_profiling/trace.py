"""Traces in Chrome's JSON format, which Perfetto opens."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from .. import _native
from .._base.origin import warn
from .._base.text import plain
from .pace import Pace

SIGNATURE = b'{"otherData": {"generator": "headrace"'


class Recording:
    """Of one pipeline, from now until `finish`."""

    def __init__(self, profiler: _native.Profiler, pace: Pace) -> None:
        self._profiler, self._pace = profiler, pace
        profiler.start_trace()
        pace.spans = []

    def finish(self, process: int = 1) -> list[dict[str, Any]]:
        recorded = self._profiler.stop_trace()
        spans, tracks, dropped = recorded["spans"], recorded["tracks"], recorded["dropped"]
        own, self._pace.spans = self._pace.spans or [], None
        if dropped:
            warn(f"the trace is full, and lacks its last {dropped:,} events")

        def naming(kind: str, track: int, name: str) -> dict[str, Any]:
            return {"ph": "M", "name": kind, "pid": process, "tid": track, "args": {"name": name}}

        def event(name: str, track: int, start: int, length: int, **args: int) -> dict[str, Any]:
            times = {"ts": start / 1e3, "dur": length / 1e3}
            return {"ph": "X", "name": name, "pid": process, "tid": track, **times, "args": args}

        names = {name: plain(name) for name in {span["name"] for span in spans}}
        events = [naming("process_name", 1, f"pipeline {process}")]
        for track, name in enumerate(["consumer", *_numbered(tracks)], 1):
            events.append(naming("thread_name", track, name))
        events += (event(name, 1, start, end - start) for name, start, end in own)
        for span in spans:
            which = {key: span[key] for key in ("batch", "sample") if span[key] >= 0}
            name, track = names[span["name"]], span["track"] + 2
            events.append(event(name, track, span["start"], span["duration"], **which))
        return events


def _numbered(names: Sequence[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield f"{name} {seen[name]}"


def as_json(events: Sequence[dict[str, Any]]) -> bytes:
    about = {"generator": "headrace", "version": _native.version}
    return json.dumps({"otherData": about, "traceEvents": events}).encode()

"""Decodes samples, and sums up what was found."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ... import _native
from ..._base.text import plain
from ...errors import Error, ReadError
from .. import _endings
from .reading import Sample

_JSON_NAMES = {"audio": "sound"}  # as released; programs read it
_LONG_GOP = 64  # frames, from which on decoding up to a clip costs more than the clip
_RARE_KINDS = {
    "JPEG": "JPEG that is CMYK, arithmetic or otherwise unusual",
    "PNG": "PNG that is interlaced, huge or otherwise unusual",
}
_LISTED = 20  # lines of a long list in the text report


class Finding(NamedTuple):
    format: str = ""
    width: int = 0
    height: int = 0
    suits_gpu: bool = True
    failure: str | None = None
    frames: int = 0
    gop: int = 0  # the longest run of frames from one key frame to the next


def _inspect_video(content: _native.Tensor) -> Finding:
    facts = _native.describe_video(content, True)
    frames = len(memoryview(facts["times"]).cast("d")) - 1
    gop = max(b - a for a, b in itertools.pairwise([0, *facts["key_frames"], frames]))
    name, suits_gpu = f"{facts['codec']} video", facts["codec"] in ("H.264", "HEVC")
    return Finding(name, facts["width"], facts["height"], suits_gpu, frames=frames, gop=gop)


def inspect(sample: Sample) -> Finding:
    """Releases the GIL."""
    try:
        if _endings.ending_of(sample.source_info) in _endings.AUDIO:
            _native.inspect_audio(sample.content)
            return Finding("audio")
        if _native.looks_like_video(sample.content):
            return _inspect_video(sample.content)
        return Finding(*_native.inspect_image(sample.content))
    except ReadError:
        raise  # the bytes are in memory, so the system has failed and not the sample
    except Error as error:
        return Finding(failure=str(error))


def _spread(counts: Counter[int]) -> dict[str, int] | None:
    if not counts:
        return None
    values = sorted(counts.elements())
    return {"min": values[0], "median": values[len(values) // 2], "max": values[-1]}


class Report:
    def __init__(self, samples: int, warnings: list[str]) -> None:
        self._samples, self._warnings = samples, warnings
        self._bytes = 0
        self._formats: Counter[str] = Counter()
        self._classes: Counter[str] = Counter()
        self._sizes: dict[str, Counter[int]] = {"width": Counter(), "height": Counter()}
        self._lengths: dict[str, Counter[int]] = {"frames": Counter(), "gop": Counter()}
        self._slow: list[dict[str, str]] = []
        self.bad: list[dict[str, str]] = []

    def add(self, sample: Sample, finding: Finding) -> None:
        self._bytes += sample.content.shape[0] if sample.content.shape else 0
        if finding.failure is not None:
            self.add_bad(sample.source_info, finding.failure)
            return
        self._formats[finding.format] += 1
        if sample.label is not None:
            self._classes[sample.label] += 1
        if finding.width:
            self._sizes["width"][finding.width] += 1
            self._sizes["height"][finding.height] += 1
        if finding.frames:
            self._lengths["frames"][finding.frames] += 1
            self._lengths["gop"][finding.gop] += 1
        if not finding.suits_gpu:
            reason = _RARE_KINDS.get(finding.format, finding.format)
            self._slow.append({"file": sample.source_info, "reason": reason})

    def add_bad(self, source: str, cause: str) -> None:
        self.bad.append({"file": source, "cause": cause})

    def _all_warnings(self) -> Iterator[str]:
        yield from self._warnings
        if count := sum(n for gop, n in self._lengths["gop"].items() if gop > _LONG_GOP):
            yield (
                f"{count:,} video(s) have key frames more than {_LONG_GOP} frames apart, and each "
                "clip is decoded from the one before it; `ffmpeg -g 30` makes such clips faster"
            )

    def as_json(self) -> dict[str, Any]:
        return {
            "samples": self._samples,
            "bytes": self._bytes,
            "formats": {_JSON_NAMES.get(name, name): n for name, n in self._formats.most_common()},
            **{name: _spread(counts) for name, counts in self._sizes.items()},
            **{name: _spread(counts) for name, counts in self._lengths.items() if counts},
            "classes": dict(sorted(self._classes.items(), key=lambda item: (len(item[0]), item))),
            "bad": self.bad,
            "decoded_on_cpu": self._slow,
            "warnings": list(self._all_warnings()),
        }

    def as_text(self) -> str:
        return "\n".join(map(plain, self._lines()))

    def _lines(self) -> Iterator[str]:
        yield f"Samples  {self._samples:,} ({self._bytes / 1e6:,.1f} MB)"
        formats = (f"{name} {count:,}" for name, count in self._formats.most_common())
        yield f"Formats  {', '.join(formats) or 'none'}"
        for name, counts in (self._sizes | self._lengths).items():
            if spread := _spread(counts):
                title = "GOP" if name == "gop" else name.title()
                yield f"{title:8} {{min}} to {{max}}, median {{median}}".format(**spread)
        if ranked := self._classes.most_common():
            (largest, most), (smallest, fewest) = ranked[0], ranked[-1]
            yield (
                f"Classes  {len(ranked):,}, from {fewest:,} samples (label {smallest}) "
                f"to {most:,} (label {largest})"
            )

        yield from (f"Warning  {text}" for text in self._all_warnings())
        yield ""
        yield f"Decoded on the CPU even with a GPU: {len(self._slow):,}"
        yield from (f"  {item['file']}: {item['reason']}" for item in self._slow[:_LISTED])
        if len(self._slow) > _LISTED:
            yield f"  and {len(self._slow) - _LISTED:,} more; --json lists all"
        yield f"Bad: {len(self.bad):,}"
        yield from (f"  {item['file']}: {item['cause']}" for item in self.bad)

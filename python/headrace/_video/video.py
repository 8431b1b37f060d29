"""`headrace.Video`."""

import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import numpy.typing as npt

from .. import _native
from .._base.checks import positive_integer
from .._base.enums import DALIInterpType
from ..errors import BadTypeError, BadValueError
from .graph import Options, decode

_TIME_TOLERANCE = 1e-3  # as the operators have it
_BYTES_AT_ONCE = 256 << 20  # while iterating


class Video:
    """Gives a video's frames by number or by time, as upright RGB in HWC::

        video = headrace.Video("clip.mp4")
        last, clip, pair = video[-1], video[0:64:4], video.at([0.5, 1.5])

    Ask for all frames that you need in one call, since each call decodes from a key frame on. Any
    number of threads may use it at once, and it can be pickled.

    Args:
        source: A path, a URL or a file's bytes.
        size: A height and a width to resize the frames to, as Pillow's bilinear filter does.
        device: Where the frames are: "cpu" or, with PyTorch, a CUDA device.
        framework: "torch" for tensors, or "numpy" for arrays.

    Attributes:
        codec: Such as "H.264".
        width: Of the upright video, without `size`.
        height: Likewise.
        duration: In seconds.
        fps: The mean rate of frames.
        timestamps: When each frame begins, in seconds from the first.
        key_frames: The numbers of the frames from which decoding can start.
        has_audio: Whether the file has an audio track.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | bytes,
        *,
        size: tuple[int, int] | None = None,
        device: Any = "cpu",
        framework: str = "torch",
    ) -> None:
        if framework not in ("torch", "numpy"):
            raise BadValueError(f'`framework` must be "torch" or "numpy", not {framework!r}')
        self._framework, self._gpu_id = framework, _gpu_of(device, framework)
        if size is not None and np.shape(size) != (2,):
            raise BadValueError(f"`size` must be a height and a width, not {size!r}")
        self._size = None if size is None else [positive_integer("size", side) for side in size]

        self._is_path = isinstance(source, str | os.PathLike)
        if isinstance(source, str | os.PathLike):
            self._source = os.fsencode(source)
            facts = _native.describe_video_file(self._source)
        elif isinstance(source, bytes | bytearray | memoryview):
            self._source = bytes(source)
            facts = _native.describe_video(_native.from_buffer(self._source), False)
        else:
            raise BadTypeError(f"expected a path or a file's bytes, got {type(source).__name__}")
        times = np.frombuffer(facts["times"], np.float64)
        self.codec: str = facts["codec"]
        self.width: int = facts["width"]
        self.height: int = facts["height"]
        self.duration = float(times[-1])
        self.timestamps: npt.NDArray[np.float64] = times[:-1]
        self.fps = len(self) / self.duration
        self.key_frames: list[int] = facts["key_frames"]
        self.has_audio: bool = facts["has_audio"]

    def __len__(self) -> int:
        return len(self.timestamps)

    def __repr__(self) -> str:
        size = f"{self.width}x{self.height}"
        return f"<Video: {self.codec}, {size}, {len(self)} frames, {self.duration:.2f} s>"

    def __getitem__(self, index: Any) -> Any:
        """A number gives one frame. A slice, or a list of numbers, gives them stacked."""
        numbers = np.asarray(range(len(self))[index] if isinstance(index, slice) else index)
        if numbers.ndim > 1 or (numbers.size and numbers.dtype.kind not in "iu"):
            raise BadTypeError(f"frames are chosen by whole numbers or a slice, not {index!r:.80}")
        for number in numbers[(numbers < -len(self)) | (numbers >= len(self))]:
            raise IndexError(f"there is no frame {number} among {len(self)}")
        resizing = (("interp_type", DALIInterpType.INTERP_LINEAR), ("match_pillow", True))
        frames = self._decode(
            numbers.astype(np.int64).reshape(-1) % len(self), self._size, resizing
        )
        return frames if numbers.ndim else frames[0]

    def at(self, seconds: Any) -> Any:
        """The frame that is shown at a time or, for a list of times, those frames stacked."""
        times = np.asarray(seconds, np.float64)
        for time in times[~((times >= 0) & (times < self.duration))]:
            raise IndexError(f"there is no frame at {time} s in a video of {self.duration:.3f} s")
        return self[np.searchsorted(self.timestamps, times + _TIME_TOLERANCE, "right") - 1]

    def __iter__(self) -> Iterator[Any]:
        height, width = self._size or (self.height, self.width)
        most = max(1, _BYTES_AT_ONCE // (3 * max(height * width, self.height * self.width)))
        for begin, end in itertools.pairwise(sorted({0, *self.key_frames, len(self)})):
            for start in range(begin, end, most):
                yield from self[start : min(start + most, end)]

    def _decode(self, frames: Any, size: Any, resizing: Options) -> Any:
        inputs = {"source": self._source, "frames": np.asarray(frames, np.int64)}
        if size is not None:
            inputs["size"] = np.array(size, np.float32)
        batch = decode(inputs, self._is_path, self._gpu_id, None if size is None else resizing)
        if self._framework == "numpy":
            return np.asarray(batch[0])
        from ..tensors._torch import Receiver

        return Receiver(None).dense(batch)[0]


def _gpu_of(device: Any, framework: str) -> int | None:
    if str(device) == "cpu":
        return None
    if framework != "torch" or not str(device).startswith("cuda"):
        raise BadValueError(f'`device` must be "cpu" or, with PyTorch, "cuda", not {device!r}')
    from .._transforms.devices import resolve_device

    found = resolve_device(device)
    return None if found is None else found.index

"""Qwen2-VL's video processor. Frames are decoded and resized natively, and it does the rest."""

import os
from typing import Any

import torch
import transformers
from transformers.video_utils import VideoMetadata

from .._video.video import Video
from ..errors import BadTypeError, BadValueError
from .hugging_face import resampling_of


def load(name: str | os.PathLike[str]) -> Any:
    return transformers.AutoVideoProcessor.from_pretrained(name, trust_remote_code=False)


class VideoTranslation:
    def __init__(self, processor: Any) -> None:
        kind = type(processor)
        if kind.__name__ != "Qwen2VLVideoProcessor" or "transformers." not in kind.__module__:
            raise BadTypeError(
                f"{kind.__name__} is not supported; of the video processors, only "
                "Qwen2VLVideoProcessor is"
            )
        self.original = processor
        self._resizing = tuple(resampling_of(processor).items()) if processor.do_resize else ()

    def __call__(self, videos: Any, device: torch.device, **sampling: Any) -> Any:
        values = videos if isinstance(videos, list | tuple) else [videos]
        if not values:
            raise BadValueError("a call needs at least one video")
        clips = [self._frames(Video(value, device=device), sampling) for value in values]
        return self.original(
            clips,
            do_resize=False,
            do_sample_frames=False,
            input_data_format="channels_first",
            return_tensors="pt",
        ).to(device)

    def _frames(self, video: Video, sampling: dict[str, Any]) -> torch.Tensor:
        processor, frames = self.original, range(len(video))
        if sampling or processor.do_sample_frames:
            facts = VideoMetadata(len(video), video.fps, duration=video.duration)
            try:
                frames = processor.sample_frames(facts, **sampling).tolist()
            except ValueError as error:
                raise BadValueError(str(error)) from None
        size = self._resized(len(frames), video) if processor.do_resize else None
        clip: torch.Tensor = video._decode(frames, size, self._resizing)
        return clip.permute(0, 3, 1, 2).contiguous()

    def _resized(self, frames: int, video: Video) -> torch.Size:
        """Its own rule, which differs from version to version, on a tensor without data."""
        processor = self.original
        resized: torch.Tensor = processor.resize(
            torch.empty(1, frames, 3, video.height, video.width, device="meta"),
            size=processor.size,
            resample=processor.resample,
            factor=processor.patch_size * processor.merge_size,
            temporal_factor=processor.temporal_patch_size,
            cap_pixels_per_frame=getattr(processor, "cap_pixels_per_frame", None),
        )
        return resized.shape[-2:]

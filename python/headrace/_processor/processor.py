"""`headrace.Processor`."""

import copy
import os
from typing import Any

import torch

from .._base.checks import positive_integer
from .._base.cores import available_cores
from .._transforms.devices import resolve_device
from .._transforms.table import name_of
from ..errors import BadTypeError, BadValueError, CudaError, Error, OutOfMemoryError
from . import inputs
from .graph import MOST_IMAGES, Graph, draw_keys
from .inputs import ENCODED, Sample
from .transforms import TransformTranslation
from .translation import Translation


def _translate(x: Any) -> Translation:
    is_name = isinstance(x, str | os.PathLike)
    if is_name or any(kind.__module__.startswith("transformers.") for kind in type(x).__mro__):
        from . import hugging_face  # transformers is optional

        return hugging_face.translation_of(hugging_face.load(x) if is_name else copy.deepcopy(x))
    if not name_of(x):
        raise BadTypeError(
            "expected an image processor of transformers, a model's name or folder, or a "
            f"transform of torchvision or timm, got {type(x).__name__}"
        )
    return TransformTranslation(copy.deepcopy(x))


def _checked_device(device: Any) -> torch.device:
    found = resolve_device(device) or torch.device("cpu")
    if found.type not in ("cpu", "cuda"):
        raise BadValueError(f'`device` must be "cpu" or a CUDA device, not {device!r}')
    return found


class Processor:
    """Decodes and preprocesses images for a model, in native code, on the CPU or the GPU::

        processor = headrace.Processor("google/vit-base-patch16-224", device="cuda")
        logits = model(**processor(["cat.jpg", jpeg_bytes])).logits

    Any number of threads may call it at once.

    Args:
        x: An image or video processor of transformers, a model's name or folder, or a transform
            of torchvision or timm. Later changes to it have no effect.
        device: Where the work is done and the results are. By default the CPU.
        num_threads: The native threads, which all calls share. By default, one for each core.
    """

    def __init__(self, x: Any, device: Any = None, *, num_threads: int | None = None) -> None:
        self._device = _checked_device(device)
        self._gpu_id = self._device.index if self._device.type == "cuda" else None
        if num_threads is not None:
            num_threads = positive_integer("num_threads", num_threads)
        self._num_threads = num_threads
        # A video processor, or the name of a model that may have one.
        self._for_videos = x if isinstance(x, str | os.PathLike) else None
        self._takes_images = "VideoProcessor" not in type(x).__name__
        if not self._takes_images:
            self._for_videos = copy.deepcopy(x)
            self._video_translation()
            return
        self._translation = _translate(x)
        self._maker = os.getpid()
        # By process too, since a forked one has none of its parent's threads.
        self._graphs: dict[tuple[int, int], Graph] = {}
        self._graph(ENCODED)

    @property
    def device(self) -> torch.device:
        """Where the results are."""
        return self._device

    def __getstate__(self) -> dict[str, Any]:
        x = self._translation.original if self._takes_images else self._for_videos
        state = {"x": x, "device": self._device, "num_threads": self._num_threads}
        return state | {"for_videos": self._for_videos}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for_videos = state.pop("for_videos", None)
        Processor.__init__(self, **state)
        self._for_videos = for_videos

    def __call__(
        self, images: Any = None, *, videos: Any = None, return_tensors: str = "pt", **others: Any
    ) -> Any:
        """Takes one or a list of paths, files' bytes, Pillow images or uint8 arrays.

        For an image processor it returns a `BatchFeature`. For a transform it returns one tensor
        whose first axis counts the images, or a list if their shapes differ.

        For Qwen2-VL, `videos` takes one or a list of paths, URLs or files' bytes. Then `fps` or
        `num_frames` may choose the frames.
        """
        if not self._takes_images and videos is None:
            images, videos = None, images
        names = () if videos is None else ("fps", "num_frames")
        sampling = {name: others.pop(name) for name in names if name in others}
        if others:
            raise BadTypeError(
                f"a Processor takes no `{next(iter(others))}` when it is called; "
                "it uses the settings of the object that it was made from"
            )
        if return_tensors != "pt":
            raise BadValueError(f'`return_tensors` can only be "pt", not {return_tensors!r}')
        if videos is None:
            return self._process_images(images)
        if images is not None and not self._takes_images:
            raise BadTypeError("a Processor that was made from a video processor takes no images")
        result = self._video_translation()(videos, self._device, **sampling)
        if images is not None:
            result.update(self._process_images(images))
        return result

    def _video_translation(self) -> Any:
        if self._for_videos is None:
            raise BadTypeError("for `videos`, make the Processor from a video processor or a name")
        from . import videos

        if isinstance(self._for_videos, str | os.PathLike):
            self._for_videos = videos.load(self._for_videos)
        return videos.VideoTranslation(self._for_videos)

    def _process_images(self, images: Any) -> Any:
        values = inputs.listed(images)
        if not 0 < len(values) <= MOST_IMAGES:
            raise BadValueError(f"a call takes from 1 to {MOST_IMAGES} images, got {len(values)}")
        translation = self._translation
        samples = [self._load(place, value) for place, value in enumerate(values)]
        keys = draw_keys(len(samples)) if translation.is_random else []
        try:
            outputs = self._run(samples, keys)
        except (CudaError, OutOfMemoryError):
            raise
        except Error:
            outputs = None
        if outputs is None:
            outputs = _gathered(
                [
                    self._run_alone(place, values[place], sample, keys[place : place + 1])
                    for place, sample in enumerate(samples)
                ]
            )
        return translation.result(outputs, samples)

    def _load(self, place: int, value: Any) -> Sample:
        try:
            sample = inputs.load(value, self._translation.convert)
            self._translation.arguments(sample.size)  # refuses a size that cannot be resized
        except (Error, OSError, ValueError, SyntaxError) as error:  # the last is Pillow's
            raise inputs.blame(error, place, value) from None
        return sample

    def _graph(self, channels: int) -> Graph:
        key = os.getpid(), channels
        if graph := self._graphs.get(key):
            return graph
        if self._gpu_id is not None and key[0] != self._maker:
            raise CudaError(
                "this Processor was made for a GPU before the process forked, and CUDA does not "
                'survive a fork; make it afterwards, or start processes with "spawn"'
            )
        threads = self._num_threads or available_cores()
        made = Graph(self._translation, channels, threads, self._gpu_id)
        return self._graphs.setdefault(key, made)

    def _run(self, samples: list[Sample], keys: list[int]) -> Any:
        kinds = {sample.channels for sample in samples}
        if len(kinds) == 1:
            return self._graph(kinds.pop()).run(samples, keys)
        outputs: dict[int, torch.Tensor] = {}
        for channels in kinds:
            places = [i for i, sample in enumerate(samples) if sample.channels == channels]
            own_keys = keys and [keys[i] for i in places]
            results = self._graph(channels).run([samples[i] for i in places], own_keys)
            outputs.update(zip(places, results, strict=True))
        return _gathered([outputs[place] for place in range(len(samples))])

    def _run_alone(self, place: int, value: Any, sample: Sample, keys: list[int]) -> Any:
        """Shows which image of a batch has failed, and gives Pillow a try at it."""
        try:
            try:
                return self._run([sample], keys)[0]
            except (CudaError, OutOfMemoryError):
                raise
            except Error as error:
                if sample.channels != ENCODED:
                    raise
                return self._run([inputs.decode_with_pillow(sample.file, error)], keys)[0]
        except Error as error:
            raise inputs.blame(error, place, value) from None


def _gathered(outputs: list[torch.Tensor]) -> Any:
    return torch.stack(outputs) if len({each.shape for each in outputs}) == 1 else outputs

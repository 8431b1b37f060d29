"""Reads a data set with the reader that training would use, so that both see the same samples."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ... import _native, fn, tfrecord
from ..._base.origin import warn
from ..._loader.loader import Loader
from ...errors import BadValueError, MissingFileError
from ...pipeline import pipeline_def

_IMAGE_ENDINGS = [
    "jpg",
    "jpeg",
    "png",
    "bmp",
    "tif",
    "tiff",
    "webp",
    "ppm",
    "pgm",
    "pbm",
    "pnm",
    "jp2",
]
AUDIO_ENDINGS = ["flac", "ogg", "wav", "mp3", "opus", "oga", "m4a", "aac"]
_ENDINGS = [*_IMAGE_ENDINGS, *AUDIO_ENDINGS]
_BATCH_SIZE = 64


class Sample(NamedTuple):
    source_info: str
    content: _native.Tensor
    label: str | None


def _shard_kind(path: Path) -> str | None:
    if path.suffix == ".tar":
        return "tar"
    # TFRecord files often have no extension, as in train-00000-of-01024.
    is_other = path.suffix[1:].lower() in ("idx", "index", "md", "txt", "json", "html", *_ENDINGS)
    return "tfrecord" if not is_other and ("tfrec" in path.name or "-of-" in path.name) else None


def _shards(paths: Sequence[Path]) -> list[Path]:
    """The paths themselves, or the shards in the one folder; none for other data sets."""
    if len(paths) > 1 or not paths[0].is_dir():
        return list(paths) if len(paths) > 1 or _shard_kind(paths[0]) else []
    entries = sorted(path for path in paths[0].iterdir() if not path.name.startswith("."))
    return [path for path in entries if _shard_kind(path) and path.is_file()]


def _read_folder(folder: Path) -> Any:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    loose = [path.name for path in entries if path.suffix[1:].lower() in _ENDINGS]
    if loose and not any(path.is_dir() for path in entries):
        return fn.readers.file(file_root=folder, files=loose, labels=[0] * len(loose))
    if loose:
        warn(f"left out {len(loose)} file(s) that are in no class folder, such as {loose[0]!r}")
    return fn.readers.file(file_root=folder)


def _read(paths: Sequence[Path], image_feature: str, label_feature: str) -> Any:
    shards = _shards(paths)
    if not shards:
        if paths[0].is_dir():
            return _read_folder(paths[0])
        return fn.readers.file(file_list=paths[0])
    kinds = set(map(_shard_kind, shards))
    if kinds == {"tar"}:
        return fn.readers.webdataset(
            paths=shards, ext=[";".join(_ENDINGS), "cls"], case_sensitive_extensions=False
        )
    if kinds != {"tfrecord"}:
        raise BadValueError("several paths must all be .tar shards, or all TFRecord files")
    features = {
        image_feature: tfrecord.FixedLenFeature((), tfrecord.string, ""),
        label_feature: tfrecord.VarLenFeature(tfrecord.int64, -1),
    }
    record = fn.readers.tfrecord(path=shards, features=features)
    return record[image_feature], record[label_feature]


def _label_text(label: Any) -> str | None:
    """A tar shard holds the label as text."""
    if label.size == 0:
        return None
    return os.fsdecode(label.tobytes()).strip() if label.itemsize == 1 else str(label.flat[0])


class DataSet:
    def __init__(self, paths: Sequence[Path], image_feature: str, label_feature: str) -> None:
        for path in paths:
            if not path.exists():
                raise MissingFileError(f"there is no file or folder {path}")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            pipeline = pipeline_def(lambda: tuple(_read(paths, image_feature, label_feature)))(
                batch_size=_BATCH_SIZE, num_threads=2, on_error="skip", max_skipped=2**31 - 1
            )
            self._loader = Loader(pipeline, rank=0, world_size=1, framework=None)
        self.warnings = [str(each.message) for each in caught]  # of what the reader passes over
        self.size = self._loader.num_samples

    def batches(self) -> Iterator[list[Sample]]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "skipped ")  # the report lists them
            for contents, labels in self._loader:
                yield [
                    Sample(content.source_info(), content._handle, _label_text(labels.at(i)))
                    for i, content in enumerate(contents)
                ]

    def unreadable(self) -> list[tuple[str, str]]:
        """Each with its cause."""
        return [sample[:2] for sample in self._loader.pipeline.skipped_samples()]

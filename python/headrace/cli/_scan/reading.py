"""Reads a data set with the reader that training would use, so that both see the same samples."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from ... import _native, fn, tfrecord
from ..._base.origin import warn
from ..._loader.loader import Loader
from ...errors import BadValueError, MissingFileError
from ...pipeline import pipeline_def
from .. import _endings
from .._endings import ending_of

_NOT_RECORDS = ("idx", "index", "manifest", "md", "txt", "json", "html", *_endings.ALL)
_BATCH_SIZE = 64


class Sample(NamedTuple):
    source_info: str
    content: _native.Tensor
    label: str | None


def _shard_kind(path: str) -> str | None:
    name = PurePath(_native.without_secrets(path)).name
    if name.endswith((".tar", ".tgz", ".tar.gz", ".tar.zst", ".tar.zstd")):
        return "webdataset"
    if name.endswith((".parquet", ".arrow")):
        return ending_of(name)
    # TFRecord files often have no extension, as in train-00000-of-01024.
    is_other = ending_of(name) in _NOT_RECORDS
    return "tfrecord" if not is_other and ("tfrec" in name or "-of-" in name) else None


def _given_kind(path: str) -> str | None:
    """In a folder, a manifest would only repeat its shards."""
    is_manifest = ending_of(_native.without_secrets(path)) == "manifest"
    return _native.manifest_format(path) if is_manifest else _shard_kind(path)


def _is_folder(path: str) -> bool:
    return (
        ending_of(_native.without_secrets(path)) == "zip"
        or _native.kind_of_path(path) == "directory"
    )


def _visible(folder: str) -> dict[str, str]:
    """Each name with its kind."""
    entries = sorted(_native.list_folder(folder).items())
    return {name: kind for name, kind in entries if not name.startswith(".")}


def _samples_among(names: Iterable[str]) -> list[str]:
    """A few videos do not belong to a set of images or audio, whose reader passes over them."""
    known = [name for name in names if ending_of(name) in _endings.ALL]
    others = [name for name in known if ending_of(name) not in _endings.VIDEOS]
    return others if 2 * len(others) > len(known) else known


def _read_folder(folder: str, entries: dict[str, str]) -> Any:
    loose = _samples_among(entries)
    if loose and "directory" not in entries.values():
        return fn.readers.file(file_root=folder, files=loose, labels=[0] * len(loose))
    if loose:
        warn(f"left out {len(loose)} file(s) that are in no class folder, such as {loose[0]!r}")
    classes = (name for name, kind in entries.items() if kind == "directory")
    names = next(filter(None, (_visible(_native.join_path(folder, c)) for c in classes)), {})
    if any(ending_of(name) in _endings.VIDEOS for name in _samples_among(names)):
        return fn.readers.file(file_root=folder, file_filters=[f"*.{e}" for e in _endings.ALL])
    return fn.readers.file(file_root=folder)


def _read(paths: Sequence[str], image_feature: str | None, label_feature: str | None) -> Any:
    shards = list(paths)
    if len(paths) == 1 and _is_folder(paths[0]):
        entries = _visible(paths[0])
        names = [name for name, kind in entries.items() if kind == "file" and _shard_kind(name)]
        if not names:
            return _read_folder(paths[0], entries)
        shards = [_native.join_path(paths[0], name) for name in names]
    elif all(ending_of(_native.without_secrets(path)) in _endings.VIDEOS for path in paths):
        return fn.readers.file(files=shards, labels=[0] * len(shards))
    elif len(paths) == 1 and not _given_kind(paths[0]):
        return fn.readers.file(file_list=paths[0])
    kinds = set(map(_given_kind, shards))
    if kinds == {"webdataset"}:
        return fn.readers.webdataset(
            paths=shards, ext=[";".join(_endings.ALL), "cls"], case_sensitive_extensions=False
        )
    if kinds == {"mxnet"}:
        return fn.readers.mxnet(path=shards)
    if kinds in ({"parquet"}, {"arrow"}):
        reader = fn.readers.parquet if kinds == {"parquet"} else fn.readers.arrow
        columns = [image_feature or "image", *filter(None, [label_feature])]
        nodes = reader(paths=shards, columns=columns, missing="empty")
        return nodes if label_feature else (nodes, fn.zeros(shape=[0]))
    if kinds != {"tfrecord"}:
        raise BadValueError(
            "several paths must all be .tar shards, or all TFRecord, Parquet or Arrow files"
        )
    image_feature = image_feature or "image/encoded"
    label_feature = label_feature or "image/class/label"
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
    return (
        os.fsdecode(label.tobytes()).strip()
        if label.itemsize == label.ndim == 1
        else str(label.flat[0])
    )


class DataSet:
    def __init__(
        self, given: Sequence[str], image_feature: str | None, label_feature: str | None
    ) -> None:
        paths = [path for pattern in given for path in _native.expand_pattern(pattern)]
        paths = [path if "://" in path else str(PurePath(path)) for path in paths]
        for path in paths:
            # Of a URL, the reader can say more.
            if "://" not in path and not os.path.exists(path):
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

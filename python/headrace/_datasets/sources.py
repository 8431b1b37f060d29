"""Knows some data sets well enough to read their images natively."""

import bisect
import os
import sys
from collections.abc import Sequence
from typing import Any

from .._transforms import forms, targets
from .._transforms.table import snapshot


def _defined_by(function: Any, module: str, name: str) -> bool:
    """A subclass is known for as long as it keeps the method that loads."""
    found = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
    return found == (module, name)


class Source:
    """Any data set, which gives its items itself. Subclasses leave the image encoded."""

    description = "in Python"
    runs_python = True  # the user's, which belongs in worker processes
    gives_encoded = False
    has_targets = False  # which the transforms get along with the image
    upright = False
    image_keys: Sequence[Any] = ()  # where the items' form does not tell
    first_steps: Sequence[Any] = ()  # from those images to what the data set would give

    def __init__(self, dataset: Any, *transforms: Any) -> None:
        self.dataset = dataset
        self.transforms = transforms  # the data set's own, which `item` leaves out

    def item(self, index: Any) -> Any:
        return self.dataset[index]

    def one(self, index: Any, is_batched: bool) -> Any:
        """In the way that PyTorch would fetch it."""
        items = self.items([index]) if is_batched else None
        return self.item(index) if items is None else items[0]

    def items(self, indices: Sequence[Any]) -> Any:
        """None unless that is better done for all at once."""
        many = getattr(self.dataset, "__getitems__", None) if type(self) is Source else None
        is_torchs_loop = _defined_by(
            many, "torch.utils.data.dataset", "Subset.__getitems__"
        ) and not hasattr(self.dataset.dataset, "__getitems__")
        return many(indices) if many and not is_torchs_loop else None

    def signature(self) -> Any:
        """What parts of one data set must share, and what a new epoch must not have changed."""
        traits = (
            self.description,
            self.gives_encoded,
            self.has_targets,
            self.upright,
            self.image_keys,
        )
        return traits, snapshot([self.first_steps, self.transforms])


class _Labelled(Source):
    description = "natively"
    gives_encoded = True

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset, dataset.transform)
        self.runs_python = dataset.target_transform is not None

    def _target(self, target: Any) -> Any:
        transform = self.dataset.target_transform
        return target if transform is None else transform(target)


class _Folder(_Labelled):
    def item(self, index: Any) -> Any:
        path, target = self.dataset.samples[index]
        return path, self._target(target)

    def items(self, indices: Sequence[Any]) -> Any:
        samples = self.dataset.samples
        return None if self.runs_python else [tuple(samples[i]) for i in indices]


class _FolderWithLoader(_Labelled):
    description = "by its own `loader`, in Python"
    gives_encoded = False

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset)
        self.runs_python = True

    def item(self, index: Any) -> Any:
        path, target = self.dataset.samples[index]
        return self.dataset.loader(path), self._target(target)


class _TimmFolder(_Labelled):
    def item(self, index: Any) -> Any:
        path, target = self.dataset.reader.samples[index]
        return path, -1 if target is None else self._target(target)


def _coco_item(dataset: Any, index: int) -> tuple[str, Any]:
    image_id = dataset.ids[index]
    name = dataset.coco.loadImgs(image_id)[0]["file_name"]
    return os.path.join(dataset.root, name), dataset._load_target(image_id)


class _Coco(_Labelled):
    def item(self, index: Any) -> Any:
        path, target = _coco_item(self.dataset, index)
        return path, self._target(target)


class _WrappedCoco(Source):
    """What `wrap_dataset_for_transforms_v2` makes of it."""

    description = "natively, and its annotations in Python"
    gives_encoded = has_targets = True

    def item(self, index: Any) -> Any:
        path, annotations = _coco_item(self.dataset._dataset, index)
        image = targets.stand_in(*forms.size_of(path, forms.Form("path")))
        return path, self.dataset._wrapper(index, (image, annotations))[1]


class _HuggingFace(Source):
    description = "in Python, with its images left encoded"
    upright = True

    def __init__(self, dataset: Any, columns: list[str]) -> None:
        super().__init__(dataset)
        self.image_keys = columns
        self._encoded = dataset
        if dataset.format["type"] == "torch":
            from torchvision.transforms import PILToTensor

            self.first_steps = [PILToTensor()]
        for column in columns:
            feature = type(dataset.features[column])
            self._encoded = self._encoded.cast_column(column, feature(decode=False))

    def item(self, index: Any) -> Any:
        return self.items([index])[0]

    def items(self, indices: Sequence[Any]) -> Any:
        rows = self._encoded.__getitems__(list(map(int, indices)))
        for index, row in zip(indices, rows, strict=True):
            for column in self.image_keys:
                image = row[column] and (row[column]["bytes"] or row[column]["path"])
                is_remote = isinstance(image, str) and "://" in image
                row[column] = (
                    self.dataset.with_format(None)[int(index)][column] if is_remote else image
                )
        return rows


class _Composite(Source):
    def __init__(self, dataset: Any, parts: list[Source]) -> None:
        first = parts[0]
        super().__init__(dataset, *first.transforms)
        self.parts = parts
        self.runs_python = any(part.runs_python for part in parts)
        self.description, self.gives_encoded = first.description, first.gives_encoded
        self.has_targets, self.upright = first.has_targets, first.upright
        self.image_keys, self.first_steps = first.image_keys, first.first_steps


class _Subset(_Composite):
    def item(self, index: Any) -> Any:
        return self.parts[0].item(self.dataset.indices[index])

    def items(self, indices: Sequence[Any]) -> Any:
        return self.parts[0].items([self.dataset.indices[index] for index in indices])


class _Concat(_Composite):
    def item(self, index: Any) -> Any:
        ends = self.dataset.cumulative_sizes
        index = range(ends[-1])[index]
        part = bisect.bisect_right(ends, index)
        return self.parts[part].item(index - (ends[part - 1] if part else 0))


def _is_plain_coco(dataset: Any) -> bool:
    kind, module = type(dataset), "torchvision.datasets.coco"
    return _defined_by(kind.__getitem__, module, "CocoDetection.__getitem__") and _defined_by(
        kind._load_image, module, "CocoDetection._load_image"
    )


def _vision_source(dataset: Any) -> Source | None:
    method, folders = getattr(type(dataset), "__getitem__", None), "torchvision.datasets.folder"
    if _defined_by(method, folders, "DatasetFolder.__getitem__"):
        is_pillow = any(
            _defined_by(dataset.loader, folders, name) for name in ("default_loader", "pil_loader")
        )
        return (_Folder if is_pillow else _FolderWithLoader)(dataset)
    if _defined_by(method, "timm.data.dataset", "ImageDataset.__getitem__"):
        reader = type(dataset.reader).__getitem__
        is_folder = _defined_by(
            reader, "timm.data.readers.reader_image_folder", "ReaderImageFolder.__getitem__"
        )
        has_more = dataset.load_bytes or getattr(dataset, "additional_features", None) is not None
        return (
            _TimmFolder(dataset)
            if is_folder and dataset.input_img_mode == "RGB" and not has_more
            else None
        )
    if _defined_by(
        method,
        "torchvision.tv_tensors._dataset_wrapper",
        "VisionDatasetTVTensorWrapper.__getitem__",
    ):
        is_joint = type(dataset.transforms).__name__ != "StandardTransform"
        return (
            _WrappedCoco(dataset, dataset.transforms)
            if is_joint and _is_plain_coco(dataset._dataset)
            else None
        )
    if method is not None and _is_plain_coco(dataset):
        pair = dataset.transforms
        if pair is None:
            return _Coco(dataset) if dataset.transform is dataset.target_transform is None else None
        is_standard = type(pair).__name__ == "StandardTransform"
        if is_standard and (pair.transform, pair.target_transform) == (
            dataset.transform,
            dataset.target_transform,
        ):
            return _Coco(dataset)
    return None


def _image_columns(dataset: Any, wanted: Sequence[Any] | None) -> list[str]:
    library = sys.modules.get("datasets")
    if type(dataset) is not getattr(library, "Dataset", None) or dataset.format["type"] not in (
        None,
        "torch",
    ):
        return []
    columns = [
        name
        for name in dataset.format["columns"]
        if isinstance(feature := dataset.features[name], library.Image)  # type: ignore[union-attr]
        and feature.mode in (None, "RGB")
    ]
    if wanted is None and len(columns) > 1:
        wanted = ["image"]
    return [name for name in columns if wanted is None or name in wanted]


def source_of(dataset: Any, transformed_keys: Sequence[Any] | None) -> Source:
    """`transformed_keys` are those of the loader's transforms. None stands for the image."""
    method, module = getattr(type(dataset), "__getitem__", None), "torch.utils.data.dataset"
    many = getattr(type(dataset), "__getitems__", None)
    if _defined_by(method, module, "Subset.__getitem__") and _defined_by(
        many, module, "Subset.__getitems__"
    ):
        part = source_of(dataset.dataset, transformed_keys)
        if type(part) is not Source:
            return _Subset(dataset, [part])
    elif _defined_by(method, module, "ConcatDataset.__getitem__") and many is None:
        parts = [source_of(part, transformed_keys) for part in dataset.datasets]
        if all(
            type(part) is not Source and part.signature() == parts[0].signature() for part in parts
        ):
            return _Concat(dataset, parts)
        plain = Source(dataset)
        plain.description = "in Python, since its parts are unknown or differ in their transforms"
        return plain
    elif columns := _image_columns(dataset, transformed_keys):
        return _HuggingFace(dataset, columns)
    elif many is None and (source := _vision_source(dataset)):
        return source
    return Source(dataset)

"""Fast data loading and augmentation for machine learning."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from . import (
    backend,
    compat,
    data_node,
    errors,
    external_source,
    fn,
    math,
    ops,
    pickling,
    pipeline,
    plugin_manager,
    sysconfig,
    tensors,
    tfrecord,
    types,
    version,
)
from ._graph.indexing import newaxis
from .pipeline import OperatorConcurrency, Pipeline, StreamPolicy, pipeline_def

if TYPE_CHECKING:
    from ._data_loader.loader import DataLoader as DataLoader
    from ._loader.loader import Loader
    from ._processor.processor import Processor as Processor
    from ._video.video import Video as Video

# `DataLoader`, `Processor` and `Video` are left out, so that `import *` needs no PyTorch or NumPy.
__all__ = [
    "Loader",
    "OperatorConcurrency",
    "Pipeline",
    "StreamPolicy",
    "backend",
    "compat",
    "data_node",
    "errors",
    "external_source",
    "fn",
    "math",
    "newaxis",
    "ops",
    "pickling",
    "pipeline",
    "pipeline_def",
    "plugin_manager",
    "sysconfig",
    "tensors",
    "tfrecord",
    "types",
    "version",
]


# Each with its module, which is imported on first use.
_LAZY_CLASSES = {
    "DataLoader": "._data_loader.loader",
    "Loader": "._loader.loader",
    "Processor": "._processor.processor",
    "Video": "._video.video",
}


def __dir__() -> list[str]:
    imported = {"auto_aug", "plugin"} & globals().keys()
    on_first_use = ["DataLoader", "Processor", "Video", "experimental", "reducers"]
    return [*__all__, *imported, *on_first_use, "__version__"]


def __getattr__(name: str) -> Any:
    if name in _LAZY_CLASSES:
        return getattr(importlib.import_module(_LAZY_CLASSES[name], __name__), name)
    if name in ("experimental", "reducers"):
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__cuda_version__":
        return backend.__cuda_version__
    if name == "__version__":
        # Scripts that know this module as nvidia.dali compare its version with DALI's releases.
        aliased = sys.modules.get("nvidia.dali") is sys.modules[__name__]
        return version._chosen_dali() if aliased else version.HEADRACE
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


plugin_manager._load_defaults()

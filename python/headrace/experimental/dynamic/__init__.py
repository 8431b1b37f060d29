"""The operators of `fn`, run at once on a `Tensor` or a `Batch`.

A call gives batches if an input or an argument is one, or if it has a `batch_size`; tensors then
stand for each sample. Readers are classes, such as `readers.File`.
"""

import importlib as _importlib
from typing import Any as _Any

from ..._eager import generator as _generator
from ..._eager.dynamic import wrappers as _wrappers
from ..._eager.dynamic.context import EvalContext as EvalContext
from ..._eager.dynamic.context import EvalMode as EvalMode
from ..._eager.dynamic.data import Batch as Batch
from ..._eager.dynamic.data import Tensor as Tensor
from ..._eager.dynamic.data import as_batch as as_batch
from ..._eager.dynamic.data import as_tensor as as_tensor
from ..._eager.dynamic.data import batch as batch
from ..._eager.dynamic.data import tensor as tensor
from ..._eager.dynamic.devices import Device as Device
from ..._eager.dynamic.devices import device as device
from ..._eager.dynamic.dtypes import DType as DType
from ..._eager.dynamic.dtypes import dtype as dtype
from ..._eager.dynamic.dtypes import type_id as type_id
from ..._eager.dynamic.external_source import ExternalSource as ExternalSource
from ..._eager.dynamic.operators import imread as imread
from ..._eager.dynamic.streams import Stream as Stream
from ..._eager.dynamic.streams import get_current_stream as get_current_stream
from ..._eager.dynamic.streams import get_default_stream as get_default_stream
from ..._eager.dynamic.streams import set_current_stream as set_current_stream
from ..._eager.dynamic.streams import set_default_stream as set_default_stream
from ..._eager.dynamic.streams import stream as stream
from ..._eager.dynamic.threads import ThreadPool as ThreadPool
from ..._eager.dynamic.threads import get_num_threads as get_num_threads
from ..._eager.dynamic.threads import set_num_threads as set_num_threads
from ..._graph import namespace as _namespace
from . import capture as capture
from . import checkpoint as checkpoint
from . import math as math
from . import ops as ops
from . import pytorch as pytorch

int8, int16, int32, int64 = map(dtype, ("i8", "i16", "i32", "i64"))
uint8, uint16, uint32, uint64 = map(dtype, ("u8", "u16", "u32", "u64"))
float16, float32, float64, bfloat16 = map(dtype, ("f16", "f32", "f64", "bfloat16"))
bool, DataType, ImageType, InterpType = map(dtype, ("bool", "DataType", "ImageType", "InterpType"))

DeviceLike = Device | str  # for annotations

_WRITTEN_BY_HAND = tuple(name for name in globals() if not name.startswith("_"))
_tree = _namespace.Namespace(__name__, _wrappers.public_path, _wrappers.make_public)

vars(_importlib.import_module(f"{__name__}.random")).update(
    RNG=_generator.RNG,
    get_default_rng=_generator.get_default_rng,
    set_seed=_generator.set_seed,
    _WRITTEN_BY_HAND=("RNG", "get_default_rng", "set_seed"),
)


def __getattr__(name: str) -> _Any:
    return _tree.get(__name__, name)


def __dir__() -> list[str]:
    return _tree.names(__name__)

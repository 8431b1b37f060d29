"""Batches and samples, as pipelines return them."""

from ._batch import TensorListCPU, TensorListGPU
from ._sample import TensorCPU, TensorGPU

__all__ = ["TensorCPU", "TensorGPU", "TensorListCPU", "TensorListGPU"]

// Tensors as DLPack describes them.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <type_traits>

#include "core/tensor.h"

namespace headrace::dlpack {

inline DLDataType encode(DType dtype) {
  const uint8_t code = dtype == DType::kBool     ? uint8_t{kDLBool}
                       : is_floating(dtype)      ? uint8_t{kDLFloat}
                       : dtype <= DType::kUint64 ? uint8_t{kDLUInt}
                                                 : uint8_t{kDLInt};
  return {code, static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

// A DLManagedTensor or a DLManagedTensorVersioned that keeps the memory alive. Its deleter may be
// called on any thread.
template <class Managed>
Managed* export_tensor(const Tensor& tensor, Place place) {
  struct Export {
    Managed managed{};
    BufferPtr owner;
    Shape shape, strides;
  };
  auto* held = new Export{{}, tensor.owner, tensor.shape, tensor.shape.strides()};
  const DLDevice device = place.on_gpu() ? DLDevice{kDLCUDA, place.gpu_id} : DLDevice{kDLCPU, 0};
  Managed& managed = held->managed;
  managed.dl_tensor = {
      tensor.data,       device, tensor.rank(), encode(tensor.dtype), &held->shape[0],
      &held->strides[0], 0};
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    managed.version = {DLPACK_MAJOR_VERSION, 0};  // nothing of a later minor version is used
  }
  managed.manager_ctx = held;
  managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
  return &managed;
}

}  // namespace headrace::dlpack

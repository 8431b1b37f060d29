// Tags for where an operator runs, and where a tensor lives.
#pragma once

#include <cstring>
#include <type_traits>

#include "dali/core/access_order.h"
#include "dali/core/common.h"
#include "dali/core/cuda_error.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class CPUBackend {};
class GPUBackend {};
class MixedBackend {};  // of an operator that reads host memory and writes GPU memory

namespace glue {

template <class Backend>
constexpr bool kOnGpu = std::is_same_v<Backend, GPUBackend>;

// In any order but a stream's, the copy has ended on return.
inline void copy(void* to, const void* from, size_t bytes, bool uses_gpu, AccessOrder order) {
  if (bytes == 0) return;
  if (!uses_gpu) return static_cast<void>(std::memmove(to, from, bytes));
  check(host().copy(to, from, bytes, order.stream()));
  if (!order.is_device()) check(host().synchronize(nullptr));
}

}  // namespace glue

template <class Backend>
struct backend_to_storage_device
    : std::integral_constant<StorageDevice,
                             glue::kOnGpu<Backend> ? StorageDevice::GPU : StorageDevice::CPU> {};

// Queues a copy between any two kinds of memory. It needs a GPU.
inline void MemCopy(void* to, const void* from, size_t bytes, cudaStream_t stream = nullptr) {
  glue::copy(to, from, bytes, true, stream);
}

}  // namespace HEADRACE_HEADERS
}  // namespace dali

// The owner of a CUDA stream. It needs the CUDA toolkit, and the program's own CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include "dali/core/cuda_error.h"
#include "dali/core/device_guard.h"
#include "dali/core/unique_handle.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class CUDAStream : public UniqueHandle<cudaStream_t, CUDAStream> {
 public:
  DALI_INHERIT_UNIQUE_HANDLE(cudaStream_t, CUDAStream)

  // A negative `device_id` is the current GPU.
  static CUDAStream Create(bool non_blocking, int device_id = -1) {
    return CreateWithPriority(non_blocking, 0, device_id);
  }

  static CUDAStream CreateWithPriority(bool non_blocking, int priority, int device_id = -1) {
    const DeviceGuard guard(device_id);
    cudaStream_t stream = nullptr;
    CUDA_CALL(cudaStreamCreateWithPriority(
        &stream, non_blocking ? cudaStreamNonBlocking : cudaStreamDefault, priority));
    return CUDAStream(stream);
  }

  static void DestroyHandle(cudaStream_t stream) { CUDA_DTOR_CALL(cudaStreamDestroy(stream)); }
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali

// Makes a GPU current until the end of a scope.
#pragma once

#include "dali/glue/cuda.h"
#include "dali/glue/host.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class DeviceGuard {
 public:
#ifdef HEADRACE_HAS_CUDA_HEADERS
  // Only comes back to the GPU that is current now. For code that calls CUDA's runtime itself.
  DeviceGuard() {
    if (cudaGetDevice(&previous_) == cudaSuccess) restore_ = [](int id) { cudaSetDevice(id); };
  }
#endif

  // A negative number, such as CPU_ONLY_DEVICE_ID, changes nothing.
  explicit DeviceGuard(int device_id) {
    if (device_id >= 0) glue::check(glue::host().use_gpu(device_id, &hold_));
  }
  ~DeviceGuard() {
    if (hold_ != nullptr) glue::host_table->release(hold_);
    if (restore_ != nullptr) restore_(previous_);
  }
  DISABLE_COPY_MOVE_ASSIGN(DeviceGuard);

 private:
  HeadraceHold* hold_ = nullptr;
  void (*restore_)(int) = nullptr;
  int previous_ = -1;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali

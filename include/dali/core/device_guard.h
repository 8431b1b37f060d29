// Makes a GPU current until the end of a scope.
#pragma once

#include "dali/glue/host.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class DeviceGuard {
 public:
  // A negative number, such as CPU_ONLY_DEVICE_ID, changes nothing.
  explicit DeviceGuard(int device_id) {
    if (device_id >= 0) glue::check(glue::host().use_gpu(device_id, &hold_));
  }
  ~DeviceGuard() {
    if (hold_ != nullptr) glue::host_table->release(hold_);
  }
  DISABLE_COPY_MOVE_ASSIGN(DeviceGuard);

 private:
  HeadraceHold* hold_ = nullptr;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali

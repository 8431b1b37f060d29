// Where work is queued: on a CUDA stream, or on the host, which does it at once.
#pragma once

#include "dali/glue/cuda.h"
#include "dali/glue/host.h"

namespace dali {
inline namespace HEADRACE_HEADERS {

class AccessOrder {
 public:
  // No choice: the callee's own order applies.
  constexpr AccessOrder() = default;
  constexpr AccessOrder(cudaStream_t stream, int device_id = -1)
      : kind_(kStream), stream_(stream), device_id_(device_id) {}
  AccessOrder(int) = delete;
  AccessOrder(std::nullptr_t) = delete;

  static constexpr AccessOrder host() {
    AccessOrder order;
    order.kind_ = kHost;
    return order;
  }

  cudaStream_t stream() const { return stream_; }
  cudaStream_t get() const { return stream_; }
  int device_id() const { return device_id_; }
  bool is_host() const { return kind_ == kHost; }
  bool is_device() const { return kind_ == kStream; }
  bool has_value() const { return kind_ != kUnset; }
  explicit operator bool() const { return has_value(); }

  // What is queued here from now on follows all that `other` has queued. Blocks until then.
  void wait(const AccessOrder& other) const {
    if (has_value() && other.is_device() && other != *this) {
      glue::check(glue::host().synchronize(other.stream_));
    }
  }

  bool operator==(const AccessOrder& other) const {
    return kind_ == other.kind_ && stream_ == other.stream_;
  }
  bool operator!=(const AccessOrder& other) const { return !(*this == other); }

 private:
  enum Kind { kUnset, kHost, kStream } kind_ = kUnset;
  cudaStream_t stream_ = nullptr;
  int device_id_ = -1;
};

}  // namespace HEADRACE_HEADERS
}  // namespace dali

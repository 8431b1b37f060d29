#include "exec/profiling/sample_capture.h"

#include <cstring>
#include <utility>

#include "core/pool.h"

namespace headrace {

int SampleCapture::num_to_keep() const {
  return wanted_ > 0 && std::ssize(collected()) < wanted_ ? wanted_ : 0;
}

void SampleCapture::add(int64_t iteration, std::vector<CapturedSample> samples) {
  const std::lock_guard lock(mutex_);
  by_iteration_[iteration] = std::move(samples);
}

std::vector<CapturedSample> SampleCapture::collected() const {
  const std::lock_guard lock(mutex_);
  std::vector<CapturedSample> all;
  for (int64_t i = 0; by_iteration_.contains(i); i++) {
    for (const CapturedSample& captured : by_iteration_.at(i)) {
      if (std::ssize(all) < wanted_) all.push_back(captured);
    }
  }
  return all;
}

Tensor copy_to_host(const Tensor& value, Place place) {
  if (value.dtype == DType::kNone) return {};
  Tensor copy = value;
  copy.owner = Pool::for_this_thread().acquire(value.bytes());
  copy.data = copy.owner->data();
  if (place.on_gpu()) {
    const gpu::DeviceScope scope(place.gpu_id);
    gpu::copy(copy.data, value.data, value.bytes(), nullptr);
    gpu::synchronize(nullptr);
  } else if (value.bytes() > 0) {
    std::memcpy(copy.data, value.data, value.bytes());
  }
  return copy;
}

}  // namespace headrace

// For tests that need a GPU.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <span>
#include <vector>

#include "core/gpu_queue.h"

namespace headrace {

// Skipped on a machine that has none.
class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu::device_count() == 0) GTEST_SKIP() << "no GPU";
    queue_ = std::make_unique<GpuQueue>(0);
  }

  GpuQueue& queue() { return *queue_; }

  // Runs all that is queued, then copies from the GPU.
  template <class T>
  std::vector<T> download(const T* device, size_t count) {
    std::vector<T> host(count);
    queue().flush();
    gpu::copy(host.data(), device, count * sizeof(T), queue().stream());
    queue().finish();
    return host;
  }

 private:
  std::unique_ptr<GpuQueue> queue_;
};

}  // namespace headrace

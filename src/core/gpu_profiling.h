// What measuring needs of CUDA: times on a stream, and named ranges for Nsight.
#pragma once

#include <cstdint>
#include <memory>

#include "core/gpu.h"

namespace headrace::gpu {

// The moment at which a stream of the current GPU gets to a point. Copies stand for the same one.
class Timestamp {
 public:
  Timestamp();
  void record(Stream stream) const;

  // The GPU must have passed both. Zero if `earlier` is not.
  int64_t nanoseconds_since(const Timestamp& earlier) const;

 private:
  std::shared_ptr<CUevent_st> event_;
};

// NVTX ranges, which nest on each thread. They need no GPU, and without a tool cost one test.
void push_range(const char* name) noexcept;
void pop_range() noexcept;

}  // namespace headrace::gpu

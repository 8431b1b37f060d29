// One-hot encoding: spreads each class number of the input along a new axis.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "core/convert.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct OneHotParams {
  int32_t classes = 0;
  int64_t inner = 1;         // elements of the input for each index of the axes before the new one
  uint64_t on = 0, off = 0;  // bits of output elements
};

// Drops any fraction. What is no class number gives one that no axis has.
template <class T>
HEADRACE_HOST_DEVICE uint32_t class_number(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint32_t>(convert<int32_t>(value));
  } else if constexpr (std::is_same_v<T, Half>) {
    return class_number(static_cast<float>(value));
  } else {
    return value > T{-1} && value < T{0x1p31} ? static_cast<int32_t>(value) : UINT32_MAX;
  }
}

void one_hot(const Job<OneHotParams>& job);
void one_hot_batch(GpuQueue& gpu, std::span<const Job<OneHotParams>> jobs);

}  // namespace headrace::kernels

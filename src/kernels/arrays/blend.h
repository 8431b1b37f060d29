// The weighted mean of two tensors of one shape, in uint8, float16 or float32.
#pragma once

#include <cmath>
#include <span>

#include "core/convert.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct BlendParams {
  static constexpr float kBelowHalf = 0x1.fffffep-2f;

  template <class T>
  HEADRACE_HOST_DEVICE T mean(T own, T others) const {
    const float value = std::fma(convert<float>(own), share, convert<float>(others) * (1 - share));
    // A mean of bytes needs no saturation.
    if constexpr (sizeof(T) == 1) return static_cast<T>(value + kBelowHalf);
    return convert<T>(value);
  }

  const void* other;
  float share;  // of the job's input, in [0, 1]
};

constexpr bool can_blend(DType dtype) {
  return dtype == DType::kUint8 || dtype == DType::kFloat16 || dtype == DType::kFloat32;
}

void blend(const Job<BlendParams>& job);
void blend_batch(GpuQueue& gpu, std::span<const Job<BlendParams>> jobs);

}  // namespace headrace::kernels

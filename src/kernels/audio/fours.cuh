// Shares a run of floats among GPU threads, four to each, so that they store whole float4s.
#pragma once

#include <cstdint>

#include "kernels/common/elements.cuh"

namespace headrace::kernels {

struct OutputFours {
  float* out;
  int64_t count;

  __host__ __device__ int64_t items() const { return (past_four(out) + count + 3) / 4; }
  __device__ int64_t start_of(int64_t item) const { return 4 * item - past_four(out); }
  __device__ bool is_whole(int64_t start) const { return start >= 0 && start + 4 <= count; }
};

__device__ __forceinline__ float4 load_four(const float* in) {
  if (past_four(in) == 0) return __ldg(reinterpret_cast<const float4*>(in));
  return {__ldg(in), __ldg(in + 1), __ldg(in + 2), __ldg(in + 3)};
}

}  // namespace headrace::kernels

// One function applied element by element to up to three operands, with broadcasting.
#pragma once

#include <array>
#include <span>

#include "core/tensor.h"
#include "kernels/arithmetic/function.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct ArithmeticJob {
  arithmetic::Signature signature;
  std::array<View, arithmetic::kMaxOperands> operands;  // each broadcasts to the output's shape
  View out;
};

void compute(const ArithmeticJob& job);

// One launch. The jobs share their signature, and have at most kMaxGpuVolume elements each.
void compute_batch(GpuQueue& gpu, std::span<const ArithmeticJob> jobs);

constexpr int64_t kMaxGpuVolume = (int64_t{1} << 31) - (1 << 16);

}  // namespace headrace::kernels

// The logarithm of floats relative to a reference.
#pragma once

#include <cmath>
#include <span>

#include "core/portable.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct DecibelParams {
  float multiplier = 10;
  float cutoff = 0, min_ratio = 1;  // a ratio of up to `min_ratio` gives `cutoff`
  float reference = 0;              // 0 stands for the sample's maximum, in all jobs or none

  HEADRACE_HOST_DEVICE float decibels(float ratio) const {
    return ratio > min_ratio ? multiplier * std::log10(ratio) : cutoff;
  }

  // Silence stays at the cutoff.
  HEADRACE_HOST_DEVICE static float reference_for(float maximum) {
    return maximum > 0 ? maximum : 1;
  }
};

using DecibelJob = Job<DecibelParams>;

void to_decibels(const DecibelJob& job);
void to_decibels_batch(GpuQueue& gpu, std::span<const DecibelJob> jobs);

}  // namespace headrace::kernels

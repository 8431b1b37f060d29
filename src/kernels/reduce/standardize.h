// Applies statistics that were reduced from a sample, or given for it, to each of its elements.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/common/job.h"

namespace headrace::kernels {

// out = (in - mean) * factor + shift, in float.
struct StandardizeParams {
  uint32_t axes = 0;  // a bit for each along which the statistics are constant
  const float *means = nullptr, *factors = nullptr;  // on the job's device; packed over the rest
  float shift = 0;
};

using StandardizeJob = Job<StandardizeParams>;

void standardize(const StandardizeJob& job);
void standardize_batch(GpuQueue& gpu, std::span<const StandardizeJob> jobs);

}  // namespace headrace::kernels

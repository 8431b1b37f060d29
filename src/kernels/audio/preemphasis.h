// Subtracts a share of each element from the next, in float, over a sample's elements in order.
#pragma once

#include <span>

#include "kernels/common/job.h"

namespace headrace::kernels {

struct PreemphasisParams {
  float coefficient = 0;
  int before_first = -1;  // the element that stands in for the one before the first; -1 for a zero
};

using PreemphasisJob = Job<PreemphasisParams>;

void preemphasize(const PreemphasisJob& job);
void preemphasize_batch(GpuQueue& gpu, std::span<const PreemphasisJob> jobs);

}  // namespace headrace::kernels

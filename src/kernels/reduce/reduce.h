// Sums, sums of squares and extremes over any axes. The order of the additions depends only on the
// sample's shape, so results repeat exactly.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/common/job.h"
#include "kernels/reduce/fold.h"

namespace headrace::kernels {

struct ReduceParams {
  Fold fold = Fold::kSum;
  uint32_t axes = 0;  // a bit for each that is reduced
  Ending ending;

  // For squares, on the job's device: result i has `centres[i * centre_step]`. Null means 0.
  const float* centres = nullptr;
  int centre_step = 1;

  HEADRACE_HOST_DEVICE float centre(int64_t result) const {
    return centres == nullptr ? 0 : centres[result * centre_step];
  }
};

// Only the type and the address of `out` matter. Min and max keep the input's type.
using ReduceJob = Job<ReduceParams>;

void reduce(const ReduceJob& job);

// The jobs agree on their fold and on the kind of their ending.
void reduce_batch(GpuQueue& gpu, std::span<const ReduceJob> jobs);

// Calls `visitor(Total{})` with the type that the job keeps totals in: double, unless that would
// lose bits of an integer result.
template <class Visitor>
void visit_total(const ReduceJob& job, Visitor visitor) {
  const bool compares = job.params.fold == Fold::kMin || job.params.fold == Fold::kMax;
  const bool wraps = job.params.ending.kind == Ending::kWrapped && size_of(job.in.dtype) >= 4;
  if (wraps || (compares && job.in.dtype == DType::kUint64)) {
    visitor(uint64_t{});
  } else if (compares && job.in.dtype == DType::kInt64) {
    visitor(int64_t{});
  } else {
    visitor(double{});
  }
}

}  // namespace headrace::kernels

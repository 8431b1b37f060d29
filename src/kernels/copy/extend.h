// Cuts a box out of a tensor that continues past its ends with its own elements.
#pragma once

#include <span>

#include "kernels/common/border.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct ExtendParams {
  Shape start;  // of the output in the input, which is empty only if the output is
  Border border = Border::kClamp;  // not the constant
};

// The output may have another type than the input.
void extend(const Job<ExtendParams>& job);
void extend_batch(GpuQueue& gpu, std::span<const Job<ExtendParams>> jobs);

// The last axes, where the box is all of the input, form cells that move as a whole.
struct Cells {
  explicit Cells(const Job<ExtendParams>& job)
      : rank(job.in.rank()), bytes(static_cast<int64_t>(size_of(job.in.dtype))) {
    while (rank > 0 && job.params.start[rank - 1] == 0 &&
           job.in.shape[rank - 1] == job.out.shape[rank - 1]) {
      bytes *= job.in.shape[--rank];
    }
  }

  int rank;  // of the axes before them
  int64_t bytes;
};

}  // namespace headrace::kernels

// Joins tensors: each row of the output is a row of each part in turn.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/job.h"

namespace headrace::kernels {

struct JoinParams {
  struct Part {
    const uint8_t* data;
    int64_t row_bytes;  // not 0
  };

  int64_t row_bytes() const {
    int64_t sum = 0;
    for (const Part& part : parts) sum += part.row_bytes;
    return sum;
  }

  int64_t rows = 1;
  std::vector<Part> parts;
};

// These do not use the job's input.
void join_parts(const Job<JoinParams>& job);
void join_parts_batch(GpuQueue& gpu, std::span<const Job<JoinParams>> jobs);

}  // namespace headrace::kernels

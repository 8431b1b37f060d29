// Counts the levels of each channel of a byte image.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/color/lookup.h"

namespace headrace::kernels {

struct CountTask {
  const uint8_t* in;
  uint32_t* counts;  // kByteLevels for each channel
  int64_t elements;
  int channels;  // interleaved; each has fewer than 2^32 pixels
};

void count_levels(const CountTask& task);

// `all_counts` is the memory that the tasks' counts lie in.
void launch_counts(GpuQueue& gpu, std::span<const CountTask> tasks, std::span<uint32_t> all_counts);

}  // namespace headrace::kernels

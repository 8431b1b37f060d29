// Spreads the levels of each channel of a byte image, so that all ranges hold as many pixels.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "core/portable.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct EqualizeParams {
  int channels = 1;  // interleaved; each has fewer than 2^32 pixels
};

void equalize(const Job<EqualizeParams>& job);
void equalize_batch(GpuQueue& gpu, std::span<const Job<EqualizeParams>> jobs);

// What `level` becomes, given the pixels at or below it and those at the channel's lowest level.
// The arithmetic is OpenCV's, in which halves go to even.
HEADRACE_HOST_DEVICE uint8_t equalized(int level, uint32_t up_to, uint32_t darkest, uint32_t all) {
  if (darkest == all || up_to == 0) return level;
  const float scale = 255.0f / static_cast<float>(all - darkest);
  return static_cast<uint8_t>(std::rint(static_cast<float>(up_to - darkest) * scale));
}

}  // namespace headrace::kernels

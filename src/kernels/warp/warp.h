// The sampler: each output pixel is read from the input position that a map gives for it.
#pragma once

#include <span>
#include <vector>

#include "core/image_types.h"
#include "kernels/common/border.h"
#include "kernels/common/job.h"
#include "kernels/warp/maps.h"

namespace headrace::kernels {

struct WarpParams {
  // Floats hold every index up to the first, and an int numbers the pixels.
  static constexpr int64_t kMaxExtent = 1 << 24, kMaxPixels = INT32_MAX;

  warping::Map map;
  Interpolation filter = Interpolation::kNearest;  // or linear; or cubic, but not for volumes
  Border border = Border::kClamp;
  std::vector<float> fill;  // one output value, or one for each channel; zero if empty
};

// The views are HW, HWC or DHWC, of any two types. An empty input has an empty output.
using WarpJob = Job<WarpParams>;

void warp(const WarpJob& job);
void warp_batch(GpuQueue& gpu, std::span<const WarpJob> jobs);

}  // namespace headrace::kernels

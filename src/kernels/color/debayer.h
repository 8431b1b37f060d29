// Estimates the two colours that each site of a Bayer mosaic lacks.
#pragma once

#include <span>

#include "kernels/common/job.h"

namespace headrace::kernels {

enum class Demosaic {
  kBilinear,
  kEdgeAware,  // green follows the direction in which green changes less
  kChroma,     // green follows the direction in which the site's own colour bends less
  kGray,       // the luma of kBilinear
  kGradients,  // Chang, Cheung and Pang's variable number of gradients; for bytes only
};

struct DebayerParams {
  Demosaic method;
  int blue_row, blue_column;  // 0 if blue sites are in the even ones, and else 1
};

// From HW or HWC, with even extents and fewer than 2^31 sites, to HWC. Both are uint8 or uint16.
void debayer(const Job<DebayerParams>& job);
void debayer_batch(GpuQueue& gpu, std::span<const Job<DebayerParams>> jobs);

}  // namespace headrace::kernels

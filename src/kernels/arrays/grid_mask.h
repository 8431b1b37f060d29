// Zeroes the pixels of an image that lie on the squares of a grid.
#pragma once

#include <cmath>
#include <span>

#include "core/portable.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

// Positions in the grid are in tiles. Both devices round them alike, so they mask the same pixels.
struct GridMaskParams {
  struct Position {
    float u, v;
  };

  HEADRACE_HOST_DEVICE Position row_start(float y) const {
    return {std::fma(y, -sin, -shift_u), std::fma(y, cos, -shift_v)};
  }

  HEADRACE_HOST_DEVICE bool masks(Position start, float x) const {
    const float u = std::fma(x, cos, start.u), v = std::fma(x, sin, start.v);
    return (u - std::floor(u) < ratio) & (v - std::floor(v) < ratio);
  }

  float cos, sin;  // of the grid's angle, for each pixel
  float shift_u, shift_v, ratio;
};

// The first two axes are the height and the width; any other belongs to the pixel.
void grid_mask(const Job<GridMaskParams>& job);
void grid_mask_batch(GpuQueue& gpu, std::span<const Job<GridMaskParams>> jobs);

}  // namespace headrace::kernels

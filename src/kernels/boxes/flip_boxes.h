// Mirrors boxes whose coordinates are shares of the image's size.
#pragma once

#include <span>

#include "core/portable.h"
#include "kernels/common/job.h"

namespace headrace::kernels {

struct BoxFlip {
  bool horizontal, vertical;
  bool has_ends;  // the last two coordinates are the far corner, not the size

  HEADRACE_HOST_DEVICE void mirror(float& start, float& last) const {
    const float end = has_ends ? last : start + last;
    if (has_ends) last = 1 - start;
    start = 1 - end;
  }

  HEADRACE_HOST_DEVICE void apply(float& x, float& y, float& last_x, float& last_y) const {
    if (horizontal) mirror(x, last_x);
    if (vertical) mirror(y, last_y);
  }
};

void flip_boxes(const Job<BoxFlip>& job);
void flip_boxes_batch(GpuQueue& gpu, std::span<const Job<BoxFlip>> jobs);

}  // namespace headrace::kernels

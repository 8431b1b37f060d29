// How GPU threads share planes. A plane is cut into lines of `width` elements, a multiple of its
// columns and of 4. A thread takes the same four places in every line, so its accesses are aligned
// and coalesced, and it always meets the same four columns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "core/error.h"
#include "kernels/common/task_grid.cuh"
#include "kernels/reduce/planes.h"

namespace headrace::kernels {

constexpr int kStripeThreads = 256;

inline void check_fits_stripes(const Shape& shape) {
  require(shape.volume() < (1 << 29),
          "on the GPU a sample must have fewer than 2^29 elements; "
          "this one has shape {}",
          shape);
}

struct Stripes {
  Planes planes;
  uint32_t width = 4;

  // Into at most `lines` lines. The planes must have columns.
  static Stripes cut(const Planes& planes, int64_t lines) {
    const int64_t unit = std::lcm<int64_t>(planes.columns, 4);
    const int64_t width = std::max<int64_t>(1, divide_up(planes.size(), lines * unit)) * unit;
    return {planes, static_cast<uint32_t>(width)};
  }

  __host__ __device__ int64_t threads() const {
    return planes.kept.count * planes.reduced.count * (width / 4);
  }

  struct Stripe {
    uint32_t kept, reduced;  // the plane's two indices
    uint32_t offset;         // of the plane
    int start;               // in the plane, before any shift for alignment
  };

  __device__ Stripe stripe_of(uint32_t thread) const {
    const uint32_t threads_in_plane = width / 4;
    const uint32_t plane = thread / threads_in_plane, count = planes.kept.count;
    const uint32_t kept = plane % count, reduced = plane / count;
    return {kept, reduced, planes.kept.offset(kept) + planes.reduced.offset(reduced),
            static_cast<int>(thread % threads_in_plane * 4)};
  }

  // The place in a line of a position that alignment may have moved before the plane's start.
  __device__ uint32_t place_of(int position) const {
    return position < 0 ? position + width : position;
  }
};

}  // namespace headrace::kernels

// A box or a window in two or three dimensions, in shares of the image's size.
#pragma once

#include <algorithm>
#include <array>

namespace headrace::kernels {

// Axes are x, y and z. A flat region keeps the whole depth, so that one code serves both.
struct Region {
  std::array<float, 3> start{0, 0, 0}, end{1, 1, 1};

  float extent(int axis) const { return end[axis] - start[axis]; }
  float volume() const { return extent(0) * extent(1) * extent(2); }

  float volume_shared_with(const Region& other) const {
    float shared = 1;
    for (int axis = 0; axis < 3; axis++) {
      const float first = std::max(start[axis], other.start[axis]);
      shared *= std::max(std::min(end[axis], other.end[axis]) - first, 0.0f);
    }
    return shared;
  }

  // The share of this region's volume that is in `window`; 0 if it has none.
  float share_in(const Region& window) const {
    const float shared = volume_shared_with(window);
    return shared > 0 ? shared / volume() : 0;
  }

  float intersection_over_union(const Region& other) const {
    const float shared = volume_shared_with(other);
    return shared > 0 ? shared / (volume() + other.volume() - shared) : 0;
  }

  bool has_centre_in(const Region& window) const {
    for (int axis = 0; axis < 3; axis++) {
      const float centre = 0.5f * (start[axis] + end[axis]);
      if (centre < window.start[axis] || centre >= window.end[axis]) return false;
    }
    return true;
  }

  // The part that is in `window`, in shares of the window's size.
  Region seen_through(const Region& window) const {
    Region seen;
    for (int axis = 0; axis < 3; axis++) {
      const auto place = [&](float at) {
        return std::clamp((at - window.start[axis]) / window.extent(axis), 0.0f, 1.0f);
      };
      seen.start[axis] = place(start[axis]), seen.end[axis] = place(end[axis]);
    }
    return seen;
  }
};

}  // namespace headrace::kernels

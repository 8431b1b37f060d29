// Maps from the index of an output pixel to a position in the input, where pixel j reaches from j
// to j + 1. Products are fused explicitly, so that both devices find the same positions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <variant>

#include "core/portable.h"

namespace headrace::kernels::warping {

struct Position {
  float x, y, z;
};

struct LinearForm {
  float per_x = 0, per_y = 0, per_z = 0, constant = 0;

  HEADRACE_HOST_DEVICE float row_start(int y, int z) const {
    return std::fma(per_y, static_cast<float>(y), std::fma(per_z, static_cast<float>(z), constant));
  }
  HEADRACE_HOST_DEVICE float operator()(int x, int y, int z) const {
    return std::fma(per_x, static_cast<float>(x), row_start(y, z));
  }
};

struct AffineMap {
  LinearForm to_x{1, 0, 0, 0.5f}, to_y{0, 1, 0, 0.5f}, to_z{0, 0, 1, 0.5f};

  HEADRACE_HOST_DEVICE Position operator()(int x, int y, int z) const {
    return {to_x(x, y, z), to_y(x, y, z), to_z(x, y, z)};
  }
};

struct PerspectiveMap {
  LinearForm to_x, to_y, divisor;

  HEADRACE_HOST_DEVICE Position operator()(int x, int y, int /*z*/) const {
    const float by = divisor(x, y, 0);
    return {to_x(x, y, 0) / by, to_y(x, y, 0) / by, 0};
  }
};

struct TableMap {
  const float *xs, *ys;  // on the job's device, one for each output pixel
  int width;
  float shift;

  HEADRACE_HOST_DEVICE Position operator()(int x, int y, int /*z*/) const {
    const int index = y * width + x;
    return {xs[index] + shift, ys[index] + shift, 0};
  }
};

struct Wave {
  float amplitude, frequency, phase;  // the last two in turns

  // A sine that is good to 2e-7: quicker than the library's, and the same on both devices.
  HEADRACE_HOST_DEVICE float operator()(int index) const {
    const float turns = std::fma(frequency, static_cast<float>(index), phase);
    const float centred = turns - std::rint(turns), size = std::abs(centred);
    const float t = std::copysign(std::min(size, 0.5f - size), centred), square = t * t;
    float ratio = std::fma(square, 39.536706f, -76.549782f);
    ratio = std::fma(square, ratio, 81.601004f);
    ratio = std::fma(square, ratio, -41.341655f);
    ratio = std::fma(square, ratio, 6.2831852f);
    return t * ratio;
  }
};

// Rows sway sideways, and columns up and down.
struct WaterMap {
  Wave of_rows, of_columns;

  HEADRACE_HOST_DEVICE Position operator()(int x, int y, int /*z*/) const {
    return {std::fma(of_rows.amplitude, of_rows(y), static_cast<float>(x)),
            std::fma(of_columns.amplitude, of_columns(x), static_cast<float>(y)), 0};
  }
};

// Squares the distance from the middle, as a share of the radius.
struct SphereMap {
  float middle_x, middle_y, inverse_radius;

  HEADRACE_HOST_DEVICE Position operator()(int x, int y, int /*z*/) const {
    const float dx = static_cast<float>(x) + (0.5f - middle_x);
    const float dy = static_cast<float>(y) + (0.5f - middle_y);
    const float share = std::sqrt(std::fma(dx, dx, dy * dy)) * inverse_radius;
    return {std::fma(dx, share, middle_x), std::fma(dy, share, middle_y), 0};
  }
};

// A random whole step of up to `reach` along each axis, which stops at the edge.
struct JitterMap {
  uint32_t key_x, key_y;
  int reach, width, height;

  HEADRACE_HOST_DEVICE Position operator()(int x, int y, int /*z*/) const {
    const uint32_t first = stir((y * width + x) ^ key_x), second = stir(first + key_y);
    return {step(x, first, width), step(y, second, height), 0};
  }

 private:
  static HEADRACE_HOST_DEVICE uint32_t stir(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x7FEB352DU;
    bits = (bits ^ bits >> 15) * 0x846CA68BU;
    return bits ^ bits >> 16;
  }
  HEADRACE_HOST_DEVICE float step(int from, uint32_t bits, int size) const {
    const auto drawn = static_cast<int>(uint64_t{bits} * (2U * reach + 1) >> 32);
    return static_cast<float>(std::min(std::max(from + (drawn - reach), 0), size - 1));
  }
};

// Only the first serves volumes.
using Map = std::variant<AffineMap, PerspectiveMap, TableMap, WaterMap, SphereMap, JitterMap>;

// std::visit, which GPU code cannot call.
template <size_t kIndex = 0, class Use>
HEADRACE_HOST_DEVICE void visit_map(const Map& map, const Use& use) {
  if constexpr (kIndex < std::variant_size_v<Map>) {
    if (const auto* found = std::get_if<kIndex>(&map)) return use(*found);
    visit_map<kIndex + 1>(map, use);
  }
}

}  // namespace headrace::kernels::warping

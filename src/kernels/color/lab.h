// Converts between sRGB and CIE Lab in bytes. The fixed-point formats are OpenCV's, and so are the
// results, for every colour.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/portable.h"

namespace headrace::kernels {

// L runs from 0 to 255, and a and b are 128 for grey.
struct Lab {
  int l, a, b;
};

// Plain data, so that the GPU can be given a copy.
class LabConverter {
 public:
  static const LabConverter& get();

  HEADRACE_HOST_DEVICE int lightness(const uint8_t* rgb) const {
    return lightness_of(root(1, rgb));
  }

  HEADRACE_HOST_DEVICE Lab from_rgb(const uint8_t* rgb) const {
    const int x = root(0, rgb), y = root(1, rgb), z = root(2, rgb);
    return {lightness_of(y), to_byte(128 + shift_rounding(500 * (x - y), kRootBits)),
            to_byte(128 + shift_rounding(200 * (y - z), kRootBits))};
  }

  HEADRACE_HOST_DEVICE void to_rgb(Lab color, uint8_t* rgb) const {
    const int root_y = root_of_lightness_[color.l];
    const int x = cube(root_y + a_offset_[color.a]), y = y_of_lightness_[color.l];
    const int z = cube(root_y - b_offset_[color.b]);
    for (int c = 0; c < 3; c++) {
      const int* weights = to_rgb_[c];
      const int linear = shift_rounding(weights[0] * x + weights[1] * y + weights[2] * z, kXyzBits);
      rgb[c] = encoded_[std::min(std::max(linear, 0), (1 << kWeightBits) - 1)];
    }
  }

 private:
  // Bits after the binary point.
  static constexpr int kWeightBits = 12, kRootBits = 15, kXyzBits = 14;
  static constexpr int kLinearWhite = 255 * 8;

  LabConverter();

  static HEADRACE_HOST_DEVICE int shift_rounding(int value, int bits) {
    return (value + (1 << (bits - 1))) >> bits;
  }
  static HEADRACE_HOST_DEVICE int to_byte(int value) { return std::min(std::max(value, 0), 255); }

  // CIE's f(t), a cube root with a straight start, of X, Y or Z.
  HEADRACE_HOST_DEVICE int root(int row, const uint8_t* rgb) const {
    const int* weights = to_xyz_[row];
    const int sum =
        weights[0] * linear_[rgb[0]] + weights[1] * linear_[rgb[1]] + weights[2] * linear_[rgb[2]];
    return roots_[shift_rounding(sum, kWeightBits)];
  }

  // 116 f(Y) - 16, times 2.55.
  static HEADRACE_HOST_DEVICE int lightness_of(int root_y) {
    constexpr int kScale = (116 * 255 + 50) / 100, kOffset = ((16 * 255 << kRootBits) + 50) / 100;
    return to_byte(shift_rounding(kScale * root_y - kOffset, kRootBits));
  }

  // The inverse of f.
  static HEADRACE_HOST_DEVICE int cube(int value) {
    constexpr int kOne = 1 << kXyzBits, kKnee = 6 * kOne / 29 + 1;
    if (value <= kKnee) return value * 108 / 841 - kOne * 16 / 116 * 108 / 841;
    return (value * value >> kXyzBits) * value >> kXyzBits;
  }

  int to_xyz_[3][3], to_rgb_[3][3];  // X, Y and Z are 1 for white
  uint16_t linear_[256], roots_[kLinearWhite + 1];
  int16_t root_of_lightness_[256], y_of_lightness_[256], a_offset_[256], b_offset_[256];
  uint8_t encoded_[1 << kWeightBits];
};

}  // namespace headrace::kernels

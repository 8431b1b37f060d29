// Converts between sRGB and CIE Lab in bytes. The fixed-point formats are OpenCV's, and so are the
// results, for every colour.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/portable.h"

namespace headrace::kernels {

// L runs from 0 to 255, and a and b are 128 for grey. Pixels are interleaved, and `out` may be
// `in`. Look-ups and arithmetic have loops of their own, so that the latter is vectorised. The
// object is plain data, and the GPU is given a copy.
class LabConverter {
 public:
  static const LabConverter& get();

  template <int kPixels>
  HEADRACE_HOST_DEVICE void from_rgb(const uint8_t* in, uint8_t* out) const {
    int rgb[3][kPixels], xyz[3][kPixels];
    for (int i = 0; i < kPixels; i++) {
      for (int c = 0; c < 3; c++) rgb[c][i] = linear_[in[3 * i + c]];
    }
    multiply(to_xyz_, rgb, kWeightBits, xyz);
    for (auto& row : xyz) {
      for (int& value : row) value = roots_[value];
    }
    // L is 116 f(Y) - 16, times 2.55.
    constexpr int kScale = (116 * 255 + 50) / 100, kOffset = ((16 * 255 << kRootBits) + 50) / 100;
    for (int i = 0; i < kPixels; i++) {
      const int x = xyz[0][i], y = xyz[1][i], z = xyz[2][i];
      out[3 * i] = up_to(255, shift_rounding(kScale * y - kOffset, kRootBits));
      out[3 * i + 1] = up_to(255, 128 + shift_rounding(500 * (x - y), kRootBits));
      out[3 * i + 2] = up_to(255, 128 + shift_rounding(200 * (y - z), kRootBits));
    }
  }

  template <int kPixels>
  HEADRACE_HOST_DEVICE void to_rgb(const uint8_t* in, uint8_t* out) const {
    int xyz[3][kPixels], rgb[3][kPixels];
    for (int i = 0; i < kPixels; i++) {
      const int root_y = root_of_lightness_[in[3 * i]];
      xyz[0][i] = root_y + a_offset_[in[3 * i + 1]];
      xyz[1][i] = y_of_lightness_[in[3 * i]];
      xyz[2][i] = root_y - b_offset_[in[3 * i + 2]];
    }
    for (int i = 0; i < kPixels; i++) xyz[0][i] = cube(xyz[0][i]), xyz[2][i] = cube(xyz[2][i]);
    multiply(to_rgb_, xyz, kXyzBits, rgb);
    for (int i = 0; i < kPixels; i++) {
      for (int c = 0; c < 3; c++) out[3 * i + c] = encoded_[rgb[c][i]];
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
  static HEADRACE_HOST_DEVICE int up_to(int most, int value) {
    return std::min(std::max(value, 0), most);
  }

  // The results are indices of a table.
  template <int kPixels>
  static HEADRACE_HOST_DEVICE void multiply(const int (&matrix)[3][3], const int (&in)[3][kPixels],
                                            int bits, int (&out)[3][kPixels]) {
    for (int row = 0; row < 3; row++) {
      const int a = matrix[row][0], b = matrix[row][1], c = matrix[row][2];
      for (int i = 0; i < kPixels; i++) {
        const int sum = a * in[0][i] + b * in[1][i] + c * in[2][i];
        out[row][i] = up_to((1 << kWeightBits) - 1, shift_rounding(sum, bits));
      }
    }
  }

  // The inverse of CIE's f, which is a cube root with a straight start.
  static HEADRACE_HOST_DEVICE int cube(int value) {
    constexpr int kOne = 1 << kXyzBits, kKnee = 6 * kOne / 29 + 1;
    const int straight = value * 108 / 841 - kOne * 16 / 116 * 108 / 841;
    const int curved = (value * value >> kXyzBits) * value >> kXyzBits;
    return value <= kKnee ? straight : curved;
  }

  int to_xyz_[3][3], to_rgb_[3][3];  // X, Y and Z are 1 for white
  uint16_t linear_[256], roots_[kLinearWhite + 1];
  int16_t root_of_lightness_[256], y_of_lightness_[256], a_offset_[256], b_offset_[256];
  uint8_t encoded_[1 << kWeightBits];
};

}  // namespace headrace::kernels

#include "kernels/color/lab.h"

#include <cmath>

namespace headrace::kernels {
namespace {

constexpr double kRgbToXyz[3][3] = {
    {0.412453, 0.357580, 0.180423}, {0.212671, 0.715160, 0.072169}, {0.019334, 0.119193, 0.950227}};
constexpr double kXyzToRgb[3][3] = {{3.240479, -1.53715, -0.498535},
                                    {-0.969256, 1.875991, 0.041556},
                                    {0.055648, -0.204043, 1.057311}};
constexpr double kD65[3] = {0.950456, 1, 1.088754};

double srgb_to_linear(double v) {
  return v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4);
}
double linear_to_srgb(double v) {
  return v <= 0.0031308 ? v * 12.92 : 1.055 * std::pow(v, 1 / 2.4) - 0.055;
}

double cie_root(double t) { return t < 216. / 24389 ? t * 841 / 108 + 16. / 116 : std::cbrt(t); }
double cie_cube(double f) { return f < 6. / 29 ? (f - 16. / 116) * 108 / 841 : f * f * f; }

// By way of float, which decides two near ties as OpenCV does.
int fixed_point(double value, int bits) {
  return static_cast<int>(std::lrint(static_cast<float>(std::ldexp(value, bits))));
}

}  // namespace

const LabConverter& LabConverter::get() {
  static const LabConverter converter;
  return converter;
}

LabConverter::LabConverter() {
  for (int row = 0; row < 3; row++) {
    for (int column = 0; column < 3; column++) {
      to_xyz_[row][column] = fixed_point(kRgbToXyz[row][column] / kD65[row], kWeightBits);
      to_rgb_[row][column] = fixed_point(kXyzToRgb[row][column] * kD65[column], kWeightBits);
    }
  }
  for (int i = 0; i < 256; i++) {
    linear_[i] = fixed_point(kLinearWhite * srgb_to_linear(i / 255.), 0);
    const double root_y = (i / 2.55 + 16) / 116;
    root_of_lightness_[i] = fixed_point(root_y, kXyzBits);
    y_of_lightness_[i] = fixed_point(cie_cube(root_y), kXyzBits);
    // (i - 128) / 500 and / 200, with OpenCV's approximations.
    a_offset_[i] = ((i * 268435 + 128) >> 13) - (128 << kXyzBits) / 500;
    b_offset_[i] = ((i * 41943 + 16) >> 9) - (128 << kXyzBits) / 200 + 1;
  }
  for (int i = 0; i <= kLinearWhite; i++) {
    roots_[i] = fixed_point(cie_root(static_cast<double>(i) / kLinearWhite), kRootBits);
  }
  for (int i = 0; i < 1 << kWeightBits; i++) {
    encoded_[i] = fixed_point(255 * linear_to_srgb(std::ldexp(i, -kWeightBits)), 0);
  }
}

}  // namespace headrace::kernels

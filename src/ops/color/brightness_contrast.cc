// BrightnessContrast, and Brightness and Contrast, which each take half of its arguments.
#include <cmath>

#include "ops/color/matrix_operator.h"

namespace headrace {
namespace {

// One more than the largest value of an integer type.
double levels_of(DType dtype) {
  const bool is_signed = dtype >= DType::kInt8;
  return std::ldexp(1.0, 8 * static_cast<int>(size_of(dtype)) - (is_signed ? 1 : 0));
}

struct BrightnessContrast {
  AdjustedImages images;
  PerFrame<float> brightness{1.0f, false}, shift{0.0f, false}, contrast{1.0f, false}, center;

  static void describe_brightness(Schema<BrightnessContrast>& s) {
    s.arg(&BrightnessContrast::brightness, "brightness", 1, "Multiplies each value.");
    s.arg(&BrightnessContrast::shift, "brightness_shift", 0,
          "Is added last, as a share of white: the output type's largest value, or 1 for floats.");
  }

  static void describe_contrast(Schema<BrightnessContrast>& s) {
    s.arg(&BrightnessContrast::contrast, "contrast", 1,
          "Multiplies each value's distance from `contrast_center`; 0 leaves a flat image.");
    s.arg(&BrightnessContrast::center, "contrast_center",
          "The value that contrast leaves alone. By default it is mid-grey in the input's type: "
          "128 for uint8, 16384 for int16 and 0.5 for floats.");
  }

  static void describe(Schema<BrightnessContrast>& s) {
    s.doc("Does what `contrast` and then `brightness` do, and rounds once.");
    s.include(&BrightnessContrast::images);
    describe_brightness(s);
    describe_contrast(s);
  }

  Slices<kernels::PointMatrix> plan(Sample& sample) const {
    return images.plan(sample, [&](Frame frame) {
      const DType in = sample.input(0).dtype, out = sample.output(0).dtype;
      const double gray = is_floating(in) ? 0.5 : levels_of(in) / 2;
      const double white = is_floating(out) ? 1 : levels_of(out) - 1;
      const double pivot = center.given() ? center(sample, frame) : gray;
      const double gain = brightness(sample, frame), spread = contrast(sample, frame);
      kernels::PointMatrix matrix;
      matrix.weights[0][0] = gain * spread;
      matrix.offsets[0] = shift(sample, frame) * white + gain * pivot * (1 - spread);
      return matrix;
    });
  }
};

void describe_brightness_alone(Schema<BrightnessContrast>& s) {
  s.doc("Gives `brightness * x + brightness_shift * white` for each value x.");
  s.include(&BrightnessContrast::images);
  BrightnessContrast::describe_brightness(s);
}

void describe_contrast_alone(Schema<BrightnessContrast>& s) {
  s.doc("Gives `contrast_center + contrast * (x - contrast_center)` for each value x.");
  s.include(&BrightnessContrast::images);
  BrightnessContrast::describe_contrast(s);
}

[[maybe_unused]] const Registered registered[] = {
    register_matrix_op<BrightnessContrast>("BrightnessContrast"),
    register_matrix_op<BrightnessContrast>("Brightness", describe_brightness_alone),
    register_matrix_op<BrightnessContrast>("Contrast", describe_contrast_alone)};

}  // namespace
}  // namespace headrace

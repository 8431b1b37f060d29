// ColorTwist, and Hsv, Hue and Saturation, which each take some of its arguments.
#include <cmath>
#include <numbers>

#include "ops/color/color_map.h"
#include "ops/color/matrix_operator.h"

namespace headrace {
namespace {

// Turns and stretches the chroma plane of YIQ.
ColorMap twist_chroma(double degrees, double saturation) {
  if (degrees == 0 && saturation == 1) return {};  // exactly
  constexpr ColorMap kToYiq{{{.299, .587, .114}, {.596, -.274, -.321}, {.211, -.523, .311}}};
  const double angle = degrees * std::numbers::pi / 180;
  const double along = saturation * std::cos(angle), across = saturation * std::sin(angle);
  return kToYiq.then({{{1, 0, 0}, {0, along, across}, {0, -across, along}}}).then(kToYiq.inverse());
}

struct ColorTwist {
  AdjustedImages images;
  PerFrame<float> hue{0.0f, false}, saturation{1.0f, false};
  PerFrame<float> contrast{1.0f, false}, brightness{1.0f, false};
  ImageType image_type = ImageType::kRgb;

  static void describe_images(Schema<ColorTwist>& s) {
    s.init(&ColorTwist::init);
    s.include(&ColorTwist::images);
    s.arg(&ColorTwist::image_type, "image_type", ImageType::kRgb,
          "Order of the channels: RGB or BGR.");
  }

  static void describe_hue(Schema<ColorTwist>& s) {
    s.arg(&ColorTwist::hue, "hue", 0, "Degrees by which colours turn about the grey axis.");
  }

  static void describe_saturation(Schema<ColorTwist>& s) {
    s.arg(&ColorTwist::saturation, "saturation", 1,
          "Multiplies each colour's distance from grey; 0 leaves a grey image.");
  }

  static void describe(Schema<ColorTwist>& s) {
    s.doc("Changes hue and saturation, then contrast, then brightness, in one linear step.");
    describe_images(s);
    describe_hue(s);
    describe_saturation(s);
    s.arg(&ColorTwist::contrast, "contrast", 1,
          "Multiplies each value's distance from 128, or from 0.5 if the input has floats.");
    s.arg(&ColorTwist::brightness, "brightness", 1, "Multiplies each value.");
  }

  void init(const Node& /*node*/) const {
    require(image_type == ImageType::kRgb || image_type == ImageType::kBgr,
            "`image_type` must be RGB or BGR; color_space_conversion gives either");
  }

  Slices<kernels::PointMatrix> plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    auto slices = images.plan(sample, [&](Frame frame) {
      const double gain = brightness(sample, frame), spread = contrast(sample, frame);
      const double scale = gain * spread;
      const double offset = gain * (1 - spread) * (is_floating(input.dtype) ? 0.5 : 128);
      ColorMap map = twist_chroma(hue(sample, frame), saturation(sample, frame));
      if (image_type == ImageType::kBgr) {
        map = ColorMap::swapping_red_and_blue().then(map).then(ColorMap::swapping_red_and_blue());
      }
      return map.then({{{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}}, {offset, offset, offset}})
          .matrix();
    });
    require(input.shape[input.rank() - 1] == 3 || input.shape.volume() == 0,
            "the input must have 3 channels, got shape {}", input.shape);
    return slices;
  }
};

void describe_hsv(Schema<ColorTwist>& s) {
  s.doc(
      "Changes the hue, saturation and value of RGB images. A linear step in YIQ stands in for "
      "the trip through HSV.");
  s.include(&ColorTwist::images);
  ArgInfo& dtype = s.schema().arguments.back();
  dtype.default_value = ArgTraits<DType>::to_value(DType::kUint8);
  dtype.doc = "Type of the output, whatever the input's. Values are not rescaled to its range.";
  ColorTwist::describe_hue(s);
  ColorTwist::describe_saturation(s);
  s.init(&ColorTwist::init);
  s.arg(&ColorTwist::brightness, "value", 1, "Multiplies all three channels.");
}

void describe_hue_alone(Schema<ColorTwist>& s) {
  s.doc("Turns colours about the grey axis, keeping their luma.");
  ColorTwist::describe_images(s);
  ColorTwist::describe_hue(s);
}

void describe_saturation_alone(Schema<ColorTwist>& s) {
  s.doc("Makes colours stronger or weaker, keeping their luma.");
  ColorTwist::describe_images(s);
  ColorTwist::describe_saturation(s);
}

[[maybe_unused]] const Registered registered[] = {
    register_matrix_op<ColorTwist>("ColorTwist"),
    register_matrix_op<ColorTwist>("Hsv", describe_hsv),
    register_matrix_op<ColorTwist>("Hue", describe_hue_alone),
    register_matrix_op<ColorTwist>("Saturation", describe_saturation_alone)};

}  // namespace
}  // namespace headrace

// adjust: gives each image one of Pillow's operations.
#include "kernels/adjust/adjust.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "op/op.h"
#include "ops/augment/byte_image.h"
#include "ops/augment/pillow_maps.h"

namespace headrace {
namespace {

using kernels::Adjustment;

// What a warp's map is made from.
struct WarpInputs {
  const std::vector<float>& values;
  double height, width;
  Point2 center;
  bool whole_pixels;

  PillowMap shifted(double x, double y) const {
    return {1, 0, -(whole_pixels ? std::trunc(x) : x), 0, 1, -(whole_pixels ? std::trunc(y) : y),
            0, 0};
  }

  PillowMap affine() const {
    require(values[3] > 0, "the scale must be positive, and is {}", values[3]);
    const Point2 shift{std::nearbyint(values[1] * width), std::nearbyint(values[2] * height)};
    return affine_map({values[0], shift, values[3], {values[4], values[5]}}, center);
  }

  PillowMap perspective() const {
    if (height == 1 || width == 1) return {1, 0, 0, 0, 1};  // the corners span no plane
    std::array<Point2, 4> corners;
    const auto moved = [&](double extent, float draw, bool is_far) {
      const double most = std::floor(values[0] * std::floor(extent / 2));
      const double inwards = std::min(std::floor(draw * (most + 1)), most);
      return is_far ? extent - 1 - inwards : inwards;
    };
    for (int i = 0; i < 4; i++) {
      corners[i] = {moved(width, values[1 + 2 * i], i == 1 || i == 2),
                    moved(height, values[2 + 2 * i], i >= 2)};
    }
    return perspective_map(corners, height, width);
  }
};

struct Operation {
  std::string_view name;
  Adjustment kind;
  size_t num_values = 1;
  PillowMap (*map)(const WarpInputs&) = nullptr;
};

constexpr Operation warp_by(std::string_view name, PillowMap (*map)(const WarpInputs&)) {
  return {name, Adjustment::kAffine, 1, map};
}

using W = const WarpInputs&;
constexpr std::array kOperations = {
    Operation{"identity", Adjustment::kKeep, 0},
    Operation{"invert", Adjustment::kInvert, 0},
    Operation{"auto_contrast", Adjustment::kAutoContrast, 0},
    Operation{"equalize", Adjustment::kEqualize, 0},
    Operation{"brightness", Adjustment::kBrightness},
    Operation{"contrast", Adjustment::kContrast},
    Operation{"saturation", Adjustment::kSaturation},
    Operation{"sharpness", Adjustment::kSharpness},
    Operation{"hue", Adjustment::kHue},
    Operation{"precise_hue", Adjustment::kPreciseHue},
    Operation{"posterize", Adjustment::kPosterize},
    Operation{"solarize", Adjustment::kSolarize},
    Operation{"solarize_add", Adjustment::kSolarizeAdd},
    Operation{"permute_channels", Adjustment::kPermute, 3},
    warp_by("rotate", [](W w) { return affine_map({-w.values[0]}, w.center); }),
    warp_by("shear_x",
            [](W w) {
              return PillowMap{1, w.values[0], 0, 0, 1};
            }),
    warp_by("shear_y",
            [](W w) {
              return PillowMap{1, 0, 0, w.values[0], 1};
            }),
    warp_by("translate_x", [](W w) { return w.shifted(w.values[0], 0); }),
    warp_by("translate_y", [](W w) { return w.shifted(0, w.values[0]); }),
    warp_by("translate_x_rel", [](W w) { return w.shifted(w.values[0] * w.width, 0); }),
    warp_by("translate_y_rel", [](W w) { return w.shifted(0, w.values[0] * w.height); }),
    Operation{"affine", Adjustment::kAffine, 6, [](W w) { return w.affine(); }},
    Operation{"perspective", Adjustment::kPerspective, 9, [](W w) { return w.perspective(); }},
};

const Operation& find_operation(const std::string& name) {
  const auto* found = std::ranges::find(kOperations, name, &Operation::name);
  if (found != kOperations.end()) return *found;
  std::vector<std::string_view> names(kOperations.size());
  std::ranges::transform(kOperations, names.begin(), &Operation::name);
  fail(ErrorKind::kValue, "`operations` has \"{}\", which is none of {}", name,
       fmt::join(names, ", "));
}

void check_values(const Operation& operation, const std::vector<float>& values) {
  require(values.size() >= operation.num_values, "\"{}\" needs {} number(s) in `value`, got {}",
          operation.name, operation.num_values, values.size());
  const Adjustment kind = operation.kind;
  const float highest = kind == Adjustment::kPosterize                                ? 8
                        : kind == Adjustment::kPermute                                ? 2
                        : kind == Adjustment::kHue || kind == Adjustment::kPreciseHue ? 0.5f
                                                                                      : 1e6f;
  const float lowest =
      kind == Adjustment::kPosterize || kind == Adjustment::kPermute ? 0 : -highest;
  for (const float value : std::span(values).first(operation.num_values)) {
    require(value >= lowest && value <= highest,
            "the `value` of \"{}\" must be from {} to {}, and is {}", operation.name, lowest,
            highest, value);
  }
}

struct Adjust {
  std::vector<std::string> names;
  PerSample<int> choice;
  PerSample<std::vector<float>> value;
  PerSample<Interpolation> filter;
  std::vector<int> fill;
  std::optional<std::vector<float>> center;
  bool whole_pixels;

  std::vector<Operation> operations;

  static void describe(Schema<Adjust>& s) {
    s.doc(
        "Gives each image one of several operations, with the results of Pillow and so of "
        "torchvision and timm, to within a level. DALI has no such operator. The operations, and "
        "what `value` means to them:\n\n"
        "- identity, invert, auto_contrast, equalize: nothing.\n"
        "- brightness, contrast, saturation, sharpness: a factor; 1 changes nothing. Contrast "
        "turns about a mean gray that can be one level off, which a factor above 2 magnifies.\n"
        "- hue: a share of a turn, from -0.5 to 0.5. precise_hue is the same without Pillow's "
        "rounding of hue and saturation to bytes.\n"
        "- posterize: the bits to keep. solarize: the level from which on it inverts. "
        "solarize_add: what it adds to levels below 128.\n"
        "- permute_channels: for each channel, the one that it is taken from.\n"
        "- rotate: degrees, counterclockwise. shear_x, shear_y: a slope, about the top left "
        "corner.\n"
        "- translate_x, translate_y: pixels, to the right and down. translate_x_rel, "
        "translate_y_rel: shares of the width and the height.\n"
        "- affine: degrees clockwise, two shifts as such shares, which are rounded to whole "
        "pixels, a scale, and two shears in degrees.\n"
        "- perspective: how far a corner can move inwards, as a share of half the image. Then x "
        "and y for each corner, clockwise from the top left: how far it does, from 0 to 1.");
    describe_byte_image(s);
    s.required(&Adjust::names, "operations", "The names of those to choose from.");
    s.arg(&Adjust::choice, "choice", 0, "The place in `operations` of the sample's operation.");
    s.arg(&Adjust::value, "value", {}, "The operation's numbers. It ignores any further ones.");
    s.arg(&Adjust::filter, "interp_type", Interpolation::kNearest,
          "For operations that move pixels: INTERP_NN, INTERP_LINEAR or INTERP_CUBIC.");
    s.arg(&Adjust::fill, "fill_values", {0},
          "Where those leave no pixel: one level, or one for each channel.");
    s.arg(&Adjust::center, "center",
          "The x and y that rotate and affine turn about; by default the middle.");
    s.arg(&Adjust::whole_pixels, "whole_pixels", false,
          "Drops the fraction of a pixel from a translation.");
    s.init(&Adjust::init);
  }

  void init(const Node& /*node*/) {
    for (const std::string& name : names) operations.push_back(find_operation(name));
    require((fill.size() == 1 || fill.size() == 3) &&
                std::ranges::all_of(fill, [](int level) { return level >= 0 && level <= 255; }),
            "`fill_values` must be one or three levels from 0 to 255");
    require(!center || center->size() == 2, "`center` must have two values");
  }

  kernels::AdjustParams plan(Sample& sample) const {
    const Shape& shape = byte_image_shape(sample);
    sample.set_output(0, shape, DType::kUint8, "HWC");
    const int chosen = choice(sample);
    require(chosen >= 0 && chosen < std::ssize(operations),
            "`choice` is {}, and there are {} `operations`", chosen, operations.size());
    const Operation& operation = operations[chosen];
    kernels::AdjustParams params{operation.kind};
    if (operation.num_values == 0) return params;

    const std::vector<float> values = value(sample);
    check_values(operation, values);
    params.value = values[0];
    if (operation.kind == Adjustment::kPermute)
      std::copy_n(values.begin(), 3, params.bytes.begin());
    if (operation.map != nullptr) plan_warp(sample, operation, values, params);
    return params;
  }

  void plan_warp(const Sample& sample, const Operation& operation, const std::vector<float>& values,
                 kernels::AdjustParams& params) const {
    const Shape& shape = sample.input(0).shape;
    require(std::ssize(fill) <= shape[2], "`fill_values` has three values for one channel");
    for (size_t c = 0; c < params.bytes.size(); c++) params.bytes[c] = fill[c % fill.size()];
    params.filter = filter(sample);
    require(params.filter <= Interpolation::kCubic,
            "`interp_type` must be INTERP_NN, INTERP_LINEAR or INTERP_CUBIC");

    const auto height = static_cast<double>(shape[0]), width = static_cast<double>(shape[1]);
    const Point2 pivot =
        center ? Point2{(*center)[0], (*center)[1]} : Point2{width / 2, height / 2};
    params.map = operation.map({values, height, width, pivot, whole_pixels});
    if (params.kind == Adjustment::kAffine && params.filter == Interpolation::kNearest) {
      params.map = in_fixed_point(params.map);
    }
  }
};

const auto registered = register_op<Adjust, kernels::AdjustParams>(
    "Adjust", kernels::adjust, HEADRACE_IF_CUDA(kernels::adjust_batch));

}  // namespace
}  // namespace headrace

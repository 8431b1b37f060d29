// CropMirrorNormalize: the usual last step before a network, as one copy.
#include <algorithm>
#include <bit>
#include <cmath>

#include "core/warn_once.h"
#include "op/op.h"
#include "ops/image/crop_window.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace {
namespace {

// A list by channel may or may not cover the channels that `pad_output` adds.
struct Channels {
  size_t input, output;

  void check(const std::vector<float>& values, const char* name) const {
    require(values.size() == 1 || values.size() == input || values.size() == output,
            "`{}` has {} values for {} channels", name, values.size(), input);
  }
};

struct CropMirrorNormalize {
  using Self = CropMirrorNormalize;

  CropWindow window;
  OutOfBounds bounds;
  PerSample<int> mirror;
  PerSample<std::vector<float>> mean, deviation;
  float scale = 1, shift = 0;
  DType dtype = DType::kFloat32;
  Layout output_layout;
  bool pad_output = false;

  WarnOnce warn_once;

  static void describe(Schema<Self>& s) {
    s.doc(
        "Crops, mirrors, computes `scale * (x - mean) / std + shift`, and changes type and "
        "layout, in one pass.");
    CropWindow::describe_input(s);
    s.types([](Types& t) {
      like_input(t);
      const Layout layout = t.argument<Layout>("output_layout").value_or(Layout());
      if (!layout.empty()) t.output(0) = EdgeType::of(t.output(0).dtype, layout);
    });
    s.include(&Self::window);
    s.include(&Self::bounds);
    s.arg(&Self::mirror, "mirror", 0, "Nonzero swaps left and right, after cropping.");
    s.arg(&Self::mean, "mean", {0}, "Subtracted first: one value, or one for each channel.");
    s.arg(&Self::deviation, "std", {1}, "The divisor: one value, or one for each channel.");
    s.arg(&Self::scale, "scale", 1, "Multiplies the normalised value.");
    s.arg(&Self::shift, "shift", 0, "Added last.");
    s.arg(&Self::dtype, "dtype", DType::kFloat32, "Type of the output.");
    s.arg(&Self::output_layout, "output_layout", "CHW",
          "The input's axes in the order wanted; empty keeps their order.");
    s.arg(&Self::pad_output, "pad_output", false,
          "Adds channels of `fill_values` until their number is a power of two.");
    s.renamed("output_dtype", "dtype");
    s.obsolete("image_type", ImageType::kRgb);
  }

  CopyTraits traits() const { return {.pads = pad_output || bounds.pads(), .converts = true}; }

  kernels::CopyParams plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout from = sample.layout(0), to = output_layout.empty() ? from : output_layout;
    require(std::ranges::is_permutation(from.str(), to.str()),
            "`output_layout` is {}, which is not a permutation of the input's layout {}", to, from);

    Box box = window(sample, input.shape, from);
    kernels::CopyParams cropped = bounds.cut(box, input.shape);
    if (mirror(sample) != 0) cropped.axes[from.find('W')].reverse(box.extent[from.find('W')]);

    kernels::CopyParams params;
    Shape shape;
    for (const char letter : to.str()) {
      params.axes[shape.rank()] = cropped.axes[from.find(letter)];
      shape.push_back(box.extent[from.find(letter)]);
    }

    params.channel_axis = to.find('C');
    const auto count = static_cast<size_t>(shape[params.channel_axis]);
    const Channels channels{count, pad_output && count > 0 ? std::bit_ceil(count) : count};
    shape[params.channel_axis] = static_cast<int64_t>(channels.output);
    sample.set_output(0, shape, dtype == DType::kNone ? input.dtype : dtype, to);

    if (traits().pads) {
      params.fill = bounds.fill_values();
      channels.check(params.fill, "fill_values");
      if (params.fill.size() > 1) params.fill.resize(channels.output);
    }
    normalize(sample, channels, params);
    return params;
  }

  // torchvision's numbers are for values from 0 to 1.
  void warn_of_fractions(const std::vector<float>& means,
                         const std::vector<float>& deviations) const {
    const auto is_fraction = [](float value) { return value > 0 && value < 1; };
    if (!std::ranges::all_of(means, is_fraction) || !std::ranges::all_of(deviations, is_fraction))
      return;
    warn_once(
        "crop_mirror_normalize: `mean` and `std` suit values from 0 to 1, but the input is uint8; "
        "multiply both by 255");
  }

  void normalize(const Sample& sample, Channels channels, kernels::CopyParams& params) const {
    const std::vector<float> means = mean(sample), deviations = deviation(sample);
    channels.check(means, "mean");
    channels.check(deviations, "std");
    if (sample.input(0).dtype == DType::kUint8 && scale == 1) warn_of_fractions(means, deviations);

    const bool uniform = means.size() == 1 && deviations.size() == 1;
    if (uniform && means[0] == 0 && deviations[0] == scale && scale != 0 && shift == 0) return;
    params.scale.resize(uniform ? 1 : channels.output);
    params.shift.resize(params.scale.size());
    for (size_t c = 0; c < (uniform ? 1 : channels.input); c++) {
      const double divisor = deviations[deviations.size() > 1 ? c : 0];
      require(std::abs(divisor) > 0, "cannot divide by `std` of {}", divisor);
      const double factor = scale / divisor;
      params.scale[c] = static_cast<float>(factor);
      params.shift[c] = static_cast<float>(shift - factor * means[means.size() > 1 ? c : 0]);
    }
  }
};

const auto registered = register_op<CropMirrorNormalize>("CropMirrorNormalize");

}  // namespace
}  // namespace headrace

// pad_and_crop and pad_border: torchvision's ways to cut and extend an image.
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "kernels/adjust/adjust.h"
#include "op/op.h"
#include "ops/augment/byte_image.h"
#include "ops/tensor/border_mode.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace {
namespace {

constexpr const char* kPaddingDoc =
    "Pixels to add at the left, top, right and bottom. Negative ones are cut off.";

// The padded image, in the coordinates of the plain one.
Box padded_window(const Shape& shape, const std::vector<int>& padding) {
  require(padding.size() == 4, "`padding` must have four values, and has {}", padding.size());
  const Box window{
      {-int64_t{padding[1]}, -int64_t{padding[0]}, 0},
      {shape[0] + padding[1] + padding[3], shape[1] + padding[0] + padding[2], shape[2]}};
  require(window.extent[0] >= 0 && window.extent[1] >= 0,
          "`padding` cuts more off than an image of shape {} has", shape);
  return window;
}

struct PadAndCrop {
  PerSample<std::vector<int>> padding;
  std::optional<std::vector<int>> size;
  bool random, pad_if_needed;
  std::vector<float> fill;

  static void describe(Schema<PadAndCrop>& s) {
    s.doc(
        "Pads images with a colour, and then cuts a window out, as torchvision's `Pad`, "
        "`CenterCrop` and `RandomCrop` do. DALI has no such operator.");
    s.random();
    s.input("images", "Of any type.").layouts("HWC");
    s.types(like_input);
    s.arg(&PadAndCrop::padding, "padding", {0, 0, 0, 0}, kPaddingDoc);
    s.arg(&PadAndCrop::size, "size", "The window's height and width. By default, all is kept.");
    s.arg(&PadAndCrop::random, "random", false, "Puts the window anywhere, and not in the middle.");
    s.arg(&PadAndCrop::pad_if_needed, "pad_if_needed", false,
          "Pads further where the window is larger than the image, which is else an error.");
    s.arg(&PadAndCrop::fill, "fill_values", {0},
          "The padding: one value, or one for each channel.");
    s.init(&PadAndCrop::init);
  }

  void init(const Node& /*node*/) const {
    require(!size || (size->size() == 2 && (*size)[0] >= 0 && (*size)[1] >= 0),
            "`size` must be a height and a width, neither of them negative");
    require(size || !(random || pad_if_needed), "`random` and `pad_if_needed` need a `size`");
  }

  CopyTraits traits() const {
    return {.pads = padding.given() || pad_if_needed, .converts = fill.size() > 1};
  }

  kernels::CopyParams plan(Sample& sample) const {
    sample.layout(0);
    const Tensor& input = sample.input(0);
    Box window = padded_window(input.shape, padding(sample));
    if (size) crop(window, *size, sample.random());
    sample.set_output(0, window.extent, input.dtype, "HWC");

    kernels::CopyParams params = OutOfBounds("pad").cut(window, input.shape);
    require(fill.size() == 1 || std::ssize(fill) == input.shape[2],
            "`fill_values` has {} values for {} channels", fill.size(), input.shape[2]);
    if (traits().pads) params.fill = fill;
    if (params.fill.size() > 1) params.channel_axis = 2;
    return params;
  }

  void crop(Box& window, const std::vector<int>& wanted, Random draws) const {
    require(pad_if_needed || (wanted[0] <= window.extent[0] && wanted[1] <= window.extent[1]),
            "a window of {}x{} does not fit an image of {}x{}", wanted[0], wanted[1],
            window.extent[0], window.extent[1]);
    for (int axis = 0; axis < 2; axis++) {
      const int64_t spare = window.extent[axis] - wanted[axis];
      if (random) {
        window.start[axis] +=
            std::min<int64_t>(spare, 0) + static_cast<int64_t>(draws.below(std::abs(spare) + 1));
      } else {
        // Halves go to even when cropping, as Python rounds.
        window.start[axis] += spare < 0 ? spare / 2 : std::llrint(static_cast<double>(spare) / 2);
      }
      window.extent[axis] = wanted[axis];
    }
  }
};

struct PadBorder {
  PerSample<std::vector<int>> padding;
  std::string mode;

  kernels::Border border;

  static void describe(Schema<PadBorder>& s) {
    s.doc("Pads images with their own pixels. DALI has no such operator.");
    describe_byte_image(s);
    s.required(&PadBorder::padding, "padding", kPaddingDoc);
    s.arg(
        &PadBorder::mode, "border_mode", "reflect_101",
        R"(What lies left of "abcd": "replicate" gives aaa, "reflect" cba, "reflect_101" dcb and "wrap" bcd.)");
    s.init(&PadBorder::init);
  }

  void init(const Node& /*node*/) {
    border = border_named(mode);
    require(border != kernels::Border::kConstant, "`pad_and_crop` pads with a constant");
  }

  kernels::AdjustParams plan(Sample& sample) const {
    const Shape& shape = byte_image_shape(sample);
    const Box window = padded_window(shape, padding(sample));
    check_byte_image_size(window.extent);
    require(shape.volume() > 0 || window.extent.volume() == 0,
            "an empty image has no pixels to pad with");
    require(std::abs(window.start[0]) + window.extent[0] < INT32_MAX &&
                std::abs(window.start[1]) + window.extent[1] < INT32_MAX,
            "`padding` is too large");
    sample.set_output(0, window.extent, DType::kUint8, "HWC");
    kernels::AdjustParams params{.kind = kernels::Adjustment::kPad, .border = border};
    params.map[2] = static_cast<double>(window.start[1]);
    params.map[5] = static_cast<double>(window.start[0]);
    return params;
  }
};

const auto registered =
    std::array{register_op<PadAndCrop>("PadAndCrop"),
               register_op<PadBorder, kernels::AdjustParams>(
                   "PadBorder", kernels::adjust, HEADRACE_IF_CUDA(kernels::adjust_batch))};

}  // namespace
}  // namespace headrace

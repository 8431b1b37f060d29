// Paste: puts an image on a larger canvas.
#include <algorithm>
#include <cmath>

#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/tensor/fill_values.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace::arrays {
namespace {

// DALI takes only integers as the fill. We take fractions too, which stay floats.
ArgValue whole_numbers_as_integers(ArgValue fill) {
  const auto is_whole = [](float value) {
    return value == std::trunc(value) && std::abs(value) < 0x1p31f;
  };
  if (!std::ranges::all_of(std::get<std::vector<float>>(fill), is_whole)) return fill;
  return convert_argument(fill, {ArgKind::kInt, true});
}

struct Paste {
  PerSample<float> ratio, paste_x, paste_y, min_canvas_size;
  std::vector<float> fill_value;
  int n_channels = 3;

  static void describe(Schema<Paste>& s) {
    s.doc("Puts each image on a larger canvas of one colour.");
    s.input("input", "Images.").layouts("HWC", "CHW", "FHWC", "FCHW");
    s.types(like_input);
    s.required(&Paste::ratio, "ratio", "The canvas's sides as multiples of the image's; from 1.");
    s.required(&Paste::fill_value, "fill_value",
               "The canvas's colour: one value in all, or one for each channel.")
        .saved.on_save = whole_numbers_as_integers;
    s.arg(&Paste::paste_x, "paste_x", 0.5f, "From 0, at the left edge, to 1, at the right.");
    s.arg(&Paste::paste_y, "paste_y", 0.5f, "From 0, at the top, to 1, at the bottom.");
    s.arg(&Paste::min_canvas_size, "min_canvas_size", 0, "The least length of a side, in pixels.");
    s.arg(&Paste::n_channels, "n_channels", 3,
          "How many values `fill_value` has, unless it has one. Need not be given.");
    s.init(&Paste::init);
  }

  void init(const Node& node) const {
    if (node.has_argument("n_channels") && fill_value.size() != 1 &&
        std::ssize(fill_value) != n_channels) {
      fail(ErrorKind::kValue, "`fill_value` has {} values, but `n_channels` is {}",
           fill_value.size(), n_channels);
    }
  }

  kernels::Collage plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    const Layout layout = sample.layout(0);
    const float scale = ratio(sample), least = min_canvas_size(sample);
    require(scale >= 1, "`ratio` is {:g}, and must be at least 1", scale);
    require(least >= 0, "`min_canvas_size` is {:g}, and must not be negative", least);

    Shape canvas = input.shape, start = Shape::filled(input.rank(), 0);
    const auto widen = [&](char letter, float position, const char* name) {
      require(position >= 0 && position <= 1, "`{}` is {:g}, and must be from 0 to 1", name,
              position);
      const int axis = layout.find(letter);
      const int64_t side = input.shape[axis];
      const float wanted = std::max(scale * static_cast<float>(side), least);
      const int64_t spare = std::max<int64_t>(to_coordinate(wanted, "the canvas's size") - side, 0);
      canvas[axis] += spare;
      start[axis] = std::min(static_cast<int64_t>(position * static_cast<float>(spare)), spare);
    };
    widen('H', paste_y(sample), "paste_y");
    widen('W', paste_x(sample), "paste_x");
    sample.set_output(0, canvas, input.dtype, layout);

    kernels::Collage collage{.background =
                                 background_of(fill_value, sample.output(0), layout.find('C'))};
    collage.place(input, start);
    return collage;
  }
};

const auto registered = register_op<Paste>("Paste", kernels::assemble, kernels::assemble_batch);

}  // namespace
}  // namespace headrace::arrays

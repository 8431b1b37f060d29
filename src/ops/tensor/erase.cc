// Erase: fills boxes of a sample with a value.
#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/arrays/collage.h"
#include "op/op.h"
#include "ops/tensor/fill_values.h"
#include "ops/tensor/new_axis.h"

namespace headrace::arrays {
namespace {

struct Erase {
  PerSample<std::vector<float>> anchor, shape, fill_value;
  std::optional<std::vector<int>> axes;
  std::optional<Layout> axis_names;
  bool normalized = false, normalized_anchor = false, normalized_shape = false, centered = false;

  static void describe(Schema<Erase>& s) {
    s.doc("Fills one or more boxes with a value. What lies outside the input is ignored.");
    s.input("input", "Any tensors.");
    s.arg(&Erase::anchor, "anchor", {},
          "Where each box starts: a value for each chosen axis, box after box. By default at 0.");
    s.arg(&Erase::shape, "shape", {}, "The extents of each box, in the same order.");
    s.arg(&Erase::axes, "axes",
          "The axes that `anchor` and `shape` are for; a box spans any other whole. By default "
          "all but the channels.");
    s.arg(&Erase::axis_names, "axis_names", "Their letters in the layout. Overrides `axes`.");
    s.arg(&Erase::fill_value, "fill_value", {0}, "One value in all, or one for each channel.");
    s.arg(&Erase::normalized_anchor, "normalized_anchor", false,
          "Whether `anchor` is in fractions of the input's extents.");
    s.arg(&Erase::normalized_shape, "normalized_shape", false, "The same for `shape`.");
    s.arg(&Erase::normalized, "normalized", false, "The same for both, in place of those two.");
    s.arg(&Erase::centered, "centered_anchor", false, "Whether `anchor` is the centre of a box.");
    s.init(&Erase::init);
  }

  void init(const Node& node) {
    if (!node.has_argument("normalized")) return;
    if (node.has_argument("normalized_anchor") || node.has_argument("normalized_shape")) {
      fail(ErrorKind::kValue, "`normalized` excludes `normalized_anchor` and `normalized_shape`");
    }
    normalized_anchor = normalized_shape = normalized;
  }

  kernels::Collage plan(Sample& sample) const {
    const Tensor& input = sample.input(0);
    sample.set_output(0, input.shape, input.dtype, input.layout);
    std::vector<float> fill = fill_value(sample);
    if (fill.empty()) fill = {0};
    kernels::Collage collage{.background = background_of(fill, input, input.layout.find('C'))};
    collage.place(input);

    const std::vector<int> chosen = chosen_axes(input);
    const std::vector<float> extents = shape(sample);
    std::vector<float> starts = anchor(sample);
    if (starts.empty()) starts.resize(extents.size());
    require(starts.size() == extents.size(), "`anchor` has {} values, but `shape` has {}",
            starts.size(), extents.size());
    require(extents.empty() || (!chosen.empty() && extents.size() % chosen.size() == 0),
            "`shape` has {} values, which are no whole number of boxes with {} axes",
            extents.size(), chosen.size());
    for (size_t i = 0; i < extents.size();) {
      Box box{Shape::filled(input.rank(), 0), input.shape};
      for (const int axis : chosen) {
        narrow(box, axis, starts[i], extents[i]);
        i++;
      }
      collage.patches.push_back({.box = box});
    }
    return collage;
  }

  std::vector<int> chosen_axes(const Tensor& input) const {
    if (axis_names) return axes_by_name(*axis_names, input.layout);
    if (axes) return axes_by_number(*axes, input.rank());
    std::vector<int> chosen;
    for (int axis = 0; axis < input.rank(); axis++) {
      if (input.layout[axis] != 'C') chosen.push_back(axis);
    }
    return chosen;
  }

  void narrow(Box& box, int axis, float start, float extent) const {
    const int64_t whole = box.extent[axis];
    if (normalized_anchor) start *= static_cast<float>(whole);
    if (normalized_shape) extent *= static_cast<float>(whole);
    if (centered) start -= extent / 2;
    require(!std::isnan(start + extent),
            "`anchor` and `shape` give no box: it spans {:g} from {:g}", extent, start);
    const auto clip = [whole](float position) {
      return static_cast<int64_t>(std::clamp<double>(position, 0, static_cast<double>(whole)));
    };
    box.start[axis] = clip(start);
    box.extent[axis] = std::max<int64_t>(clip(start + extent) - box.start[axis], 0);
  }
};

const auto registered = register_op<Erase>("Erase", kernels::assemble, kernels::assemble_batch);

}  // namespace
}  // namespace headrace::arrays

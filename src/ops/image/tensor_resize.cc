// TensorResize: resamples any axes of any tensor, as ONNX's Resize does.
#include <optional>
#include <string>
#include <vector>

#include "op/op.h"
#include "ops/image/resize_rules.h"
#include "ops/tensor/axes.h"

namespace headrace {
namespace {

struct TensorResize {
  PerSample<std::vector<float>> sizes, scales, alignment;
  std::optional<std::vector<int>> axes;
  std::optional<Layout> axis_names;
  std::string size_rounding;
  SizeRounding::Direction direction = SizeRounding::Direction::kNearest;
  ResizeRules rules;
  FilterOptions filters;

  static void describe(Schema<TensorResize>& s) {
    using Op = TensorResize;
    s.doc("Resizes tensors along any of their axes.");
    s.alias("experimental__TensorResize");
    s.input("input", "Of uint8, uint16, int16 or float32.");
    s.types(like_input);
    s.arg(&Op::sizes, "sizes",
          "Size of the result along each axis, or one for all. `mode` fills in a zero, and a "
          "negative size mirrors the axis.");
    s.arg(&Op::scales, "scales", "In place of `sizes`: factors for the whole input's extents.");
    s.arg(&Op::axes, "axes", "The axes to resize, which the other lists follow; all by default.");
    s.arg(&Op::axis_names, "axis_names", "In place of `axes`: their letters in the layout.");
    s.arg(&Op::size_rounding, "size_rounding", "round",
          R"(How a size becomes whole: "round", "truncate" or "ceil".)");
    s.arg(&Op::alignment, "alignment", {0.5f},
          "The point of the region that stays in place when `subpixel_scale` trims or extends it, "
          "from its start (0) to its end (1).");
    s.include(&Op::rules);
    s.include(&Op::filters);
    s.init(&TensorResize::init);
  }

  void init(const Node& /*node*/) {
    require(sizes.given() != scales.given(), "give exactly one of `sizes` and `scales`");
    require(!axes || !axis_names, "give either `axes` or `axis_names`, not both");
    require(sizes.given() || !rules.keeps_proportions(),
            R"(`scales` cannot be combined with the modes "not_larger" and "not_smaller")");
    if (size_rounding == "truncate") {
      direction = SizeRounding::Direction::kDown;
    } else if (size_rounding == "ceil") {
      direction = SizeRounding::Direction::kUp;
    } else {
      require(size_rounding == "round",
              R"(`size_rounding` must be "round", "truncate" or "ceil", and is "{}")",
              size_rounding);
    }
  }

  kernels::ResampleParams plan(Sample& sample) const {
    const Tensor& in = sample.input(0);
    require(in.rank() > 0, "the input is a scalar, and has no axis to resize");
    const SpatialAxes chosen = chosen_axes(in);
    const int count = chosen.count();
    AxisValues size = sizes.given() ? read_per_axis(sizes, sample, count, "sizes")
                                    : read_per_axis(scales, sample, count, "scales");
    for (int i = 0; scales.given() && i < count; i++) {
      size[i] *= static_cast<double>(in.shape[chosen[i]]);
    }
    const Mappings region = rules.region(sample, chosen);
    const Mappings mappings =
        rules.fit(region, rules.complete(size, region, count), count,
                  {direction, read_per_axis(alignment, sample, count, "alignment")});

    // Axes that stay as they are, such as channels, need no pass and must not be blurred.
    kernels::ResampleParams params = filters.plan(sample, chosen, mappings);
    bool resamples = false;
    for (int axis = 0; axis < in.rank(); axis++) {
      kernels::ResampleAxis& along = params.axes[axis];
      if (along.origin == 0 && along.scale == 1 && params.shape[axis] == in.shape[axis]) along = {};
      resamples |= along.active;
    }
    if (!resamples) params.axes[0] = {.active = true};
    return params;
  }

  SpatialAxes chosen_axes(const View& in) const {
    std::vector<int> numbers = all_axes(in.rank());
    if (axes && !axes->empty()) numbers = axes_by_number(*axes, in.rank());
    if (axis_names && !axis_names->empty()) numbers = axes_by_name(*axis_names, in.layout);
    Shape indices;
    for (const int axis : numbers) indices.push_back(axis);
    return SpatialAxes(indices);
  }
};

const auto registered = register_op<TensorResize>("TensorResize");

}  // namespace
}  // namespace headrace

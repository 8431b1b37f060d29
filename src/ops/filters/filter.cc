// Filter: correlates images or volumes with any window of weights.
#include <algorithm>
#include <cctype>
#include <string>

#include "op/per_sample.h"
#include "ops/filters/filtered_axes.h"

namespace headrace {
namespace {

using kernels::Border;
using kernels::filter::LinearParams;

std::string in_lower_case(std::string text) {
  for (char& letter : text) letter = std::tolower(static_cast<unsigned char>(letter));
  return text;
}

Border filter_border(const std::string& given) {
  const std::string name = in_lower_case(given);
  if (name == "reflect_101" || name == "reflect101" || name == "101") return Border::kMirror;
  if (name == "reflect_1001" || name == "reflect1001" || name == "1001") return Border::kReflect;
  if (name == "constant" || name == "const") return Border::kConstant;
  if (name == "wrap") return Border::kWrap;
  if (name == "clamp") return Border::kClamp;
  fail(ErrorKind::kValue,
       "`border` must be reflect_101, reflect_1001, wrap, clamp or constant, got \"{}\"", given);
}

struct Filter {
  FilterOutput output;
  PerFrame<std::vector<int>> anchor;
  std::string border_name, mode;

  Border border = Border::kMirror;
  bool crops = false;

  static void describe(Schema<Filter>& s) {
    s.doc(
        "Replaces each element with a weighted sum of its neighbours in the same channel. This is "
        "a correlation: the filter is not flipped.");
    s.alias("experimental__Filter");
    s.input("data", "Images, volumes or sequences of them, with any channels first or last.");
    s.input("filter",
            "The weights, with as many axes as `data` has spatial ones. May be per frame.")
        .on(InputDevice::kHost);
    s.input("fill_value", "The scalar that a constant border has, by default 0. May be per frame.")
        .on(InputDevice::kHost)
        .optional();
    s.include(&Filter::output);
    s.arg(&Filter::anchor, "anchor", {-1},
          "The index of the weight that lies over the element being made, outermost axis first. -1 "
          "is half the filter's extent, rounded down. It plays no part in mode \"valid\".");
    s.arg(&Filter::border_name, "border", "reflect_101",
          "What comes before abcd: dcb for \"reflect_101\", cba for \"reflect_1001\", bcd for "
          "\"wrap\", aaa for \"clamp\" and `fill_value` for \"constant\".");
    s.arg(&Filter::mode, "mode", "same",
          "\"same\" keeps the shape. \"valid\" keeps only the places where the whole filter fits.");
    s.init(&Filter::init);
  }

  void init(const Node& /*node*/) {
    border = filter_border(border_name);
    crops = in_lower_case(mode) == "valid";
    require(crops || in_lower_case(mode) == "same", "`mode` must be same or valid, got \"{}\"",
            mode);
  }

  LinearParams plan_frame(const Sample& sample, const FilteredAxes& axes, Frame frame) const {
    const View weights = at_frame(sample.input(1), frame, "filter");
    LinearParams params{.axes = axes.count(), .window = {.border = border}};
    params.weights = read_as<std::vector<float>>(weights, "filter");
    if (sample.num_inputs() > 2) {
      params.window.fill =
          read_as<float>(at_frame(sample.input(2), frame, "fill_value"), "fill_value");
    }

    const auto anchors = axes.for_each_axis(anchor(sample, frame), "anchor");
    const std::array reaches{&params.window.z, &params.window.y, &params.window.x};
    for (int axis = 0; axis < axes.count(); axis++) {
      const int size = static_cast<int>(weights.shape[axis]), given = anchors[axis];
      require(crops || (given >= -1 && given < size),
              "`anchor` must be -1 or lie inside the filter of shape {}, got {} for axis {}",
              weights.shape, given, axis);
      *reaches[3 - axes.count() + axis] = {size, crops ? 0 : given < 0 ? size / 2 : given};
    }
    return params;
  }

  Slices<LinearParams> plan(Sample& sample) const {
    const Tensor &input = sample.input(0), &filters = sample.input(1);
    const FilteredAxes axes(input.shape, input.layout);
    const int frame_axes = is_sequence(filters.layout) ? 1 : 0;
    const Shape extents(std::span(filters.shape.begin() + frame_axes, filters.shape.end()));
    require(
        extents.rank() == axes.count(),
        "`filter` has shape {}, but the input of shape {} and layout \"{}\" has {} spatial axes",
        extents, input.shape, input.layout, axes.count());
    require(extents.volume() > 0, "`filter` is empty: it has shape {}", extents);
    axes.check_window(extents);

    Shape shape = input.shape;
    for (int axis = 0; crops && axis < axes.count(); axis++) {
      require(extents[axis] <= axes.extent(axis),
              "in mode \"valid\" a filter of shape {} does not fit an input of shape {}", extents,
              input.shape);
      shape[axes.first() + axis] -= extents[axis] - 1;
    }
    output.declare(sample, shape);
    return axes.plan_slices([&](Frame frame) { return plan_frame(sample, axes, frame); });
  }
};

const auto registered = register_linear_filter<Filter>("Filter");

}  // namespace
}  // namespace headrace

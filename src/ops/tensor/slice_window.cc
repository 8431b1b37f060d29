#include "ops/tensor/slice_window.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/convert.h"
#include "ops/tensor/axes.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace {

// One value for each chosen axis, or one for all.
struct SliceWindow::Coordinates {
  const char* name = "";
  std::vector<double> values;
  bool relative = false;

  template <class T>
  static Coordinates of(const char* name, const std::vector<T>& values) {
    return {name, {values.begin(), values.end()}, std::is_floating_point_v<T>};
  }

  static Coordinates of(const char* name, const View& tensor, bool normalized) {
    Coordinates result{name, {}, normalized && is_floating(tensor.dtype)};
    visit_dtype(tensor.dtype, [&]<class T>(T) {
      for (const T value : std::span(tensor.as<const T>(), tensor.shape.volume())) {
        result.values.push_back(convert<double>(value));
      }
    });
    return result;
  }

  double at(size_t i, size_t axes) const {
    require(values.size() == axes || values.size() == 1,
            "`{}` has {} values, but {} axes are sliced", name, values.size(), axes);
    return values[values.size() > 1 ? i : 0];
  }
};

void SliceWindow::describe(Schema<SliceWindow>& s) {
  using Self = SliceWindow;
  s.input("anchor", "Where the window starts on each chosen axis, in place of `start`.")
      .on(InputDevice::kHost)
      .optional();
  s.input("shape", "The window's size on each chosen axis; goes with `anchor`.")
      .on(InputDevice::kHost)
      .optional();
  s.arg(&Self::axes_, "axes", {1, 0},
        "The axes that coordinates refer to. Negative ones count from the end; empty means all.");
  s.arg(&Self::axis_names_, "axis_names", "WH",
        "Chooses the axes by their letters in the layout. An input without one counts as HW, HWC "
        "or DHWC. Without H and W, the default of `axes` applies.");
  s.arg(&Self::start_, "start", "Where the window starts; by default at 0.");
  s.arg(&Self::rel_start_, "rel_start", "`start` as a fraction of the input's size.");
  s.arg(&Self::end_, "end", "Where the window ends; by default with the input.");
  s.arg(&Self::rel_end_, "rel_end", "`end` as a fraction of the input's size.");
  s.arg(&Self::shape_, "shape", "The window's size, in place of `end`.");
  s.arg(&Self::rel_shape_, "rel_shape", "`shape` as a fraction of the input's size.");
  s.arg(&Self::normalized_anchor_, "normalized_anchor", true,
        "Whether a floating-point `anchor` input is a fraction of the input's size.");
  s.arg(&Self::normalized_shape_, "normalized_shape", true,
        "Whether a floating-point `shape` input is a fraction of the input's size.");
  s.init(&SliceWindow::init);
}

void SliceWindow::init(const Node& node) {
  const auto forbid = [](bool wrong, const char* rule) {
    if (wrong) fail(ErrorKind::kValue, "{}", rule);
  };
  names_given_ = node.has_argument("axis_names");
  const int starts = start_.given() + rel_start_.given();
  const int stops = end_.given() + rel_end_.given() + shape_.given() + rel_shape_.given();
  forbid(names_given_ && axes_.given(), "give either `axes` or `axis_names`, not both");
  forbid(starts > 1, "give either `start` or `rel_start`, not both");
  forbid(stops > 1, "give only one of `end`, `rel_end`, `shape` and `rel_shape`");
  forbid(node.inputs.size() != (starts + stops > 0 ? 1 : 3),
         "give the window either by the two inputs `anchor` and `shape`, or by arguments such as "
         "`start` and `end`");
}

std::vector<int> SliceWindow::chosen_axes(const Sample& sample, int rank, Layout layout) const {
  constexpr std::array kAssumedLayouts = {"", "", "HW", "HWC", "DHWC"};  // by rank
  if (layout.empty() && rank < std::ssize(kAssumedLayouts)) layout = kAssumedLayouts[rank];
  const bool is_image = layout.contains('H') || layout.contains('W');
  return names_given_ || (!axes_.given() && is_image) ? axes_by_name(axis_names_, layout)
                                                      : axes_by_number(axes_(sample), rank);
}

SliceWindow::Coordinates SliceWindow::start(const Sample& sample) const {
  if (sample.num_inputs() > 1)
    return Coordinates::of("anchor", sample.input(1), normalized_anchor_);
  if (start_.given()) return Coordinates::of("start", start_(sample));
  if (rel_start_.given()) return Coordinates::of("rel_start", rel_start_(sample));
  return {"start", {0}, false};
}

// The window's end or its size.
SliceWindow::Coordinates SliceWindow::stop(const Sample& sample) const {
  if (sample.num_inputs() > 1) return Coordinates::of("shape", sample.input(2), normalized_shape_);
  if (shape_.given()) return Coordinates::of("shape", shape_(sample));
  if (rel_shape_.given()) return Coordinates::of("rel_shape", rel_shape_(sample));
  if (end_.given()) return Coordinates::of("end", end_(sample));
  if (rel_end_.given()) return Coordinates::of("rel_end", rel_end_(sample));
  return {"end", {1}, true};
}

Box SliceWindow::operator()(const Sample& sample, const Shape& shape, Layout layout) const {
  std::vector<int> axes = chosen_axes(sample, shape.rank(), layout);
  const Coordinates starts = start(sample), stops = stop(sample);
  // No axes stand for all, unless there are no coordinates either.
  if (axes.empty() && !(starts.values.empty() && stops.values.empty())) {
    axes = all_axes(shape.rank());
  }
  const bool by_inputs = sample.num_inputs() > 1;
  const bool sized = by_inputs || shape_.given() || rel_shape_.given();

  Box window{Shape::filled(shape.rank(), 0), shape};
  for (size_t i = 0; i < axes.size(); i++) {
    const int axis = axes[i];
    const auto extent = static_cast<double>(shape[axis]);
    const double first = starts.at(i, axes.size()), second = stops.at(i, axes.size());

    // Each product has the precision that it has in DALI, since that decides whether 0.9 of 5
    // rounds to 4 or to 5.
    const auto scaled = [&](double fraction) -> double {
      return by_inputs ? fraction * extent : static_cast<float>(fraction * extent);
    };
    const double from = starts.relative ? scaled(first) : first;
    double to = (stops.relative ? scaled(second) : second) + (sized ? from : 0);
    if (sized && starts.relative && stops.relative && second > 0) {
      to = std::max(from, (first + second) * extent);
    }

    window.start[axis] = to_coordinate(std::round(from), "the start of the window");
    window.extent[axis] =
        to_coordinate(std::round(to), "the end of the window") - window.start[axis];
    require(to >= from, "the window ends at {:g}, before its start at {:g}, on axis {}", to, from,
            axis);
  }
  return window;
}

}  // namespace headrace

#include "ops/readers/array_region.h"

#include <cmath>

#include "ops/tensor/axes.h"
#include "ops/tensor/out_of_bounds.h"

namespace headrace {
namespace {

// A number for each of `count` axes, or none if the argument is not given or is empty.
template <class T>
std::vector<T> per_axis(const PerSample<std::vector<T>>& argument, std::string_view name,
                        const Sample& sample, int count) {
  if (!argument.given()) return {};
  std::vector<T> values = argument(sample);
  if (values.empty()) return values;
  if (values.size() == 1) return std::vector<T>(count, values[0]);
  require(std::ssize(values) == count, "`{}` has {} values for {} axes; see `roi_axes`", name,
          values.size(), count);
  return values;
}

}  // namespace

void ArrayRegion::describe(Schema<ArrayRegion>& s) {
  s.arg(&ArrayRegion::start_, "roi_start",
        "Where the region begins, in elements; by default at 0.");
  s.arg(&ArrayRegion::end_, "roi_end", "Where it ends, in elements; by default with the array.");
  s.arg(&ArrayRegion::shape_, "roi_shape", "Its extents, in elements.");
  s.arg(&ArrayRegion::relative_start_, "rel_roi_start", "`roi_start` as fractions of the array.");
  s.arg(&ArrayRegion::relative_end_, "rel_roi_end", "`roi_end` as fractions of the array.");
  s.arg(&ArrayRegion::relative_shape_, "rel_roi_shape", "`roi_shape` as fractions of the array.");
  s.arg(&ArrayRegion::axes_, "roi_axes", {},
        "The axes that those numbers are for; by default all. Other axes are read whole.");
  s.init(&ArrayRegion::init);
}

void ArrayRegion::init(const Node& /*node*/) const {
  require(!start_.given() || !relative_start_.given(),
          "`roi_start` and `rel_roi_start` cannot both be given");
  require(end_.given() + shape_.given() + relative_end_.given() + relative_shape_.given() <= 1,
          "only one of `roi_end`, `roi_shape`, `rel_roi_end` and `rel_roi_shape` can be given");
}

Box ArrayRegion::window(const Sample& sample, const Shape& shape) const {
  const std::vector<int> axes =
      axes_.empty() ? all_axes(shape.rank()) : axes_by_number(axes_, shape.rank(), "roi_axes");
  const int count = static_cast<int>(axes.size());
  const auto starts = per_axis(start_, "roi_start", sample, count);
  const auto ends = per_axis(end_, "roi_end", sample, count);
  const auto extents = per_axis(shape_, "roi_shape", sample, count);
  const auto relative_starts = per_axis(relative_start_, "rel_roi_start", sample, count);
  const auto relative_ends = per_axis(relative_end_, "rel_roi_end", sample, count);
  const auto relative_extents = per_axis(relative_shape_, "rel_roi_shape", sample, count);

  Box window{Shape::filled(shape.rank(), 0), shape};
  for (int i = 0; i < count; i++) {
    const int axis = axes[i];
    // In single precision, as in DALI, since that decides how a value near a half rounds.
    const auto scaled = [&](float fraction) -> double { return fraction * shape[axis]; };
    double from = 0, to = shape[axis];
    if (!starts.empty()) from = starts[i];
    if (!relative_starts.empty()) from = scaled(relative_starts[i]);
    if (!ends.empty()) to = ends[i];
    if (!extents.empty()) to = from + extents[i];
    if (!relative_ends.empty()) to = scaled(relative_ends[i]);
    if (!relative_extents.empty()) {
      to = relative_starts.empty() ? from + scaled(relative_extents[i])
                                   : scaled(relative_starts[i] + relative_extents[i]);
    }

    window.start[axis] = to_coordinate(std::round(from), "the start of the region");
    window.extent[axis] =
        to_coordinate(std::round(to), "the end of the region") - window.start[axis];
    require(to >= from, "the region ends at {:g}, before its start at {:g}, on axis {}", to, from,
            axis);
  }
  return window;
}

}  // namespace headrace

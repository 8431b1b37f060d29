#include "ops/arrays/axes.h"

#include <algorithm>

namespace headrace::arrays {
namespace {

void add_new_axis(std::vector<int>& axes, int axis, std::string_view argument) {
  require(std::find(axes.begin(), axes.end(), axis) == axes.end(), "`{}` names axis {} twice",
          argument, axis);
  axes.push_back(axis);
}

}  // namespace

int axis_by_number(int axis, int rank, std::string_view argument) {
  require(axis >= -rank && axis < rank, "`{}` has {}, which is out of range for {} axes", argument,
          axis, rank);
  return axis < 0 ? axis + rank : axis;
}

int axis_by_name(char name, const Layout& layout, std::string_view argument) {
  require(layout.contains(name), "`{}` has \"{}\", but the input's layout is \"{}\"", argument,
          name, layout);
  return layout.find(name);
}

std::vector<int> axes_by_number(std::span<const int> axes, int rank) {
  std::vector<int> result;
  for (const int axis : axes) add_new_axis(result, axis_by_number(axis, rank, "axes"), "axes");
  return result;
}

std::vector<int> axes_by_name(const Layout& names, const Layout& layout) {
  std::vector<int> result;
  for (const char name : names.str()) {
    add_new_axis(result, axis_by_name(name, layout, "axis_names"), "axis_names");
  }
  return result;
}

void check_axis_name(const std::optional<std::string>& axis_name) {
  if (axis_name && axis_name->size() != 1) {
    fail(ErrorKind::kValue, "`axis_name` must be one letter, got \"{}\"", *axis_name);
  }
}

Shape with_axis(const Shape& shape, int axis, int64_t extent) {
  Shape result(std::span(shape.begin(), axis));
  result.push_back(extent);
  for (int old = axis; old < shape.rank(); old++) result.push_back(shape[old]);
  return result;
}

Layout with_axis_name(const View& input, int axis, const std::optional<std::string>& axis_name) {
  if (!axis_name) return {};
  require(input.layout.size() == input.rank(), "`axis_name` needs an input with a layout");
  return Layout(std::string(input.layout.str()).insert(axis, *axis_name));
}

void require_frames(const View& input) {
  require(input.rank() > 0, "the input is a scalar, and so has no frames");
  require(input.layout.empty() || input.layout[0] == 'F',
          "the input's layout is \"{}\", and must start with F", input.layout);
}

}  // namespace headrace::arrays

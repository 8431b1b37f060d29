#include "ops/tensor/axes.h"

#include <algorithm>
#include <numeric>

namespace headrace {
namespace {

void add_new_axis(std::vector<int>& axes, int axis, std::string_view argument) {
  if (std::ranges::count(axes, axis) > 0) {
    fail(ErrorKind::kValue, "`{}` names axis {} twice", argument, axis);
  }
  axes.push_back(axis);
}

}  // namespace

int axis_by_number(int axis, int rank, std::string_view argument) {
  if (axis < -rank || axis >= rank) {
    fail(ErrorKind::kOutOfRange, "`{}` has {}, which is out of range for {} axes", argument, axis,
         rank);
  }
  return axis < 0 ? axis + rank : axis;
}

int axis_by_name(char name, const Layout& layout, std::string_view argument) {
  require(layout.contains(name), "`{}` has \"{}\", but the input's layout is \"{}\"", argument,
          name, layout);
  return layout.find(name);
}

std::vector<int> axes_by_number(std::span<const int> axes, int rank, std::string_view argument) {
  std::vector<int> result;
  for (const int axis : axes) add_new_axis(result, axis_by_number(axis, rank, argument), argument);
  return result;
}

std::vector<int> axes_by_name(const Layout& names, const Layout& layout) {
  std::vector<int> result;
  for (const char name : names.str()) {
    add_new_axis(result, axis_by_name(name, layout, "axis_names"), "axis_names");
  }
  return result;
}

std::vector<int> all_axes(int rank) {
  std::vector<int> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace headrace

#include "ops/tensor/new_axis.h"

namespace headrace::arrays {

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

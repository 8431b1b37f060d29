#include "op/frames.h"

namespace headrace {

int64_t count_slices(const View& whole, int axes) {
  return Shape(std::span(whole.shape.begin(), axes)).volume();
}

View slice_of(const View& whole, int axes, int64_t index) {
  View slice{nullptr, Shape(std::span(whole.shape.begin() + axes, whole.shape.end())), whole.dtype};
  if (!whole.layout.empty()) slice.layout = whole.layout.str().substr(axes);
  slice.data = whole.as<std::byte>() + index * slice.bytes();
  return slice;
}

View at_frame(const View& parameter, Frame frame, std::string_view name) {
  if (!is_sequence(parameter.layout)) return parameter;
  require(frame.in_sequence,
          "`{}` has a value for each frame, but the input's layout does not start with F", name);
  const int64_t values = parameter.shape[0];
  require(values == 1 || values == frame.count, "`{}` has values for {} frames, but there are {}",
          name, values, frame.count);
  return slice_of(parameter, 1, values == 1 ? 0 : frame.index);
}

}  // namespace headrace

#include "ops/reductions/reduced_axes.h"

#include "ops/tensor/axes.h"

namespace headrace {

void ReducedAxes::describe(Schema<ReducedAxes>& s) {
  s.arg(&ReducedAxes::numbers_, "axes",
        "The axes to reduce; negative ones count from the last. All of them by default.");
  s.arg(&ReducedAxes::names_, "axis_names", "Chooses the axes by their letters in the layout.");
  s.init(&ReducedAxes::init);
}

void ReducedAxes::init(const Node& /*node*/) const {
  if (numbers_ && names_) fail(ErrorKind::kValue, "give either `axes` or `axis_names`, not both");
}

uint32_t ReducedAxes::mask(const View& input) const {
  if (!given()) return (1u << input.rank()) - 1;
  const std::vector<int> axes =
      numbers_ ? axes_by_number(*numbers_, input.rank()) : axes_by_name(*names_, input.layout);
  uint32_t bits = 0;
  for (const int axis : axes) bits |= 1u << axis;
  return bits;
}

Shape reduced_shape(Shape shape, uint32_t mask) {
  for (int axis = 0; axis < shape.rank(); axis++) {
    if ((mask >> axis & 1) != 0) shape[axis] = 1;
  }
  return shape;
}

int64_t count_terms(const Shape& shape, uint32_t mask) {
  return reduced_shape(shape, ~mask).volume();
}

}  // namespace headrace

#include "ops/reductions/reduced_axes.h"

namespace headrace {

void ReducedAxes::describe(Schema<ReducedAxes>& s) {
  s.arg(&ReducedAxes::numbers_, "axes",
        "The axes to reduce; negative ones count from the last. All of them by default.");
  s.arg(&ReducedAxes::names_, "axis_names", "Chooses the axes by their letters in the layout.");
}

void ReducedAxes::init(const Node& /*node*/) const {
  if (numbers_ && names_) fail(ErrorKind::kValue, "give either `axes` or `axis_names`, not both");
}

uint32_t ReducedAxes::mask(const View& input) const {
  const int rank = input.rank();
  uint32_t bits = 0;
  const auto add = [&](int axis) {
    require((bits >> axis & 1) == 0, "axis {} is chosen twice", axis);
    bits |= 1u << axis;
  };
  if (numbers_) {
    for (const int axis : *numbers_) {
      require(axis >= -rank && axis < rank, "`axes` has {}, but the input has {} axes", axis, rank);
      add(axis < 0 ? axis + rank : axis);
    }
  } else if (names_) {
    for (const char letter : names_->str()) {
      require(input.layout.contains(letter),
              "`axis_names` has {}, but the input's layout is \"{}\"", letter, input.layout);
      add(input.layout.find(letter));
    }
  } else {
    bits = (1u << rank) - 1;
  }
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

#include "kernels/reduce/planes.h"

namespace headrace::kernels {

Planes Planes::of(const Shape& shape, uint32_t axes) {
  int axis = shape.rank() - 1;
  // Merges the next axes that are of one kind. An extent of 1 is of both.
  const auto take = [&](bool is_reduced) {
    int64_t extent = 1;
    while (axis >= 0 && (shape[axis] == 1 || ((axes >> axis & 1) != 0) == is_reduced)) {
      extent *= shape[axis--];
    }
    return extent;
  };
  Planes planes;
  planes.columns = take(false);
  planes.rows = take(true);
  int64_t stride = planes.size();
  bool is_reduced = false;
  while (axis >= 0) {
    OuterAxes& outer = is_reduced ? planes.reduced : planes.kept;
    const int64_t extent = take(is_reduced);
    outer.extents[outer.rank] = extent;
    outer.strides[outer.rank++] = stride;
    outer.count *= extent;
    stride *= extent;
    is_reduced = !is_reduced;
  }
  return planes;
}

}  // namespace headrace::kernels

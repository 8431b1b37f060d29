// A sample seen as planes: contiguous matrices whose rows are reduced and whose columns are kept.
#pragma once

#include <cstdint>

#include "core/portable.h"
#include "core/shape.h"

namespace headrace::kernels {

// Some of the axes outside the planes, innermost first.
struct OuterAxes {
  int rank = 0;
  int64_t count = 1;
  int64_t extents[kMaxRank / 2] = {}, strides[kMaxRank / 2] = {};

  template <class Index>
  HEADRACE_HOST_DEVICE Index offset(Index index) const {
    Index result = 0;
    int axis = 0;
    for (; axis + 1 < rank; axis++) {
      result += index % static_cast<Index>(extents[axis]) * static_cast<Index>(strides[axis]);
      index /= static_cast<Index>(extents[axis]);
    }
    return result + index * static_cast<Index>(strides[axis]);
  }
};

// Column c of the plane at `kept.offset(i) + reduced.offset(j)` belongs to result i * columns + c.
struct Planes {
  OuterAxes kept, reduced;
  int64_t rows = 1, columns = 1;

  // `axes` has a bit for each that is reduced.
  static Planes of(const Shape& shape, uint32_t axes);

  HEADRACE_HOST_DEVICE int64_t size() const { return rows * columns; }
  HEADRACE_HOST_DEVICE int64_t results() const { return kept.count * columns; }
  HEADRACE_HOST_DEVICE int64_t terms() const { return reduced.count * rows; }  // of each result

  // Calls `visit(offset of the plane, its first result)`.
  template <class Visit>
  void for_each(Visit visit) const {
    for (int64_t j = 0; j < reduced.count; j++) {
      const int64_t offset = reduced.offset(j);
      for (int64_t i = 0; i < kept.count; i++) visit(offset + kept.offset(i), i * columns);
    }
  }
};

}  // namespace headrace::kernels

// How an operand's elements spread over the output that it is broadcast to.
#pragma once

#include <array>
#include <cstdint>

#include "core/shape.h"

namespace headrace::kernels::arithmetic {

struct Spread {
  struct Axis {
    int64_t extent, stride;  // the stride is zero where the operand repeats
  };

  // Neighbouring axes merge, so those that repeat alternate with those that do not. The outermost
  // one is left out if it repeats: a scalar has none, and a value for each channel has one.
  Spread(const Shape& operand, const Shape& out) {
    int64_t stride = 1;
    for (int back = 1; back <= out.rank(); back++) {
      const int64_t extent = out[out.rank() - back];
      if (extent == 1) continue;
      const bool repeats = back > operand.rank() || operand[operand.rank() - back] == 1;
      if (rank > 0 && (axes[rank - 1].stride == 0) == repeats) {
        axes[rank - 1].extent *= extent;
      } else {
        axes[rank++] = {extent, repeats ? 0 : stride};
      }
      if (!repeats) stride *= extent;
    }
    if (rank > 0 && axes[rank - 1].stride == 0) rank--;
  }

  // The operand's element for an element of the output.
  int64_t offset(int64_t index) const {
    int64_t result = 0;
    for (int i = 0; i < rank; index /= axes[i++].extent) {
      result += index % axes[i].extent * axes[i].stride;
    }
    return result;
  }

  std::array<Axis, kMaxRank> axes{};  // innermost first
  int rank = 0;
};

}  // namespace headrace::kernels::arithmetic

// Affine maps between colour spaces, which compose in double precision before a kernel gets them.
#pragma once

#include "kernels/color/matrix.h"

namespace headrace {

struct ColorMap {
  double weights[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  double offsets[3] = {};

  static ColorMap swapping_red_and_blue() { return {{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}}; }

  // This map, followed by `next`.
  ColorMap then(const ColorMap& next) const;
  ColorMap inverse() const;

  // The first rows and columns.
  kernels::PointMatrix matrix(int outputs = 3, int inputs = 3) const;
};

}  // namespace headrace

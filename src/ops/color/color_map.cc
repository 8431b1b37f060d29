#include "ops/color/color_map.h"

namespace headrace {

ColorMap ColorMap::then(const ColorMap& next) const {
  ColorMap both{{}, {}};
  for (int row = 0; row < 3; row++) {
    both.offsets[row] = next.offsets[row];
    for (int k = 0; k < 3; k++) {
      both.offsets[row] += next.weights[row][k] * offsets[k];
      for (int c = 0; c < 3; c++) both.weights[row][c] += next.weights[row][k] * weights[k][c];
    }
  }
  return both;
}

ColorMap ColorMap::inverse() const {
  const auto cofactor = [this](int row, int c) {
    const double *below = weights[(row + 1) % 3], *above = weights[(row + 2) % 3];
    return below[(c + 1) % 3] * above[(c + 2) % 3] - below[(c + 2) % 3] * above[(c + 1) % 3];
  };
  double determinant = 0;
  for (int c = 0; c < 3; c++) determinant += weights[0][c] * cofactor(0, c);
  ColorMap undone;
  for (int row = 0; row < 3; row++) {
    for (int c = 0; c < 3; c++) {
      undone.weights[row][c] = cofactor(c, row) / determinant;
      undone.offsets[row] -= undone.weights[row][c] * offsets[c];
    }
  }
  return undone;
}

kernels::PointMatrix ColorMap::matrix(int outputs, int inputs) const {
  kernels::PointMatrix result{outputs, inputs};
  for (int row = 0; row < outputs; row++) {
    result.offsets[row] = offsets[row];
    for (int c = 0; c < inputs; c++) result.weights[row][c] = weights[row][c];
  }
  return result;
}

}  // namespace headrace

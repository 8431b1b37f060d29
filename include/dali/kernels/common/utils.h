// The strides of packed arrays, in elements.
#pragma once

#include <type_traits>
#include <utility>

#include "dali/core/util.h"

namespace dali {
inline namespace HEADRACE_HEADERS {
namespace glue {

template <class Items, class = void>
constexpr bool kIsResizable = false;
template <class Items>
inline constexpr bool kIsResizable<Items, decltype(std::declval<Items&>().resize(0))> = true;

}  // namespace glue

namespace kernels {

// Returns the number of elements. With `kLastIsFastest` false, the first axis has the stride 1.
DALI_NO_EXEC_CHECK
template <bool kLastIsFastest = true, class Strides, class Shape>
DALI_HOST_DEV auto CalcStrides(Strides& strides, const Shape& shape) {
  int rank = 0;
  for ([[maybe_unused]] const auto extent : shape) rank++;
  if constexpr (glue::kIsResizable<Strides>) strides.resize(rank);
  std::decay_t<decltype(strides[0])> stride = 1;
  for (int i = 0; i < rank; i++) {
    const int axis = kLastIsFastest ? rank - 1 - i : i;
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return stride;
}

template <class Stride, class Extent>
DALI_HOST_DEV void CalcStrides(Stride* strides, const Extent* shape, int rank) {
  for (int axis = rank - 1; axis >= 0; axis--) {
    strides[axis] = axis == rank - 1 ? 1 : strides[axis + 1] * shape[axis + 1];
  }
}

DALI_NO_EXEC_CHECK
template <class Shape, class Strides = Shape>
DALI_HOST_DEV Strides GetStrides(const Shape& shape) {
  Strides strides = shape;
  CalcStrides(strides, shape);
  return strides;
}

}  // namespace kernels
}  // namespace HEADRACE_HEADERS
}  // namespace dali
